#include "sources/kafka/expiry.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "config/topic_options.h"
#include "config/watch_options.h"
#include "contain/containment.h"
#include "log/kafka/fetch.h"

namespace weir::sources {
namespace {

// A product that is working through old messages is not in trouble because they are old.
constexpr Duration kLagBeforeExpiryCheck = std::chrono::minutes(1);
constexpr int64_t kBatchesToGaugeSize = 100;

// What one product lacks of one partition, and could get only from the broker.
struct NeededStretch {
  std::string product;
  int32_t partition = 0;
  int64_t first = 0;
  int64_t bytes = 0;  // An estimate, before compression.
  Duration waited{};
};

struct ExpiryRisk {
  std::optional<Duration> left;  // Nothing if it cannot be told yet.
  std::string sentence;

  Duration order() const { return left.value_or(Duration::max()); }
};

std::vector<NeededStretch> NeededStretches(const config::Options& options, control::Tables& tables,
                                           const config::FeedOptions& feed, Time now) {
  if (!config::IsLoggedInKafka(feed)) return {};
  Sequence archived;
  if (options.archive) {
    const std::vector<control::Batch> waiting = tables.batches.Unarchived({}, 1);
    if (waiting.empty()) return {};
    archived = {waiting.front().sequence.value - 1};
  }
  std::vector<NeededStretch> needs;
  const std::vector<control::Partition> partitions = tables.partitions.Of(feed.name);
  for (const config::ProductOptions* product : options.Readers(feed.name)) {
    const control::Checkpoint checkpoint = tables.products.Get(product->name).On(feed.name);
    const bool held = !tables.incidents.EnforcedHolds(product->name).empty();
    for (const control::Partition& partition : partitions) {
      const Sequence after = std::max({checkpoint.At(partition.number), partition.since, archived});
      std::vector<control::Batch> batches = tables.batches.OfPartition(
          feed.name, partition.number, after, control::kEndOfLog, kBatchesToGaugeSize);
      std::erase_if(batches, [](const control::Batch& batch) {
        return !batch.in_topic || batch.archived || batch.offsets->messages == 0;
      });
      if (batches.empty() || (!held && now - batches.front().arrived < kLagBeforeExpiryCheck)) continue;
      const int64_t first = batches.front().offsets->first;
      int64_t bytes = 0;
      for (const control::Batch& batch : batches) bytes += batch.bytes;
      const int64_t gauged = batches.back().offsets->end - first;
      needs.push_back({product->name, partition.number, first,
                       bytes / gauged * std::max(partition.next - first, gauged),
                       now - batches.front().arrived});
    }
  }
  return needs;
}

class ExpiryJudge {
 public:
  ExpiryJudge(net::KafkaAdmin& admin, const config::FeedOptions& feed, Time now)
      : admin_(admin),
        topic_(feed.topic->topic),
        settings_(admin.TopicSettings(topic_)),
        share_left_(config::ParseWatchOptions(feed.setting["watch"]).retention_left),
        now_(now) {}

  // The nearest of the limits that the stretch is close to.
  std::optional<ExpiryRisk> Judge(const NeededStretch& need) {
    std::optional<ExpiryRisk> nearest;
    const auto consider = [&](const std::optional<ExpiryRisk>& risk) {
      if (risk && (!nearest || risk->order() < nearest->order())) nearest = risk;
    };
    const std::string& policy = settings_["cleanup.policy"];
    if (policy.find("delete") != std::string::npos) {
      consider(ByAge(need, "retention.ms", "delete"));
      consider(BySize(need));
    }
    if (policy.find("compact") != std::string::npos)
      consider(ByAge(need, "min.compaction.lag.ms", "compact away"));
    return nearest;
  }

 private:
  int64_t Limit(const char* name) { return ParseInt(settings_[name]).value_or(-1); }

  // The broker goes by the latest timestamp up to a message, and so does this.
  bool IsOlder(const NeededStretch& need, Duration age) {
    return admin_.OffsetAt(topic_, need.partition, now_ - age).value_or(INT64_MAX) > need.first;
  }

  std::optional<ExpiryRisk> ByAge(const NeededStretch& need, const char* setting, std::string_view fate) {
    const Duration limit(Limit(setting));
    if (limit < Duration(0) || limit > now_.time_since_epoch()) return {};
    Duration least = std::chrono::duration_cast<Duration>(limit * (1 - share_left_));
    if (limit > Duration(0) && !IsOlder(need, least)) return {};
    Duration most = limit;
    while (most - least > std::max<Duration>(limit / 1000, std::chrono::seconds(1))) {
      const Duration middle = least + (most - least) / 2;
      (IsOlder(need, middle) ? least : most) = middle;
    }
    return ExpiryRisk{limit - most,
                      fmt::format("may {} {} {}, since {} is {}", fate, Place(need), When(limit - most),
                                  setting, limit > Duration(0) ? FormatDuration(limit) : "0")};
  }

  std::optional<ExpiryRisk> BySize(const NeededStretch& need) {
    const int64_t limit = Limit("retention.bytes");
    const double used = static_cast<double>(need.bytes) / static_cast<double>(std::max<int64_t>(limit, 1));
    if (limit < 0 || used < 1 - share_left_) return {};
    std::optional<Duration> left;
    if (used >= 1 || need.waited >= kLagBeforeExpiryCheck)
      left = std::chrono::duration_cast<Duration>(need.waited * std::max(1 / used - 1, 0.0));
    return ExpiryRisk{
        left, fmt::format("may delete {} {}, since the backlog there fills about {:.0f}% of retention.bytes "
                          "({}) before compression",
                          Place(need), left ? When(*left) : "soon", 100 * used, limit)};
  }

