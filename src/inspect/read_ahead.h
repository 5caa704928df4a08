#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "inspect/deps.h"
#include "inspect/repair_checks.h"

namespace weir::inspect {

// What a batch's view follows from.
struct Basis {
  std::string sha256;
  int64_t unreadable = 0;
  size_t strays = 0;
  std::string chain;  // Its digests.
  std::string usual_wrapper;

  bool operator==(const Basis&) const = default;
};

Basis BasisOf(const control::Batch& batch, const view::Chain& chain, view::ReadingNotes& notes);

// All that judging needs of a batch's records.
struct MeasuredBatch {
  Basis basis;
  view::View view;  // Without its bytes, if it was read ahead.
  detect::Measurement measurement;
  Json schema;  // The one that the batch came with, unless it was repaired.
  // For a rewritten view: the index and line that each possible stray had as it landed, by its index there.
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> landed_places;
  std::vector<GatheredEffects> effects;  // Only if it was read ahead.
};

// Reads the batch through `chain`, which runs its programs.
MeasuredBatch MeasureBatch(const Deps& deps, const control::Batch& batch, const view::Chain& chain,
                           view::ReadingNotes& notes, std::shared_ptr<const detect::Assumptions> assumptions);

// Measures batches of one feed under no lock, and keeps them for their turn. It does not see later changes of
// the feed's repairs, so keep one for a single group of batches.
class ReadAhead {
 public:
  ReadAhead(const Deps& deps, const std::string& feed);

  bool RunsPrograms(const control::Batch& batch) { return checks_.RunsPrograms(batch); }
  // A batch from Kafka need not have landed, unless it RunsPrograms: their output is stored under its
  // sequence. The process's first call for a feed takes the feed's lock, to load its baseline.
  void Measure(const control::Batch& batch);
  bool full() const;  // So much waits that no more should be measured.
  // Once it is full: leaves a piece to be measured at its turn, if it is so small and wide that ending the
  // group here would cost more than reading it does. Returns whether it did.
  bool Defer(const control::Batch& batch);
  bool IsDeferred(const control::Batch& batch) const { return deferred_.contains(batch.sequence); }

  // Nothing unless it was measured. Whether the measurement still holds is for the caller to ask.
  std::optional<MeasuredBatch> Take(const control::Batch& batch);

 private:
  const Deps& deps_;
  view::ReadingNotes notes_;
  RepairChecks checks_;
  std::map<std::string, MeasuredBatch> waiting_;
  std::set<Sequence> deferred_;
  size_t bytes_ = 0;
  size_t last_bytes_ = 0;
};

}  // namespace weir::inspect
