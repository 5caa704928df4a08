#include "log/kafka/continuity.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "log/kafka/messages.h"

namespace weir::log {
namespace {

bool IsCompacted(net::KafkaAdmin& admin, const std::string& topic) {
  return admin.TopicSettings(topic)["cleanup.policy"].find("compact") != std::string::npos;
}

Discontinuity Replaced(const config::TopicOptions& topic, int64_t resume, const std::string& sign) {
  return {.replaced = true,
          .resume = resume,
          .message = fmt::format("{} is not the topic that was read before: {}", topic.topic, sign)};
}

}  // namespace

control::Fingerprint FingerprintOf(const net::KafkaMessage& message) {
  const uint64_t hash =
      Hash64(message.value.value_or(""), Hash64(message.key.value_or(""), message.timestamp));
  return {message.offset, static_cast<int64_t>(hash)};
}

// librdkafka 2.0 does not show a topic's id, so a message that was read before stands in for it.
std::map<int32_t, Discontinuity> FindDiscontinuities(TopicFetcher& fetcher, const config::TopicOptions& topic,
                                                     const std::vector<control::Partition>& partitions) {
  net::KafkaAdmin& admin = fetcher.admin();
  const int32_t count = admin.Partitions(topic.topic);
  std::map<int32_t, Discontinuity> found;
  std::vector<Offsets> fingerprints;
  std::vector<int64_t> hashes;
  for (const control::Partition& partition : partitions) {
    const int32_t number = partition.number;
    if (number >= count) {
      found[number] = Replaced(topic, 0, fmt::format("it has no partition {} now", number));
      continue;
    }
    const net::KafkaExtent extent = admin.Extent(topic.topic, number);
    if (partition.topic != topic.topic) {
      found[number] =
          Replaced(topic, extent.low, fmt::format("partition {} came from {}", number, partition.topic));
    } else if (partition.next > extent.stable && partition.next > admin.HighWatermark(topic.topic, number)) {
      found[number] = Replaced(topic, extent.low,
                               fmt::format("partition {} ends at offset {}, and had been read up to {}",
                                           number, extent.stable, partition.next));
    } else if (partition.next < extent.low) {
      found[number] = {
          .resume = extent.low,
          .message = fmt::format("Kafka deleted {} of partition {} of {} before Weir read them",
                                 OffsetsInWords(partition.next, extent.low), number, topic.topic)};
    } else if (partition.fingerprint.offset >= extent.low) {
      fingerprints.push_back({number, partition.fingerprint.offset, partition.fingerprint.offset + 1});
      hashes.push_back(partition.fingerprint.hash);
    }
  }
  if (fingerprints.empty()) return found;
  const std::vector<std::string> runs = fetcher.Fetch(fingerprints);
  for (size_t i = 0; i < runs.size(); ++i) {
    MessageReader reader(StringSource(runs[i]));
    net::KafkaMessage message;
    const bool there = reader.Next(message);
    if (there && FingerprintOf(message).hash == hashes[i]) continue;
    const int64_t low = admin.Extent(topic.topic, fingerprints[i].partition).low;
    if (!there && (low > fingerprints[i].first || IsCompacted(admin, topic.topic))) continue;
    found[fingerprints[i].partition] =
        Replaced(topic, low,
                 fmt::format("partition {} has another message at offset {}", fingerprints[i].partition,
                             fingerprints[i].first));
  }
  return found;
}

}  // namespace weir::log
