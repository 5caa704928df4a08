#pragma once

#include <map>
#include <memory>
#include <optional>

#include "net/kafka/connection.h"

namespace weir::net {

struct KafkaPosition {
  int64_t offset = 0;  // The next to read.
  std::string metadata;
};

using KafkaPositions = std::map<int32_t, KafkaPosition>;  // By partition.

struct KafkaExtent {
  int64_t low = 0;
  int64_t stable = 0;  // Where a read-committed reader ends: before the oldest open transaction.
};

struct KafkaGroup {
  std::string name;
  std::string state;  // Stable, Empty and so on.
  int members = 0;
  bool assigned = false;     // A member has partitions of the topic now.
  KafkaPositions positions;  // Those that it has committed.
};

struct KafkaGroups {
  std::vector<KafkaGroup> found;  // By name.
  std::string gap;                // Why there may be others; empty if there are none.
};

// Asks a cluster about topics and groups. Failures throw Error(kUnavailable), and a missing topic
// Error(kNotFound). Safe on any thread.
class KafkaAdmin {
 public:
  explicit KafkaAdmin(const KafkaConnection& connection);
  ~KafkaAdmin();

  int32_t Partitions(const std::string& topic);
  KafkaExtent Extent(const std::string& topic, int32_t partition);
  int64_t HighWatermark(const std::string& topic, int32_t partition);  // Open transactions included.
  // The first offset whose timestamp is not before `time`, if there is one.
  std::optional<int64_t> OffsetAt(const std::string& topic, int32_t partition, Time time);
  std::map<std::string, std::string> TopicSettings(const std::string& topic);  // As in retention.ms.
  // With the broker's replication factor. Does nothing if the topic is there.
  void CreateTopic(const std::string& topic, int32_t partitions,
                   const std::map<std::string, std::string>& settings = {});

  KafkaGroups GroupsOf(const std::string& topic);  // That read it or have offsets in it.
  // Waits for a transaction that is committing any of these partitions.
  KafkaPositions Committed(const std::string& group, const std::string& topic,
                           const std::vector<int32_t>& partitions);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::net
