#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "detect/inspection.h"
#include "detect/measurement.h"
#include "detect/options.h"
#include "detect/saved_baseline.h"
#include "record/reader.h"

namespace weir::detect {

struct Memory;

// What one feed is known to look like, and which changes are open against that. It does no I/O and
// reads no clock: the same calls always give the same findings. Not thread-safe.
//
// While a breaking change is open its fields learn nothing, so they stay as they were when it began.
// Other fields keep learning and are still judged.
class Baseline {
 public:
  // `saved` is from Save, or empty. A newer format, or damage, is refused with Error(kCorrupt).
  explicit Baseline(Options options, const SavedBaseline& saved = {});
  Baseline(Baseline&&) noexcept;
  Baseline& operator=(Baseline&&) noexcept;
  ~Baseline();

  SavedBaseline Save() const;

  // For a Measurer that reads ahead, on any thread.
  std::shared_ptr<const Assumptions> assumptions() const;
  // Whether the measurement is what Measure would give now. Judging one that is not may give other findings
  // than reading in order does.
  bool IsCurrent(const Measurement& measurement) const;
  // Reads the batch whose turn it is.
  Measurement Measure(record::Reader& reader);

  // Judges a batch, then learns from it what is not in doubt.
  Inspection Inspect(const BatchRef& batch, Measurement measurement);
  // For history that nobody will settle: as Inspect, but a change that lasts becomes the new normal.
  Inspection Learn(const BatchRef& batch, Measurement measurement, size_t batches_to_come = SIZE_MAX);
  // The same for a stretch of one long file, whose size and time mean nothing.
  Inspection LearnWindow(const BatchRef& batch, Measurement measurement);
  // Ends a run of Learn: the feed as it looks in the latest batch is normal, and no change stays open. But a
  // break that only the last batches have is not adopted. It returns those.
  std::vector<Finding> FinishLearning();

  // The clock-driven checks, such as a feed that has stopped. Each change is reported once.
  std::vector<Finding> CheckClock(Time now);
  std::optional<Finding> Overdue(Time now) const;  // Whether reported or not.
  // The changes that a stream's latest records hint at. Those records must wait for the next ones, or for
  // CheckClock.
  std::vector<Finding> Suspected() const;

  // These changes are the new normal. After a false alarm, what was normal stays so too.
  void Accept(const std::vector<Finding>& findings, bool false_alarm = false);
  // Closes these changes and learns nothing from them. If one shows again, it is reported again.
  void Dismiss(const std::vector<Finding>& findings);
  // Drops fields that a repair takes out of the records, so that nobody misses them.
  void Forget(const std::vector<FieldPath>& fields);
  // As Inspect, for a batch that was inspected before and has been repaired or resent since. Only
  // `scope` is judged and learned.
  Inspection Reinspect(const BatchRef& batch, Measurement measurement, const Scope& scope);

  const Memory& memory() const;
  std::string UsualWrapper() const;  // For record::ReadOptions.
  // Drops the text of every remembered value for which `erased` is true. Counts and hashes stay,
  // but no longer side by side in rows.
  void EraseValues(const std::function<bool(std::string_view)>& erased);
  // {batches, records, typed, every, learning: [checks that lack history], knowledge, fields: [{path, types,
  // ...}]}
  Json Describe() const;
  Json Summary() const;  // Only `batches`, `learning` and `knowledge`, which cost little.
  // [{name, distortion_percent, ...}] for each metric, over the batches from `from` through `through`.
  Json Distortion(const std::vector<Finding>& findings, Sequence from, Sequence through) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::detect
