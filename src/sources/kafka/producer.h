#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "ingest/intake.h"

namespace weir::sources {

struct Produced {
  std::string name;
  std::string sha256;
  int64_t records = 0;
  bool repeated = false;  // It was sent before, under the same key or the same name and bytes.
};

// Takes files and requests for feeds that come from Kafka, and writes their records to the topic, from
// where they land like any others. Safe on any thread.
class TopicProducer {
 public:
  TopicProducer(FileSystem& files, const config::Options& options, control::Tables& tables);
  ~TopicProducer();

  // The broker has all of its records on return, or none if this throws Error(kInvalid) or
  // Error(kRefused). They go to partition 0, which keeps them in order.
  Produced Send(const ingest::Arrival& arrival);

 private:
  struct Outlet;

  // After an error the transaction is aborted, and the next call starts with a new producer.
  void WithOutlet(const config::FeedOptions& feed, const std::function<void(Outlet&)>& work);
  void TakeInLastCommit(const config::FeedOptions& feed);
  void Produce(const config::FeedOptions& feed, record::Reader& reader, const std::string& known_as,
               const std::string& sha256);

  FileSystem& files_;
  const config::Options& options_;
  control::Tables& tables_;
  std::map<std::string, std::unique_ptr<Outlet>> outlets_;  // By feed.
};

}  // namespace weir::sources
