#include "sources/kafka/past_batches.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "log/kafka/fetch.h"
#include "log/kafka/messages.h"

namespace weir::sources {
namespace {

constexpr int64_t kPastBatchOffsets = 500;
constexpr int64_t kLearnedOffsets = 100'000;
constexpr size_t kLearnedBytes = 128 << 20;

}  // namespace

std::vector<inspect::PastBatch> PastBatchesOfTopic(const config::FeedOptions& feed) {
  const config::TopicOptions& topic = *feed.topic;
  log::TopicFetcher fetcher(topic);
  const int32_t count = fetcher.admin().Partitions(topic.topic);
  std::vector<net::KafkaExtent> extents;
  extents.reserve(count);
  for (int32_t number = 0; number < count; ++number)
    extents.push_back(fetcher.admin().Extent(topic.topic, number));

  // From the end backwards, a piece of each partition in turn.
  std::vector<inspect::PastBatch> past_batches;
  size_t bytes = 0;
  for (int64_t offsets = 0; offsets < kLearnedOffsets && bytes < kLearnedBytes;) {
    std::vector<log::Offsets> stretches;
    for (int32_t number = 0; number < count; ++number) {
      net::KafkaExtent& left = extents[number];
      if (left.stable <= left.low) continue;
      const int64_t first = std::max(left.low, (left.stable - 1) / kPastBatchOffsets * kPastBatchOffsets);
      stretches.push_back({number, first, std::exchange(left.stable, first)});
      offsets += stretches.back().end - first;
    }
    if (stretches.empty()) break;
    std::vector<std::string> runs = fetcher.Fetch(stretches);
    for (size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].empty()) continue;
      bytes += runs[i].size();
      const auto run = std::make_shared<const std::string>(std::move(runs[i]));
      past_batches.push_back({.ref = {.name = config::NameOfStretch(feed, stretches[i]),
                                      .stream = true,
                                      .partition = stretches[i].partition},
                              .open = [run] { return SharedSource(run); },
                              .read =
                                  [run, &feed, first = stretches[i].first] {
                                    return log::ReadValues(SharedSource(run), feed.read, first);
                                  }});
    }
  }
  if (past_batches.empty())
    Fail(ErrorCode::kInvalid,
         "the topic {} has no messages to learn from. Name files of past records instead", topic.topic);
  std::reverse(past_batches.begin(), past_batches.end());
  return past_batches;
}

}  // namespace weir::sources
