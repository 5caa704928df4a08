#pragma once

#include <chrono>

#include "cluster/ownership.h"
#include "ingest/intake.h"
#include "net/kafka/message.h"

namespace weir::sources {

// Gathers the messages of a worker's partitions into pieces. It does no I/O.
class Batcher {
 public:
  using Steady = std::chrono::steady_clock;

  // A young feed's pieces are small, so that a change in its first messages is not learned with them.
  explicit Batcher(int64_t batches_so_far) : batches_(batches_so_far) {}

  void Open(const control::Partition& partition);
  void Close(int32_t partition);  // Forgets what it has gathered of it.
  void Add(const net::KafkaMessage& message);
  void CaughtUp(int32_t partition, int64_t offset);

  // How much longer what it has may wait: zero once it is much, and nothing if it has none.
  std::optional<Duration> Patience(Duration linger) const;
  // In each partition's order, and across partitions by their messages' time. Without digests.
  std::vector<ingest::TopicBatch> Take();

  cluster::Ownership::Epochs Epochs() const;
  int64_t Position(int32_t partition) const { return tails_.at(partition).offsets.end; }

 private:
  struct Gathered {
    ingest::TopicBatch piece;
    int64_t timestamp = 0;
  };
  struct Tail {
    int64_t epoch = 0;
    int64_t cursor = 0;
    log::Offsets offsets;
    std::string run;
    int64_t timestamp = 0;  // Of the run's first message, but never before an earlier run's.
    control::Fingerprint fingerprint;
  };

  void Seal(Tail& tail);

  std::map<int32_t, Tail> tails_;
  std::vector<Gathered> sealed_;
  std::optional<Steady::time_point> since_;
  size_t bytes_ = 0;
  int64_t batches_;
};

}  // namespace weir::sources