  std::string Place(const NeededStretch& need) const {
    return fmt::format("messages of {} from offset {} of partition {}", topic_, need.first, need.partition);
  }

  static std::string When(Duration left) {
    if (left < std::chrono::seconds(1)) return "at any moment";
    return "in about " + FormatDuration(std::chrono::floor<std::chrono::seconds>(left));
  }

  net::KafkaAdmin& admin_;
  const std::string& topic_;
  std::map<std::string, std::string> settings_;
  double share_left_;
  Time now_;
};

std::string StillNeededBy(const std::set<std::string>& products) {
  return fmt::format("{} {} yet to get", ListInWords({products.begin(), products.end()}),
                     products.size() == 1 ? "has" : "have");
}

// Takes the stretches that have lost messages out of `needs`, and says so. Empty if none has.
std::string LossAmong(std::vector<NeededStretch>& needs, net::KafkaAdmin& admin,
                      const config::FeedOptions& feed) {
  const std::string& topic = feed.topic->topic;
  std::map<int32_t, int64_t> lows;
  std::map<int32_t, int64_t> lost_from;
  std::set<std::string> products;
  for (const NeededStretch& need : needs) {
    if (!lows.contains(need.partition)) lows[need.partition] = admin.Extent(topic, need.partition).low;
    if (need.first >= lows[need.partition]) continue;
    int64_t& from = lost_from.try_emplace(need.partition, need.first).first->second;
    from = std::min(from, need.first);
    products.insert(need.product);
  }
  if (products.empty()) return "";
  std::erase_if(needs, [&](const NeededStretch& need) { return need.first < lows[need.partition]; });
  std::vector<std::string> gaps;
  gaps.reserve(lost_from.size());
  for (const auto& [partition, from] : lost_from)
    gaps.push_back(fmt::format("{} of partition {}", log::OffsetsInWords(from, lows[partition]), partition));
  return fmt::format(
      "Kafka has deleted messages of {} that {}: {}. Delivery stops there and skips nothing. Raise the "
      "topic's "
      "retention before more goes. {}",
      topic, StillNeededBy(products), Shorten(ListInWords(gaps), 400), log::HowToSkipGap(feed.name));
}

std::string RiskAmong(const std::vector<NeededStretch>& needs, ExpiryJudge judge) {
  std::map<std::pair<int32_t, int64_t>, std::optional<ExpiryRisk>> judged;
  std::optional<ExpiryRisk> nearest;
  std::set<std::string> products;
  for (const NeededStretch& need : needs) {
    const auto [known, is_new] = judged.try_emplace({need.partition, need.first});
    if (is_new) known->second = judge.Judge(need);
    const std::optional<ExpiryRisk>& risk = known->second;
    if (!risk) continue;
    products.insert(need.product);
    if (!nearest || risk->order() < nearest->order()) nearest = risk;
  }
  if (!nearest) return "";
  return fmt::format(
      "Kafka {}, and {} them. Before then, settle what holds or delays delivery, raise that setting with "
      "kafka-configs.sh, or add an `archive:`",
      nearest->sentence, StillNeededBy(products));
}

}  // namespace

std::vector<std::string> CheckExpiry(const contain::Deps& deps, net::KafkaAdmin& admin,
                                     const config::FeedOptions& feed, Time now) {
  const std::string& topic = feed.topic->topic;
  std::vector<std::string> messages;
  const auto report = [&](detect::Kind kind, const char* subject, const std::string& message,
                          const std::string& end) {
    detect::Finding finding{
        .kind = kind, .severity = detect::Severity::kWarning, .subject = subject, .message = message};
    const std::optional<control::StoredFinding> known = deps.tables.findings.Latest(feed.name, finding.Key());
    const bool raised = known && !known->over;
    if (!message.empty()) messages.push_back(message);
    if (!message.empty() && !raised) contain::Raise(deps, feed.name, finding);
    finding.message = end;
    if (message.empty() && raised) contain::Withdraw(deps, feed.name, finding);
  };

  std::vector<NeededStretch> needs = NeededStretches(deps.options, deps.tables, feed, now);
  report(detect::Kind::kBacklogExpiring, "deleted", LossAmong(needs, admin, feed),
         fmt::format("No product waits for deleted messages of {} any longer", topic));
  std::string failure;
  try {
    // Stretches that are lost leave their warning standing.
    const std::string risk = needs.empty() ? "" : RiskAmong(needs, ExpiryJudge(admin, feed, now));
    if (!risk.empty() || messages.empty()) {
      report(detect::Kind::kBacklogExpiring, "retention", risk,
             fmt::format("No backlog is near the limits of what Kafka keeps of {} any longer", topic));
    }
  } catch (const Error& error) {
    admin.Partitions(topic);  // A broker that is away is the source's to report.
    failure = fmt::format("Weir cannot tell how long Kafka keeps the backlog in {}: {}", topic, error.what());
  }
  report(detect::Kind::kCheckFailed, "retention", failure,
         fmt::format("No backlog in {} goes unchecked any longer", topic));
  return messages;
}

}  // namespace weir::sources
