#include "log/kafka/topic_log.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "log/kafka/fetch.h"

namespace weir::log {
namespace {

using SharedRun = std::shared_ptr<const std::string>;

constexpr size_t kRunCacheBytes = 64 << 20;
constexpr size_t kRunOverheadBytes = 256;
constexpr int64_t kMostReadAheadBytes = 8 << 20;
constexpr int64_t kMostReadAheadBatches = 2000;

// Runs by their digest, so that no entry can go stale. The oldest goes first.
class RunCache {
 public:
  SharedRun Find(const std::string& sha256) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(sha256);
    return found == runs_.end() ? nullptr : found->second;
  }

  void Add(const std::string& sha256, SharedRun run) {
    const std::scoped_lock lock(mutex_);
    const auto [added, is_new] = runs_.emplace(sha256, std::move(run));
    if (!is_new) return;
    order_.push_back(added);
    bytes_ += added->second->capacity() + kRunOverheadBytes;
    for (; bytes_ > kRunCacheBytes && order_.size() > 1; order_.pop_front()) {
      bytes_ -= order_.front()->second->capacity() + kRunOverheadBytes;
      runs_.erase(order_.front());
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::string, SharedRun> runs_;
  std::deque<std::map<std::string, SharedRun>::iterator> order_;
  size_t bytes_ = 0;
};

[[noreturn]] void RunIsGone(const config::TopicOptions& topic, const control::Batch& batch,
                            const std::string& how) {
  Fail(ErrorCode::kCorrupt, "Kafka no longer has {} of partition {} of {} as they landed: {}. {}",
       OffsetsInWords(batch.offsets->first, batch.offsets->end), batch.offsets->partition, topic.topic, how,
       HowToSkipGap(batch.feed));
}

std::string HowRunWasLost(net::KafkaAdmin& admin, const config::TopicOptions& topic, const Offsets& offsets,
                          int64_t messages_left) {
  const char* replaced = "the topic was deleted and made anew, or cut short";
  if (offsets.partition >= admin.Partitions(topic.topic)) return replaced;
  const net::KafkaExtent extent = admin.Extent(topic.topic, offsets.partition);
  if (extent.low > offsets.first) return fmt::format("it has deleted all before offset {}", extent.low);
  if (extent.stable < offsets.end || messages_left >= offsets.messages) return replaced;
  return fmt::format("{} of their {} are left, as after compaction", messages_left,
                     Count(offsets.messages, "message"));
}

}  // namespace

struct TopicLog::State {
  struct Topic {
    std::mutex mutex;
    std::unique_ptr<TopicFetcher> fetcher;
  };

  // The batch and those that follow it in its partition. Readers take partitions in turns, so each gets
  // a share of the cache.
  std::vector<control::Batch> WithReadAhead(const control::Batch& batch) {
    const int64_t partitions = std::max<int64_t>(std::ssize(tables.partitions.Of(batch.feed)), 1);
    int64_t room = std::min<int64_t>(kMostReadAheadBytes, kRunCacheBytes / 3 / partitions) - batch.bytes;
    std::vector<control::Batch> batches{batch};
    const int64_t limit = std::clamp<int64_t>(2 * room / (batch.bytes + 1), 0, kMostReadAheadBatches);
    for (control::Batch& next : tables.batches.OfPartition(batch.feed, batch.offsets->partition,
                                                           batch.sequence, control::kEndOfLog, limit)) {
      room -= next.bytes;
      if (room < 0 || !next.in_topic || next.offsets->first < batches.back().offsets->end) break;
      batches.push_back(std::move(next));
    }
    return batches;
  }

  static std::vector<std::string> FetchRuns(Topic& from, const config::TopicOptions& topic,
                                            const std::vector<Offsets>& stretches) {
    try {
      if (from.fetcher) return from.fetcher->Fetch(stretches);
    } catch (const Error& error) {
      // A client that lay idle may still have to tell of an outage that is over.
      if (error.code() != ErrorCode::kUnavailable) throw;
    }
    from.fetcher = std::make_unique<TopicFetcher>(topic);
    return from.fetcher->Fetch(stretches);
  }

  SharedRun FromTopic(const control::Batch& batch) {
    const std::shared_ptr<const config::TopicOptions>& topic = options.Feed(batch.feed).topic;
    if (!topic) {
      Fail(ErrorCode::kCorrupt,
           "batch {0} is in a Kafka topic, and {1} has none now. Give {1} its `source:` again", batch.name,
           batch.feed);
    }
    // Before the lock, since a caller in a transaction may be waiting for that.
    const std::vector<control::Batch> batches = WithReadAhead(batch);
    std::vector<Offsets> stretches;
    stretches.reserve(batches.size());
    for (const control::Batch& one : batches) stretches.push_back(*one.offsets);

    Topic& from = topics.at(batch.feed);
    const std::scoped_lock lock(from.mutex);
    if (SharedRun run = fetched.Find(batch.sha256)) return run;
    std::vector<std::string> runs;
    try {
      runs = FetchRuns(from, *topic, stretches);
    } catch (const Error& error) {
      from.fetcher.reset();
      if (error.code() != ErrorCode::kNotFound) throw;
      RunIsGone(*topic, batch, "the topic is missing");
    }
    SharedRun wanted;
    for (size_t i = 0; i < runs.size(); ++i) {
      runs[i].shrink_to_fit();
      const auto run = std::make_shared<const std::string>(std::move(runs[i]));
      if (Sha256Hex(*run) == batches[i].sha256) {
        fetched.Add(batches[i].sha256, run);
      } else if (i == 0) {
        RunIsGone(*topic, batch,
                  HowRunWasLost(from.fetcher->admin(), *topic, *batch.offsets, CountMessages(run)));
      }
      if (i == 0) wanted = run;
    }
    return wanted;
  }

  const config::Options& options;
  control::Tables& tables;
  // Apart, so that a replay and the latest batches do not push each other out.
  RunCache fresh;
  RunCache fetched;
  std::map<std::string, Topic> topics;  // By feed.
};

TopicLog::TopicLog(const config::Options& options, control::Tables& tables)
    : state_(new State{options, tables}) {
  for (const config::FeedOptions& feed : options.feeds) state_->topics[feed.name];
}

TopicLog::~TopicLog() = default;

// A topic still has what erasure took out of the archive.
bool TopicLog::Keeps(const control::Batch& batch) {
  return batch.in_topic && !(batch.archived && (batch.expired || !batch.landed_sha256.empty()));
}

std::unique_ptr<ByteSource> TopicLog::Open(const control::Batch& batch) {
  return SharedSource(state_->FromTopic(batch));
}

std::unique_ptr<ByteSource> TopicLog::OpenIfAtHand(const control::Batch& batch) {
  if (!batch.offsets) return nullptr;
  if (batch.offsets->messages == 0) return SharedSource(nullptr);
  for (RunCache* cache : {&state_->fresh, &state_->fetched}) {
    if (SharedRun run = cache->Find(batch.sha256)) return SharedSource(std::move(run));
  }
  return nullptr;
}

void TopicLog::Remember(const control::Batch& batch, std::shared_ptr<const std::string> bytes) {
  state_->fresh.Add(batch.sha256, std::move(bytes));
}

}  // namespace weir::log
