#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// Only what planning needs, since under `serve` a bundle's pieces are looked at many times.
struct WaitingBatch {
  Sequence sequence;
  bool stream = false;
  int64_t bytes = 0;
  Time arrived;
};

// Where a batch's bytes can still be read, apart from its topic.
struct BatchCopies {
  Sequence sequence;
  bool embedded = false;
  bool archived = false;
};

// Which rows of a stream's expired batches may go.
struct PruningLimits {
  Sequence before;  // A place in the order of delivery.
  Sequence folded;  // Rows of archived batches stay unless they are folded.
  Sequence spared;
  std::optional<Time> keys_through;  // Rows with an idempotency key stay unless they had arrived by then.
  int64_t rows = 0;
};

// Catalogue rows as the archive keeps them.
struct FoldedRows {
  std::vector<std::string> columns;
  Json batches;  // Each an array, by `columns`.
  Json strays;   // Each [sequence, record, line].
  Time latest;   // Of the batches' times.
};

// The catalogue's later life: batches are archived and expire, and their rows are folded and pruned.
// A batch whose log is its topic only keeps its place in a segment, so it does not count as embedded.
class BatchRetention {
 public:
  explicit BatchRetention(store::Database& database) : database_(database) {}

  bool AnyEmbedded(Sequence first, Sequence last);
  Sequence NextEmbedded(Sequence after);                                          // Zero if there is none.
  bool IsUnexpired(Sequence sequence);                                            // False if it has no row.
  std::vector<BatchCopies> CopiesOf(const std::string& feed);                     // In landing order.
  std::optional<Sequence> FirstArrivedAfter(const std::string& feed, Time time);  // Without resends.
  Sequence LastGone(const std::string& feed);  // The last place that is in neither the log nor the archive.

  // Each returns how many batches it marked.
  int64_t ExpireEmbedded(Sequence first, Sequence last);
  int64_t ExpireInTopic(const std::string& feed, int32_t partition, Sequence before);
  // Those of archived batches stay, since a replay from the archive has to set the same records aside.
  void DropStraysOfGone(Sequence through);

  std::vector<WaitingBatch> WaitingAfter(const std::string& feed, Sequence after,
                                         int64_t limit);  // In order.
  std::vector<Sequence> Between(const std::string& feed, Sequence first, Sequence last);
  int64_t CountUnarchived(const std::string& feed, Sequence from);

  // Nothing while one of them has yet to expire.
  std::optional<FoldedRows> Fold(const std::string& feed, Sequence first, Sequence last);
  void Unfold(const Json& batches);  // Puts back the rows that are missing.
  // Never one that an incident, a hold, a repair, a checkpoint or a resend refers to.
  std::vector<Sequence> Prunable(const std::string& feed, const PruningLimits& limits);
  void Prune(const std::vector<Sequence>& sequences);

 private:
  store::Database& database_;
};

}  // namespace weir::control
