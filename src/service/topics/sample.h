#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/kafka/connection.h"
#include "record/reader.h"

// Reading a topic without being its consumer: no group is joined, and nothing is committed.
namespace weir::service {

struct TopicAddress {
  net::KafkaConnection connection;
  std::string topic;
};

bool IsTopicUrl(std::string_view path);
// kafka://HOST[:PORT][,HOST[:PORT]...]/TOPIC, with the keys of a `kafka:` map in `access`.
TopicAddress ParseTopicUrl(std::string_view url, const Setting& access);
// The text of --kafka. It refuses a password that is written out, which other users could read.
Setting ParseAccessOption(const std::string& text);

struct SampleRange {
  int64_t last = 1'000'000;  // About so many of the newest offsets, shared out by the partitions' sizes.
  std::optional<Time> since;
};

struct MessagePlace {
  int32_t partition = 0;
  int64_t offset = 0;
  int64_t timestamp = 0;
};

struct SampleTrail {
  std::vector<MessagePlace> places;  // Of the record on line N, at N - 1.
  int64_t tombstones = 0;
  int64_t deleted = 0;  // Offsets that retention took before they were read.
  Json partitions;      // [{partition, low, first, end}]
};

// The committed messages up to the topic's present end, with the partitions merged by timestamp. `trail`
// must outlive the reader.
std::unique_ptr<record::Reader> SampleTopic(const TopicAddress& address, const SampleRange& range,
                                            record::ReadOptions options, SampleTrail& trail);

}  // namespace weir::service
