#pragma once

#include <optional>
#include <string>

#include "store/database.h"

namespace weir::control {

// What Weir notes about the Kafka topic of each feed, other than where its partitions stand.
class Topics {
 public:
  explicit Topics(store::Database& database) : database_(database) {}

  // The digest of what `ingest` or a push sent to the topic under this name or key.
  std::optional<std::string> Produced(const std::string& feed, const std::string& name);
  void AddProduced(const std::string& feed, const std::string& name, const std::string& sha256);

  // Returns since when a producer's transaction has been open at the offset `stable`.
  Time NoteOpenTransaction(const std::string& feed, int32_t partition, int64_t stable, Time now);
  void ForgetOpenTransaction(const std::string& feed, int32_t partition);

  Json LastWatched(const std::string& feed);  // Null at first.
  void SetLastWatched(const std::string& feed, const Json& seen);

 private:
  store::Database& database_;
};

}  // namespace weir::control
