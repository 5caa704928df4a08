#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/batches.h"
#include "store/database.h"

namespace weir::control {

struct Checkpoint {
  Sequence sequence;    // The product has every batch of this input through this one.
  int64_t records = 0;  // Delivered in this generation.
  // Where partitions are delivered side by side: the last batch of each one that is ahead of `sequence`.
  std::map<int32_t, Sequence> lanes;

  Sequence At(int32_t partition) const;
  Sequence Furthest() const;
  bool Has(const Batch& batch) const;
  Json LanesToJson() const;
  void SetLanes(const Json& stored);

  bool operator==(const Checkpoint&) const = default;
};

struct Product {
  int64_t generation = 1;  // Rises with each `replay`.
  Sequence added_at;       // The log's end when the product first appeared.
  std::map<std::string, Checkpoint> checkpoints;
  std::string sink_error;  // Why its last delivery failed; empty if it did not.
  int64_t sink_failures = 0;
  Time retry_at;

  Checkpoint On(const std::string& feed) const;
  Sequence At(const std::string& feed) const { return On(feed).sequence; }
};

// A delivered file that is counted in a checkpoint and still has to be given its name.
struct StagedFile {
  std::string path;
  std::string final_path;
};

class Products {
 public:
  explicit Products(store::Database& database) : database_(database) {}

  std::optional<Product> Find(const std::string& product);
  Product Get(const std::string& product) { return Find(product).value_or(Product()); }
  void Add(const std::string& product, Sequence log_end);

  // Of all products and fallbacks, each in one statement.
  std::map<std::pair<std::string, std::string>, Sequence> AllCheckpoints();  // By product and feed.
  std::set<std::string> WithLooseEnds(Time now);  // Staged files, rows to correct, or a failure to try again.
  std::set<std::string> Failing(int64_t times);   // At least that often in a row.

  // How many records a reader has acknowledged of a batch that is too large for one page.
  int64_t Pulled(const std::string& product, const std::string& batch_key);
  void SetPulled(const std::string& product, const std::string& batch_key, int64_t records);

  void SetCheckpoint(const std::string& product, const std::string& feed, const Checkpoint& checkpoint);
  void NextGeneration(const std::string& product);
  void NoteRewoundFrom(const std::string& product, Sequence place);
  Sequence RewoundFrom(const std::string& product);  // The furthest that it was before any replay, or zero.
  void SetGeneration(const std::string& product, int64_t generation);
  void SetSinkError(const std::string& product, const std::string& error, int64_t failures, Time retry_at);

  void Stage(const std::string& product, const StagedFile& file);
  std::vector<StagedFile> Staged(const std::string& product);  // In the order staged.
  void ClearStaged(const std::string& product);

 private:
  store::Database& database_;
};

// The records of the batches after `after` that a product with this checkpoint has.
int64_t RecordsHad(Batches& batches, const std::string& feed, const Checkpoint& checkpoint, Sequence after);

}  // namespace weir::control
