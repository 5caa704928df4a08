#include "log/kafka/fetch.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "log/kafka/messages.h"

namespace weir::log {
namespace {

net::KafkaConnection ForFetching(net::KafkaConnection connection, bool sparing) {
  // A request that waits for news delays the next, and these offsets are there already.
  connection.properties["fetch.wait.max.ms"] = "10";
  if (sparing) connection.properties["max.partition.fetch.bytes"] = "4096";
  return connection;
}

}  // namespace

TopicFetcher::TopicFetcher(const config::TopicOptions& topic, bool sparing)
    : topic_(topic),
      admin_(topic.connection),
      consumer_(ForFetching(topic.connection, sparing), topic.topic) {}

std::vector<std::string> TopicFetcher::Fetch(const std::vector<Offsets>& stretches) {
  std::vector<std::string> runs(stretches.size());
  std::map<int32_t, std::deque<size_t>> wanted;
  const int32_t partitions = admin_.Partitions(topic_.topic);
  for (size_t i = 0; i < stretches.size(); ++i) {
    if (stretches[i].partition < partitions) wanted[stretches[i].partition].push_back(i);
  }
  const auto passed = [&](int32_t partition, int64_t offset) {
    const auto found = wanted.find(partition);
    if (found == wanted.end()) return;
    std::deque<size_t>& left = found->second;
    while (!left.empty() && stretches[left.front()].end <= offset) left.pop_front();
    if (!left.empty()) return;
    wanted.erase(found);
    consumer_.Stop(partition);
  };
  const net::KafkaConsumer::Listener listener{
      .message =
          [&](const net::KafkaMessage& message) {
            passed(message.partition, message.offset);
            const auto found = wanted.find(message.partition);
            if (found == wanted.end() || message.offset < stretches[found->second.front()].first) return;
            AppendMessage(message, runs[found->second.front()]);
            passed(message.partition, message.offset + 1);
          },
      .caught_up = [&](int32_t partition, int64_t /*offset*/) { passed(partition, INT64_MAX); },
      .out_of_range =
          [&](int32_t partition, int64_t offset) {
            const int64_t low = admin_.Extent(topic_.topic, partition).low;
            passed(partition, offset < low ? low : INT64_MAX);
            if (wanted.contains(partition)) consumer_.Start(partition, low);
          }};
  try {
    for (const auto& [partition, left] : wanted) consumer_.Start(partition, stretches[left.front()].first);
    while (!wanted.empty()) {
      if (consumer_.Poll(listener, topic_.connection.timeout) != 0) continue;
      Fail(ErrorCode::kUnavailable, "Kafka at {} sends nothing of partition {} of {}. Check the brokers",
           topic_.connection.brokers, wanted.begin()->first, topic_.topic);
    }
  } catch (...) {
    for (const auto& [partition, left] : wanted) consumer_.Stop(partition);
    throw;
  }
  return runs;
}

int64_t CountMessages(std::shared_ptr<const std::string> run) {
  MessageReader messages(SharedSource(std::move(run)));
  int64_t count = 0;
  for (net::KafkaMessage message; messages.Next(message);) ++count;
  return count;
}

std::string OffsetsInWords(int64_t first, int64_t end) {
  return end - first == 1 ? fmt::format("offset {}", first) : fmt::format("offsets {} to {}", first, end - 1);
}

std::string HowToSkipGap(const std::string& feed) {
  return fmt::format("To go on without what is lost: `weir skip-gap {} --reason TEXT`", feed);
}

}  // namespace weir::log
