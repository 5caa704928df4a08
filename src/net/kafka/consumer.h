#pragma once

#include <functional>
#include <map>
#include <memory>

#include "net/kafka/connection.h"
#include "net/kafka/message.h"

namespace weir::net {

// Reads committed messages of one topic, from offsets that the caller names. It never picks a start,
// skips or commits by itself, and never gives an offset twice. One thread uses it at a time.
class KafkaConsumer {
 public:
  // Poll calls these. What they throw comes out of Poll.
  struct Listener {
    std::function<void(const KafkaMessage&)> message;  // Its text lasts for the call.
    // All before `offset` has been given, and the partition has nothing more that is committed.
    std::function<void(int32_t partition, int64_t offset)> caught_up;
    // The broker has no such offset. The partition stops until Start.
    std::function<void(int32_t partition, int64_t offset)> out_of_range;
    // In a group. A partition that is assigned gives nothing until Start.
    std::function<void(const std::vector<int32_t>& partitions)> assigned;
    std::function<void(const std::vector<int32_t>& partitions)> revoked;
  };

  // With a `group` it joins that and takes its share of the partitions; the others take over when it has
  // been silent for `session`. Without, it reads what Start names and leaves no trace on the broker.
  KafkaConsumer(const KafkaConnection& connection, const std::string& topic, const std::string& group = {},
                Duration session = std::chrono::seconds(10));
  ~KafkaConsumer();

  void Start(int32_t partition, int64_t offset);  // Also to move within a partition.
  void Stop(int32_t partition);                   // In a group it stays this member's.

  // Waits up to `wait` for the first event, then takes what is ready, up to `most`. Returns how many.
  // Throws Error(kUnavailable) for a failure that a person should hear of, and can be called again.
  size_t Poll(const Listener& listener, Duration wait, size_t most = 1000);
  // In a group: shows outside tools how far it is. It does not wait, and may fail unnoticed.
  void Publish(const std::map<int32_t, int64_t>& offsets);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::net
