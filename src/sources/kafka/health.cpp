#include "sources/kafka/health.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "contain/containment.h"
#include "time/schedule.h"

namespace weir::sources {

TopicHealth::TopicHealth(const contain::Deps& deps, const config::FeedOptions& feed)
    : deps_(deps), feed_(feed), topic_(*feed.topic) {}

void TopicHealth::Tell(const std::string& subject, bool trouble, const std::string& message) {
  if (!trouble && fine_.contains(subject)) return;
  const detect::Finding finding{.kind = detect::Kind::kSourceFailed,
                                .severity = detect::Severity::kWarning,
                                .subject = subject,
                                .message = message};
  if (trouble) {
    fine_.erase(subject);
    contain::Raise(deps_, feed_.name, finding);
  } else {
    contain::Withdraw(deps_, feed_.name, finding);
    fine_.insert(subject);
  }
}

void TopicHealth::Forget() {
  fine_.clear();
  waiting_.clear();
}

// Reading pauses while the broker is asked, and a topic may have many idle partitions.
bool TopicHealth::IsDue(const std::string& subject) {
  const Time now = deps_.clock.Now();
  Time& asked = asked_[subject];
  const Duration pause = topic_.stall_after / 4;
  if (fine_.contains(subject) && IsStillWaiting(now, asked + pause, pause)) return false;
  asked = now;
  return true;
}

void TopicHealth::Failed(const std::string& problem) { Tell("", true, "The source failed: " + problem); }
void TopicHealth::Works() { Tell("", false, "The source works again"); }

void TopicHealth::NoteContinuity(const std::vector<control::Partition>& examined,
                                 const std::map<int32_t, log::Discontinuity>& found) {
  for (const control::Partition& partition : examined) {
    const auto fault = found.find(partition.number);
    const std::string subject = fmt::format("partition {}", partition.number);
    if (fault == found.end()) {
      Tell(subject, false,
           fmt::format("Partition {} of {} is being read again", partition.number, topic_.topic));
    } else {
      Tell(subject, true,
           fmt::format("{}. That partition has stopped. {}", fault->second.message,
                       log::HowToSkipGap(feed_.name)));
    }
  }
}

void TopicHealth::CheckTransactions(net::KafkaAdmin& admin, int32_t partition, bool moving) {
  const std::string subject = fmt::format("transaction {}", partition);
  if (!moving && !IsDue(subject)) return;
  const int64_t high = moving ? 0 : admin.HighWatermark(topic_.topic, partition);
  const int64_t stable = moving ? 0 : admin.Extent(topic_.topic, partition).stable;
  const Time now = deps_.clock.Now();
  const bool was_waiting = std::exchange(waiting_.try_emplace(partition, true).first->second, high > stable);
  Time since = now;
  if (high > stable) {
    since = deps_.tables.topics.NoteOpenTransaction(feed_.name, partition, stable, now);
  } else if (was_waiting) {
    deps_.tables.topics.ForgetOpenTransaction(feed_.name, partition);
  }
  if (now - since < topic_.stall_after) {
    return Tell(
        subject, false,
        fmt::format("The transaction that stalled partition {} of {} has ended", partition, topic_.topic));
  }
  Tell(subject, true,
       fmt::format(
           "Partition {} of {} is stalled: a producer's transaction has been open at offset {} for over {}, "
           "and keeps {} from every read-committed reader. Have that producer end it, or find and abort it "
           "with kafka-transactions.sh",
           partition, topic_.topic, stable, FormatDuration(topic_.stall_after),
           log::OffsetsInWords(stable, high)));
}

void TopicHealth::CheckOthers(net::KafkaAdmin& admin, const std::vector<control::Partition>& others) {
  if (!IsDue("unread")) return;
  const Time now = deps_.clock.Now();
  const Duration patience = std::max(topic_.stall_after, 3 * topic_.session);
  std::vector<std::string> unread;
  bool all_move = true;
  for (const control::Partition& partition : others) {
    Standstill& last = others_[partition.number];
    const net::KafkaExtent extent =
        last.next == partition.next ? admin.Extent(topic_.topic, partition.number) : net::KafkaExtent();
    all_move &= last.next >= 0;
    if (partition.next < extent.low || partition.next >= extent.stable) {
      last = {partition.next, now};
      continue;
    }
    all_move = false;
    if (now - last.since >= patience) unread.push_back(std::to_string(partition.number));
  }
  if (all_move) Tell("unread", false, fmt::format("Every partition of {} has a reader again", topic_.topic));
  if (unread.empty()) return;
  Tell("unread", true,
       fmt::format(
           "No worker reads partition {} of {}, which has messages waiting. Check that only these workers "
           "use the consumer group {}; give any other Weir its own `kafka: {{prefix: ...}}`",
           ListInWords(unread), topic_.topic, topic_.group));
}

std::string CheckTopic(const config::Options& options, control::Tables& tables,
                       const config::FeedOptions& feed) {
  const config::TopicOptions& topic = *feed.topic;
  log::TopicFetcher fetcher(topic, /*sparing=*/true);
  net::KafkaAdmin& admin = fetcher.admin();
  const int32_t count = admin.Partitions(topic.topic);
  const auto faults = log::FindDiscontinuities(fetcher, topic, tables.partitions.Of(feed.name));
  if (!faults.empty())
    Fail(ErrorCode::kCorrupt, "{}. {}", faults.begin()->second.message, log::HowToSkipGap(feed.name));
  const net::KafkaExtent first = admin.Extent(topic.topic, 0);
  fetcher.Fetch(
      {{0, first.low, first.low + 1}});  // Being allowed to see a topic is not being allowed to read it.

  std::map<std::string, std::string> settings = admin.TopicSettings(topic.topic);
  if (topic.is_log && !options.archive && settings["cleanup.policy"].find("compact") != std::string::npos) {
    Fail(ErrorCode::kInvalid,
         "{} is compacted, so Kafka may remove messages that a held product has yet to get. Set `archive:`, "
         "or "
         "remove `log: kafka` so that Weir keeps its own copy",
         topic.topic);
  }
  const int64_t retention = ParseInt(settings["retention.ms"]).value_or(-1);
  return fmt::format("{} can be read: {}, kept {}", topic.topic, Count(count, "partition"),
                     retention < 0 ? "with no time limit" : "for " + FormatDuration(Duration(retention)));
}

}  // namespace weir::sources
