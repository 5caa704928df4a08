#include "sources/kafka/watch.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/watch_options.h"
#include "sources/kafka/expiry.h"
#include "sources/kafka/groups.h"

namespace weir::sources {
namespace {

constexpr Duration kWatchDuringIncident = std::chrono::seconds(5);
constexpr Duration kRecentLook = std::chrono::seconds(10);
// A cluster with thousands of groups is asked for at most this part of the time.
constexpr int kWatchRestFactor = 10;
constexpr Duration kLongestWatchRest = std::chrono::minutes(1);

std::vector<std::string> EpisodesOf(const std::vector<control::Incident>& incidents) {
  std::vector<std::string> episodes;
  episodes.reserve(incidents.size());
  for (const control::Incident& incident : incidents)
    episodes.push_back(fmt::format("{}.{}", incident.name(), incident.episode));
  return episodes;
}

// What is worth a new line in the audit trail. How far past the change a group is, is not.
Json GistOfGroups(const Json& report) {
  Json gist = Json::Array({report["problem"].is_null()});
  for (const Json& group : report["groups"].items())
    gist.Push(Json::Array({group["name"], group["passed"], group["rewind_to"]}));
  return gist;
}

}  // namespace

TopicWatch::TopicWatch(const contain::Deps& deps) : deps_(deps) {}

net::KafkaAdmin& TopicWatch::Admin(const config::FeedOptions& feed) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<net::KafkaAdmin>& admin = admins_[feed.name];
  if (!admin) admin = std::make_unique<net::KafkaAdmin>(feed.topic->connection);
  return *admin;
}

Json TopicWatch::Stored(const config::FeedOptions& feed) {
  return deps_.tables.topics.LastWatched(feed.name);
}

void TopicWatch::Review(const config::FeedOptions& feed, Time now, bool always) {
  const config::WatchOptions watch = config::ParseWatchOptions(feed.setting["watch"]);
  const std::vector<control::Incident> incidents = deps_.tables.incidents.Open(feed.name);
  const std::vector<std::string> episodes = EpisodesOf(incidents);
  const Time began = deps_.clock.Now();
  Json seen = Stored(feed);
  const Duration every = incidents.empty() ? watch.every : std::min(watch.every, kWatchDuringIncident);
  const Duration since = began - FromMillis(seen["ended"].IntOr(0));
  const bool rested = since < Duration(0) || since >= std::max(every, Duration(seen["rest"].IntOr(0)));
  if (!always && !rested && seen["episodes"].AsStrings() == episodes) return;

  const Json look = watch.groups ? LookAtGroups(Admin(feed), deps_.options, feed, began) : Json();
  const auto save = [&] {
    const Time ended = deps_.clock.Now();
    seen.Set("ended", ToMillis(ended));
    seen.Set("rest", std::min((ended - began) * kWatchRestFactor, kLongestWatchRest).count());
    deps_.tables.topics.SetLastWatched(feed.name, seen);
  };
  seen.Set("look", look);
  const std::vector<std::string> looked_at = seen["episodes"].AsStrings();
  seen.Set("episodes", episodes);
  deps_.tables.database.Transaction([&] {
    for (size_t i = 0; watch.groups && i < incidents.size(); ++i) {
      RecordGroups(incidents[i], RewindReport(deps_, incidents[i], GroupsReport(deps_.options, feed, look)),
                   std::ranges::count(looked_at, episodes[i]) == 0);
    }
    save();
  });
  try {
    seen.Set("retention", CheckExpiry(deps_, Admin(feed), feed, now));
  } catch (const Error& error) {
    seen.Set("retention",
             Json::Array({fmt::format("The backlog's retention was not checked: {}", error.what())}));
  }
  save();
}

void TopicWatch::RecordGroups(const control::Incident& incident, const Json& report, bool first_look) {
  Json before;
  for (const control::Event& event : deps_.tables.events.Of(incident.id)) {
    if (event.type == control::EventType::kReopened) before = nullptr;
    if (event.type == control::EventType::kConsumerGroups) before = control::ToJson(event.detail);
  }
  // A broker that is away for a moment takes back nothing that was known.
  const bool blind = !report["problem"].is_null() && report["groups"].items().empty();
  if (before.is_null() && report["groups"].items().empty() && !(blind && first_look)) return;
  if (!before.is_null() && (blind || GistOfGroups(before) == GistOfGroups(report))) return;
  std::vector<std::string> lines;
  for (const Json& group : report["groups"].items()) lines.push_back(group["message"].text());
  if (!report["problem"].is_null()) lines.push_back(report["problem"].text());
  if (lines.empty()) lines.push_back("No other consumer group reads " + report["topic"].text());
  deps_.tables.Record({.feed = incident.feed,
                       .incident = incident.id,
                       .type = control::EventType::kConsumerGroups,
                       .message = Shorten(Join(lines, ". "), 600),
                       .detail = control::details::Reply{report}});
}

Json TopicWatch::Groups(const config::FeedOptions& feed, Look look) {
  if (!feed.topic || !config::ParseWatchOptions(feed.setting["watch"]).groups) return nullptr;
  if (look == Look::kStored) return GroupsReport(deps_.options, feed, Stored(feed)["look"]);
  std::unique_lock lock(mutex_);
  Json seen = looks_[feed.name];
  lock.unlock();
  if (look == Look::kNow || deps_.clock.Now() - FromMillis(seen["ended"].IntOr(0)) > kRecentLook) {
    seen.Set("look", LookAtGroups(Admin(feed), deps_.options, feed, deps_.clock.Now()));
    seen.Set("ended", ToMillis(deps_.clock.Now()));
    lock.lock();
    looks_[feed.name] = seen;
  }
  return GroupsReport(deps_.options, feed, seen["look"]);
}

std::vector<std::string> TopicWatch::RetentionNotes(const config::FeedOptions& feed) {
  return feed.topic ? Stored(feed)["retention"].AsStrings() : std::vector<std::string>();
}

}  // namespace weir::sources
