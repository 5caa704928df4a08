#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// A stream's batch that one product gets in two parts, because its hold starts at a record within. The head
// is what came before the change, and is not held. It is decided with the batch's verdict and then stays,
// so that every attempt at delivery writes the same two parts.
struct SplitBatch {
  std::string product;
  std::string feed;
  Sequence batch;
  // The tail's first record: its line in a batch from Kafka, which stays with its offset, and otherwise its
  // index in the batch as it landed.
  uint64_t record = 0;
  IncidentId incident;  // Only this one's hold lets the head pass, and only in this episode.
  int64_t episode = 0;
  bool head_delivered = false;
};

class Splits {
 public:
  explicit Splits(store::Database& database) : database_(database) {}

  void Add(const SplitBatch& split);
  std::optional<SplitBatch> Find(const std::string& product, Sequence batch);
  std::vector<SplitBatch> From(const std::string& product, Sequence batch);  // In landing order.
  std::optional<uint64_t> RecordOf(Sequence batch);  // The same for all products. Unset if none has it split.

  void SetHeadDelivered(const std::string& product, Sequence batch);
  void SetRecord(Sequence batch, uint64_t record);            // After erasure has taken earlier records out.
  void Copy(const std::string& from, const std::string& to);  // Between products, in place of what `to` had.
  // For a replay, which delivers them whole.
  void Forget(const std::string& product, const std::string& feed, Sequence from);

 private:
  std::vector<SplitBatch> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
