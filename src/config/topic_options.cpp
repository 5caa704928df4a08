#include "config/topic_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "config/options.h"
#include "net/endpoint.h"
#include "record/values.h"

namespace weir::config {
namespace {

void CheckReadOfMessages(const FeedOptions& feed) {
  const Setting read = feed.setting["read"];
  if (feed.read.format && !record::FitsAMessage(*feed.read.format)) {
    read.Refuse(
        "a Kafka message holds one JSON object, one Protobuf message (`schema: FILE.proto`), or Avro or "
        "Protobuf with a schema registry's id (`format: confluent`)");
  }
  for (const char* key : {"encoding", "delimiter", "decimal", "skip_rows", "columns", "nulls", "wrapper",
                          "header", "quotes", "totals", "units", "member"}) {
    if (read[key]) read[key].Refuse("this is for files, and a Kafka message is one record; remove it");
  }
  if (feed.read.framing == record::Framing::kNone)
    read["framing"].Refuse("this says how values stand in delivered files, so write varint or length");
}

}  // namespace

void ParseTopicOptions(FeedOptions& feed) {
  const Setting source = feed.setting["source"];
  const Setting log = feed.setting["log"];
  const bool is_log = log && log.AsChoice({"embedded", "kafka"}) == "kafka";
  if (!source.is_map() || !source.Has("kafka")) {
    if (is_log) log.Refuse("name the topic that is the log, with `source: {kafka: TOPIC}`");
    return;
  }
  std::vector<std::string> keys = net::KafkaConnectionKeys();
  keys.insert(keys.end(), {"kafka", "start", "group", "linger", "session", "stall_after"});
  source.AllowKeys(keys);
  TopicOptions topic{.connection = net::ParseKafkaConnection(source),
                     .topic = net::ParseTopicName(source.Require("kafka")),
                     .is_log = is_log,
                     .start_now = source["start"] && source["start"].AsChoice({"earliest", "now"}) == "now"};
  topic.group = source["group"] ? source["group"].AsString() : topic.connection.prefix + ".feed." + feed.name;
  if (topic.group.empty()) source["group"].Refuse("name a consumer group that only this feed uses");
  if (source["linger"]) topic.linger = AsDuration(source["linger"]);
  if (topic.linger > std::chrono::minutes(1)) source["linger"].Refuse("use at most 1m");
  if (source["session"]) topic.session = net::ParseInterval(source["session"]);
  if (topic.session < std::chrono::seconds(1) || topic.session > std::chrono::minutes(5))
    source["session"].Refuse("use 1s to 5m");
  if (source["stall_after"]) topic.stall_after = net::ParseInterval(source["stall_after"]);
  CheckReadOfMessages(feed);
  feed.topic = std::make_shared<const TopicOptions>(std::move(topic));
}

std::string NameOfStretch(const FeedOptions& feed, const log::Offsets& offsets) {
  const bool json = record::AsValues(feed.read).format == record::Format::kJsonLines;
  return fmt::format("partition-{}-offset-{}.{}", offsets.partition, offsets.first, json ? "jsonl" : "bin");
}

std::string ThisHost() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

bool IsLoggedInKafka(const FeedOptions& feed) { return feed.topic && feed.topic->is_log; }

bool UsesEmbeddedLog(const Options& options) {
  return !std::all_of(options.feeds.begin(), options.feeds.end(), IsLoggedInKafka);
}

}  // namespace weir::config
