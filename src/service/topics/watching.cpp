#include "service/topics/watching.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/watch_options.h"
#include "service/connections/doctor.h"
#include "service/operation.h"
#include "service/task.h"
#include "sources/kafka/groups.h"
#include "sources/kafka/watch.h"

namespace weir::service {
namespace {

using TopicLook = sources::TopicWatch::Look;

Json ListConsumerGroups(const Call& call) {
  Workspace& workspace = call.workspace;
  std::vector<control::Incident> incidents = workspace.tables().incidents.Unresolved();
  std::string only = call.Text("feed");
  if (!call.Text("incident").empty()) {
    incidents = {workspace.tables().incidents.Get(call.Text("incident"))};
    if (!only.empty() && only != incidents[0].feed)
      Fail(ErrorCode::kInvalid, "incident {} is on {}, not on {}", incidents[0].name(), incidents[0].feed,
           only);
    only = incidents[0].feed;
  }
  if (!only.empty() && !workspace.options().Feed(only).topic)
    Fail(ErrorCode::kInvalid, "{} does not come from Kafka, so it has no consumer groups", only);
  Json topics = Json::Array();
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (!only.empty() && feed.name != only) continue;
    Json report = workspace.topic_watch().Groups(feed, TopicLook::kNow);
    if (report.is_null()) continue;
    Json rewinds = Json::Array();
    for (const control::Incident& incident : incidents) {
      if (incident.feed == feed.name)
        rewinds.Push(sources::RewindReport(workspace.for_view(), incident, report));
    }
    report.Set("incidents", std::move(rewinds));
    topics.Push(std::move(report));
  }
  return Json::Object({{"topics", topics}});
}

std::vector<Probe> ListGroupProbes(Workspace& workspace) {
  std::vector<Probe> probes;
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (!feed.topic || !config::ParseWatchOptions(feed.setting["watch"]).groups) continue;
    probes.push_back({"consumer groups of " + feed.name, [&]() -> std::string {
                        const Json report = workspace.topic_watch().Groups(feed, TopicLook::kNow);
                        if (!report["notes"].items().empty())
                          throw Error(ErrorCode::kRefused, Join(report["notes"].AsStrings(), ". "));
                        if (report["groups"].items().empty()) return "none but Weir's own";
                        return Count(std::ssize(report["groups"].items()), "group") + ", and none undeclared";
                      }});
  }
  return probes;
}

void ReviewTopics(const TaskRun& run) {
  for (const config::FeedOptions& feed : run.workspace.options().feeds) {
    if (feed.topic && !run.stop)
      run.workspace.topic_watch().Review(feed, run.workspace.TimeForTasks(), run.once);
  }
}

void CheckWatchKey(const Setting& watch, const Config& config) {
  config::ParseWatchOptions(watch);
  for (const config::FeedOptions& feed : config.options.feeds) {
    if (!feed.topic && feed.setting.Has("watch"))
      feed.setting["watch"].Refuse("this is for a feed with `source: {kafka: TOPIC}`");
  }
}

void CheckConsumerGroupKey(const Setting& groups, const Config& config) {
  if (groups.AsStrings().empty() || std::ranges::count(groups.AsStrings(), "") > 0)
    groups.Refuse("name the group with which this product reads its topic, or a list of them");
  const auto from_kafka = [&](const auto& input) {
    return config.options.Feed(input.first).topic != nullptr;
  };
  for (const config::ProductOptions& product : config.options.products) {
    if (product.setting.Has("consumer_group") && std::ranges::none_of(product.inputs, from_kafka))
      product.setting["consumer_group"].Refuse("none of this product's inputs comes from Kafka");
  }
}

const KeyRegistration kWatchKey(KeyRegistration::Level::kFeed, "watch", CheckWatchKey);
const KeyRegistration kConsumerGroupKey(KeyRegistration::Level::kProduct, "consumer_group",
                                        CheckConsumerGroupKey);
const ProbeRegistration kGroupProbes(ListGroupProbes);
const TaskRegistration kTopicWatchTask(
    {.name = "topic watch", .phase = Task::Phase::kReview, .pause = Duration(250), .run = ReviewTopics});

const OperationRegistration kGroupOperations{
    {.name = "groups",
     .summary =
         "The consumer groups of Kafka feeds as they are now, and where an incident has each rewind to",
     .role = Role::kRead,
     .route = "GET /v1/groups",
     .parameters = {{"feed", "Only this feed's"}, {"incident", "For this incident, even if it is resolved"}},
     .run = ListConsumerGroups},
};

}  // namespace

Json WatchedTopics(Workspace& workspace) {
  Json topics = Json::Array();
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (!feed.topic) continue;
    Json& report = topics.Push(workspace.topic_watch().Groups(feed, TopicLook::kStored));
    std::vector<std::string> notes = workspace.topic_watch().RetentionNotes(feed);
    std::ranges::move(report["notes"].AsStrings(), std::back_inserter(notes));
    report.Set("feed", feed.name);
    report.Set("notes", notes);
  }
  return topics;
}

Json GroupsInIncident(Workspace& workspace, const control::Incident& incident) {
  const config::FeedOptions* feed = workspace.options().FindFeed(incident.feed);
  if (feed == nullptr || incident.state == control::State::kResolved) return nullptr;
  Json report = workspace.topic_watch().Groups(*feed, TopicLook::kStored);
  return report.is_null() ? report : sources::RewindReport(workspace.for_view(), incident, std::move(report));
}

Json UndeclaredReaders(Workspace& workspace, const std::string& feed) {
  const Json report = workspace.topic_watch().Groups(
      workspace.options().Feed(feed), workspace.serving() ? TopicLook::kStored : TopicLook::kRecent);
  Json readers = Json::Array();
  const auto add = [&](const std::string& name, const Json& group, const std::string& reason) {
    readers.Push(Json::Object(
        {{"name", name}, {"group", group}, {"owner", nullptr}, {"certain", false}, {"reason", reason}}));
  };
  for (const Json& group : report["undeclared"].items()) {
    add("consumer group " + group.text(), group,
        fmt::format("it reads {}, and no product declares it", report["topic"].text()));
  }
  if (!report["problem"].is_null())
    add("any consumer group that could not be listed", "*", report["problem"].text());
  return readers;
}

}  // namespace weir::service
