#include "sources/kafka/groups.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/topic_options.h"
#include "config/watch_options.h"
#include "contain/impact.h"

namespace weir::sources {
namespace {

bool IsOwnGroup(const config::Options& options, const config::FeedOptions& feed, const std::string& group) {
  return group.starts_with(feed.topic->connection.prefix + ".") ||
         std::ranges::any_of(options.feeds, [&](const config::FeedOptions& one) {
           return one.topic && one.topic->group == group;
         });
}

Json GroupsWithLag(net::KafkaAdmin& admin, const std::string& topic,
                   const std::vector<net::KafkaGroup>& groups) {
  Json listed = Json::Array();
  std::map<int32_t, int64_t> ends;
  for (const net::KafkaGroup& group : groups) {
    Json offsets = Json::Object();
    int64_t lag = 0;
    for (const auto& [partition, position] : group.positions) {
      if (!ends.contains(partition)) ends[partition] = admin.Extent(topic, partition).stable;
      lag += std::max<int64_t>(ends[partition] - position.offset, 0);
      offsets.Set(std::to_string(partition), position.offset);
    }
    listed.Push(Json::Object({{"name", group.name},
                              {"state", group.state},
                              {"members", group.members},
                              {"lag", group.positions.empty() ? Json() : Json(lag)},
                              {"offsets", offsets}}));
  }
  return listed;
}

bool HasGroupNamed(const Json& look, const std::string& name) {
  return std::ranges::any_of(look["groups"].items(),
                             [&](const Json& group) { return group["name"].text() == name; });
}

// A product with several topics may have a group for each, and one with a sink reads that.
std::vector<std::string> UnseenGroups(const config::Options& options, const config::FeedOptions& feed,
                                      const Json& look) {
  std::vector<std::string> unseen;
  for (const config::ProductOptions* product : options.Readers(feed.name)) {
    const std::vector<std::string> named = config::NamedGroups(*product);
    const auto seen = [&](const std::string& name) { return HasGroupNamed(look, name); };
    if (product->sink || (product->inputs.size() > 1 && std::ranges::any_of(named, seen))) continue;
    std::ranges::remove_copy_if(named, std::back_inserter(unseen), seen);
  }
  return unseen;
}

// Nobody knows which fields an undeclared group uses.
bool AffectsGroup(const view::Deps& deps, const control::Incident& incident, const Json& group) {
  const std::vector<control::StoredFinding> findings = deps.tables.findings.Of(incident);
  for (const std::string& product : group["products"].AsStrings()) {
    for (const control::StoredFinding& stored : findings) {
      const lineage::Impact impact =
          contain::ImpactOn(deps, deps.options.Product(product), incident.feed, stored.finding, stored.at);
      if (impact.verdict != lineage::Verdict::kUnaffected) return true;
    }
  }
  return group["products"].items().empty();
}

// It names only the partitions where the group is past the offset. Elsewhere it would skip messages.
std::string RewindCommand(const config::TopicOptions& topic, const std::string& group, const Json& offsets) {
  const std::string tool = fmt::format(
      "kafka-consumer-groups.sh --bootstrap-server {}{} --group={} --reset-offsets",
      ShellQuote(topic.connection.brokers),
      topic.connection.properties.contains("security.protocol") ? " --command-config client.properties" : "",
      ShellQuote(group));
  if (offsets.members().size() == 1) {
    const auto& [partition, offset] = offsets.members().front();
    return fmt::format("{} --topic {}:{} --to-offset {} --execute", tool, topic.topic, partition,
                       offset.text());
  }
  std::string rows;
  for (const auto& [partition, offset] : offsets.members())
    rows += fmt::format(" {},{},{}", topic.topic, partition, offset.text());
  return fmt::format("printf '%s\\n'{} > rewind.csv && {} --from-file rewind.csv --execute", rows, tool);
}

std::string GroupAccount(const Json& group, int64_t past, const std::vector<std::string>& places) {
  const std::vector<std::string> products = group["products"].AsStrings();
  const std::string who = fmt::format("{} ({})", group["name"].text(),
                                      products.empty() ? "no product declares it" : ListInWords(products));
  if (group["offsets"].members().empty())
    return who + " has committed no offset, so Weir cannot tell how far it has read";
  if (places.empty()) return who + " has not committed past the change";
  if (!group["affected"].AsBool()) return who + " has passed the change, but uses no changed field";
  return fmt::format("{} is {} past the change. Rewind it to {}", who, Count(past, "offset"),
                     Shorten(ListInWords(places), 400));
}

void JudgeGroup(const config::TopicOptions& topic, const control::PartitionOffsets& first_bad, Json& group) {
  Json rewind = Json::Object();
  std::vector<std::string> places;
  int64_t past = 0;
  for (const auto& [partition, offset] : first_bad) {
    const int64_t beyond = group["offsets"][std::to_string(partition)].IntOr(0) - offset;
    if (beyond <= 0) continue;
    past += beyond;
    places.push_back(fmt::format("offset {} of partition {}", offset, partition));
    if (group["affected"].AsBool()) rewind.Set(std::to_string(partition), offset);
  }
  group.Set("passed", group["offsets"].members().empty() ? Json() : Json(!places.empty()));
  group.Set("message", GroupAccount(group, past, places));
  group.Set("command",
            rewind.members().empty() ? Json() : Json(RewindCommand(topic, group["name"].text(), rewind)));
  group.Set("rewind_to", std::move(rewind));
}

}  // namespace

Json LookAtGroups(net::KafkaAdmin& admin, const config::Options& options, const config::FeedOptions& feed,
                  Time now) {
  const std::string& topic = feed.topic->topic;
  Json look = Json::Object(
      {{"topic", topic}, {"at", FormatTime(now)}, {"problem", nullptr}, {"groups", Json::Array()}});
  try {
    net::KafkaGroups groups = admin.GroupsOf(topic);
    std::erase_if(groups.found,
                  [&](const net::KafkaGroup& group) { return IsOwnGroup(options, feed, group.name); });
    look.Set("groups", GroupsWithLag(admin, topic, groups.found));
    if (!groups.gap.empty())
      look.Set("problem", fmt::format("Other consumer groups may read {}: {}", topic, groups.gap));
  } catch (const Error& error) {
    look.Set("problem",
             fmt::format("The consumer groups of {} could not be listed: {}", topic, error.what()));
  }
  return look;
}

Json GroupsReport(const config::Options& options, const config::FeedOptions& feed, Json look) {
  const std::string& topic = feed.topic->topic;
  if (look["topic"].text() != topic) {
    look = Json::Object(
        {{"topic", topic},
         {"at", nullptr},
         {"problem",
          fmt::format("The consumer groups of {} have not been listed yet; `weir groups` lists them", topic)},
         {"groups", Json::Array()}});
  }
  const std::vector<std::string> unseen =
      look["problem"].is_null() ? UnseenGroups(options, feed, look) : std::vector<std::string>();
  const config::WatchOptions watch = config::ParseWatchOptions(feed.setting["watch"]);
  std::vector<std::string> undeclared;
  Json groups = Json::Array();
  for (Json group : look["groups"].items()) {
    const std::string name = group["name"].text();
    std::vector<std::string> products;
    for (const config::ProductOptions* product : options.Readers(feed.name)) {
      if (config::DeclaresGroup(*product, name)) products.push_back(product->name);
    }
    if (products.empty() && watch.Ignores(name)) continue;
    if (products.empty()) undeclared.push_back(name);
    group.Set("products", products);
    groups.Push(std::move(group));
  }

  std::vector<std::string> notes;
  if (!look["problem"].is_null()) notes.push_back(look["problem"].text());
  if (!undeclared.empty()) {
    notes.push_back(fmt::format(
        "{} has {} that no product declares: {}. Name each under a product's `consumer_group:`, or under the "
        "feed's "
        "`watch: {{ignore_groups: [...]}}`",
        topic, Count(std::ssize(undeclared), "consumer group"), Shorten(ListInWords(undeclared), 400)));
  }
  for (const std::string& name : unseen) {
    notes.push_back(fmt::format(
        "The declared group {} has no offsets in {} and is not reading it. Check its name", name, topic));
  }
  look.Set("feed", feed.name);
  look.Set("groups", std::move(groups));
  look.Set("undeclared", undeclared);
  look.Set("unseen", unseen);
  look.Set("notes", notes);
  return look;
}

Json RewindReport(const view::Deps& deps, const control::Incident& incident, Json report) {
  control::PartitionOffsets first_bad = deps.tables.partitions.FirstBad(incident);
  if (first_bad.empty()) first_bad = deps.tables.partitions.OffsetsAt(incident.feed, incident.began);
  Json& offsets = report.Set("first_bad", Json::Object());
  for (const auto& [partition, offset] : first_bad) offsets.Set(std::to_string(partition), offset);
  for (Json& group : report.Find("groups")->items()) {
    group.Set("affected", AffectsGroup(deps, incident, group));
    JudgeGroup(*deps.options.Feed(incident.feed).topic, first_bad, group);
  }
  report.Set("incident", incident.name());
  return report;
}

}  // namespace weir::sources
