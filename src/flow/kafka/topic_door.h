#pragma once

#include <memory>
#include <mutex>

#include "flow/engine.h"

namespace weir::flow {

struct Produced {
  std::string name;
  std::string sha256;
  int64_t records = 0;
  bool repeated = false;  // It was sent before, under the same key or the same name and bytes.
};

// Takes files and requests for feeds that come from Kafka, and writes their records to the topic, from
// where they land like any others. Safe on any thread.
class TopicDoor {
 public:
  explicit TopicDoor(Engine& engine);
  ~TopicDoor();

  // The broker has all of its records on return, or none if this throws Error(kInvalid) or
  // Error(kRefused). They go to partition 0, which keeps them in order.
  Produced Send(const Arrival& arrival);

 private:
  struct Outlet;

  void Produce(const FeedOptions& feed, record::Reader& reader);

  Engine& engine_;
  std::map<std::string, std::unique_ptr<Outlet>> outlets_;  // By feed.
};

}  // namespace weir::flow
