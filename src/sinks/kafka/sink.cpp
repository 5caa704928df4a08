#include "sinks/kafka/sink.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/topic_options.h"
#include "deliver/record_stream.h"
#include "log/kafka/messages.h"
#include "sinks/kafka/lanes.h"

namespace weir::sinks {
namespace {

constexpr int64_t kMostPartitionsToCreate = 10'000;
constexpr int64_t kRoomForHeaders = 1024;
constexpr int64_t kUsualRecordBatchBytes = 1'000'000;

// Empty if this user may write to the topic but not read its settings.
std::map<std::string, std::string> SettingsIfShown(net::KafkaAdmin& admin, const std::string& topic) {
  try {
    return admin.TopicSettings(topic);
  } catch (const Error&) {
    return {};
  }
}

std::optional<std::string> MessageKeyOf(const Json& record, const FieldPath& key) {
  const Json* value = &record;
  for (const FieldPath::Step& step : key.steps()) value = &(*value)[step.key];
  if (value->is_null()) return {};
  return value->is_object() || value->is_array() ? value->Dump() : value->text();
}

const deliver::SinkRegistration kKafkaSink("kafka", [](const Setting& sink) {
  return std::make_shared<KafkaSink>(sink);
});

}  // namespace

KafkaSink::KafkaSink(const Setting& sink) : setting_(sink) {
  std::vector<std::string> keys = net::KafkaConnectionKeys();
  keys.insert(keys.end(), {"kafka", "key", "partition_by", "partitions"});
  sink.AllowKeys(keys);
  topic_ = net::ParseTopicName(sink.Require("kafka"));
  connection_ = net::ParseKafkaConnection(sink);
  by_key_ = sink["partition_by"] && sink["partition_by"].AsChoice({"source", "key"}) == "key";
  if (sink["key"]) {
    key_ = sink["key"].AsField();
    for (const FieldPath::Step& step : key_->steps()) {
      if (step.kind != FieldPath::Step::Kind::kKey)
        sink["key"].Refuse("a message has one key, so its path has no [] or {}");
    }
  }
  if (const Setting partitions = sink["partitions"]) {
    if (partitions.AsInt() < 1 || partitions.AsInt() > kMostPartitionsToCreate)
      partitions.Refuse(fmt::format("use 1 to {}", kMostPartitionsToCreate));
    wanted_partitions_ = static_cast<int32_t>(partitions.AsInt());
  }
}

void KafkaSink::CheckInputs(const config::Options& options, const config::ProductOptions& product) const {
  bool all_from_kafka = true;
  for (const auto& [feed, use] : product.inputs) {
    const config::TopicOptions* source = options.Feed(feed).topic.get();
    all_from_kafka &= source != nullptr;
    if (source != nullptr && source->topic == topic_ && source->connection.brokers == connection_.brokers) {
      setting_["kafka"].Refuse(fmt::format(
          "{} is read from this topic, so its records would go round for ever. Name another", feed));
    }
  }
  if (key_ && all_from_kafka)
    setting_["key"].Refuse("messages from Kafka keep their own keys, and the product reads no other feed");
}

std::optional<std::string> KafkaSink::Check(const std::vector<std::string>& /*feeds*/,
                                            FileSystem& /*files*/) const {
  net::KafkaAdmin admin(connection_);
  std::string found;
  try {
    found = fmt::format("the topic {} has {}", topic_, Count(admin.Partitions(topic_), "partition"));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    found = fmt::format("the topic {} is not there yet, and delivery will try to create it", topic_);
  }
  const net::KafkaProducer trial(connection_, connection_.prefix + ".doctor");
  return found + "; the broker allows transactions";
}

void KafkaSink::Create(net::KafkaAdmin& admin,
                       const std::vector<const config::TopicOptions*>& sources) const {
  int32_t partitions = 1;
  int64_t size_limit = 0;
  std::map<std::string, std::string> settings = {{"message.timestamp.type", "CreateTime"}};
  for (const config::TopicOptions* source : sources) {
    if (source == nullptr) continue;
    net::KafkaAdmin theirs(source->connection);
    partitions = std::max(partitions, theirs.Partitions(source->topic));
    std::map<std::string, std::string> pattern = SettingsIfShown(theirs, source->topic);
    size_limit = std::max(size_limit, ParseInt(pattern["max.message.bytes"]).value_or(0));
    for (const char* name : {"cleanup.policy", "retention.ms"}) {
      if (sources.size() == 1 && pattern.contains(name)) settings[name] = pattern[name];
    }
  }
  if (size_limit > 0)
    settings["max.message.bytes"] =
        std::to_string(std::min<int64_t>(size_limit + kRoomForHeaders, INT32_MAX));
  if (wanted_partitions_ > 0) partitions = wanted_partitions_;
  try {
    admin.CreateTopic(topic_, partitions, settings);
  } catch (const Error& error) {
    Fail(ErrorCode::kUnavailable, "{}. The topic {} is missing: create it with {}, or let Weir do so",
         error.what(), topic_, Count(partitions, "partition"));
  }
}

void KafkaSink::FindTopic(net::KafkaAdmin& admin, const std::vector<const config::TopicOptions*>& sources) {
  try {
    partitions_ = admin.Partitions(topic_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    Create(admin, sources);
    partitions_ = admin.Partitions(topic_);
  }
  size_limit_ = ParseInt(SettingsIfShown(admin, topic_)["max.message.bytes"]).value_or(0);
}

void KafkaSink::Open(const std::string& transactional_id) {
  net::KafkaConnection connection = connection_;
  // The topic's limit is on a batch of messages, which small ones would overfill.
  if (size_limit_ > 0 && size_limit_ < kUsualRecordBatchBytes)
    connection.properties.try_emplace("batch.size",
                                      std::to_string(std::max<int64_t>(size_limit_ * 9 / 10, 1)));
  producer_ = std::make_unique<net::KafkaProducer>(connection, transactional_id);
  largest_bytes_ = 0;
}

void KafkaSink::Abort() {
  turns_.clear();
  const std::unique_ptr<net::KafkaProducer> closing = std::move(producer_);
  try {
    if (closing) closing->Abort();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the lanes' next writer aborts it.
  }
}

bool KafkaSink::Claim(const std::set<control::Lane>& lanes, const deliver::LaneAccess& access) {
  std::set<control::Lane> missing = lanes;
  std::erase_if(missing, [&](const control::Lane& lane) { return turns_.contains(lane); });
  if (missing.empty()) return false;

  const TopicLanes claims(connection_, topic_, access);
  const bool opening = producer_ == nullptr;
  if (opening || std::ranges::any_of(
                     missing, [&](const control::Lane& lane) { return lane.partition >= partitions_; })) {
    std::vector<const config::TopicOptions*> sources;
    sources.reserve(access.checkpoints.feeds.size());
    for (const std::string& feed : access.checkpoints.feeds)
      sources.push_back(access.options.Feed(feed).topic.get());
    net::KafkaAdmin admin(connection_);
    FindTopic(admin, sources);
  }
  // Safe outside the lock: a lane that is recorded as this writer's later has to be claimed from it.
  if (opening) Open(claims.WriterId());
  const int64_t turn = claims.Claim(missing, traits().shared_place, opening);
  for (const control::Lane& lane : missing) turns_[lane] = turn;
  return true;
}

void KafkaSink::KeepOnly(const std::set<control::Lane>& lanes, const deliver::LaneAccess& access) {
  control::Lanes& claims = access.checkpoints.tables.lanes;
  std::erase_if(turns_, [&](const auto& held) {
    if (lanes.contains(held.first)) return false;
    for (const std::string& cursor : access.checkpoints.cursors)
      claims.GiveUp(cursor, held.first, held.second);
    return true;
  });
}

void KafkaSink::Prepare(std::span<const deliver::OutgoingBatch> outgoing_batches, deliver::Progress& progress,
                        const deliver::LaneAccess& access) {
  for (auto& [lane, next] : progress) next.turn = turns_.at(lane);
  try {
    TopicLanes(connection_, topic_, access).SendLists(*producer_, outgoing_batches, progress);
    producer_->Flush();
  } catch (const Error& error) {
    throw Explain(error);
  }
}

void KafkaSink::Commit(const deliver::Progress& progress) {
  producer_->Commit();
  for (const auto& [lane, next] : progress) ++turns_.at(lane);
  largest_bytes_ = 0;
}

Error KafkaSink::Explain(const Error& error) const {
  if (error.code() != ErrorCode::kRefused) return error;
  return {
      ErrorCode::kUnavailable,
      fmt::format("{} has {}, which is too large for the topic {}{}. Nothing is skipped: raise the topic's "
                  "max.message.bytes, and delivery goes on",
                  largest_, Count(static_cast<int64_t>(largest_bytes_), "byte"), topic_,
                  size_limit_ > 0 ? ", whose limit is " + Count(size_limit_, "byte") : "")};
}

deliver::CommitLimits KafkaSink::limits() const {
  // A lane's list must fit an offset's metadata, by default 4,096 bytes.
  return {.first_batches = 256,
          .batches = 256,
          .batches_per_lane = 32,
          .bytes = 16 << 20,
          .batches_of_any_size = 1};
}

// Messages may be tombstones.
bool KafkaSink::HasWorkIn(const deliver::OutgoingBatch& outgoing) const {
  return outgoing.view.records != 0 || !outgoing.view.rewritten || outgoing.view.open_messages;
}

deliver::Receipt KafkaSink::Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) {
  try {
    return {outgoing.view.open_messages ? CopyMessages(outgoing) : WriteRecords(outgoing)};
  } catch (const Error& error) {
    throw Explain(error);
  }
}

int64_t KafkaSink::CopyMessages(const deliver::OutgoingBatch& outgoing) {
  const int32_t source = outgoing.batch.offsets->partition;
  std::string id = fmt::format("{}:{}:{}:", outgoing.batch.feed, outgoing.generation, source);
  const size_t common = id.size();
  log::MessageReader messages(outgoing.view.open_messages());
  for (net::KafkaMessage message; messages.Next(message);) {
    // The timestamp tells it from the message at the same offset of an earlier topic.
    id.resize(common);
    id.append(std::to_string(message.offset)).append(":").append(std::to_string(message.timestamp));
    message.partition = by_key_ && message.key ? -1 : source % partitions_;
    Send(outgoing, message, id);
  }
  return outgoing.view.records;
}

int64_t KafkaSink::WriteRecords(const deliver::OutgoingBatch& outgoing) {
  const std::string delivery = deliver::DeliveryId(outgoing);
  deliver::RecordStream records(outgoing.view);
  int64_t count = 0;
  std::string value;
  for (Json record; records.Next(record);) {
    value.clear();
    record.AppendTo(value);
    const std::optional<std::string> key = key_ ? MessageKeyOf(record, *key_) : std::nullopt;
    net::KafkaMessage message{.partition = key ? -1 : 0, .offset = ++count, .value = value};
    if (key) message.key = *key;
    Send(outgoing, message, fmt::format("{}-{}", delivery, count));
  }
  return count;
}

void KafkaSink::Send(const deliver::OutgoingBatch& outgoing, net::KafkaMessage& message,
                     std::string_view id) {
  const std::string generation = std::to_string(outgoing.generation);
  message.headers.insert(
      message.headers.end(),
      {{"weir-id", id}, {"weir-feed", outgoing.batch.feed}, {"weir-generation", generation}});
  size_t bytes = message.key.value_or("").size() + message.value.value_or("").size();
  for (const net::KafkaHeader& header : message.headers)
    bytes += header.name.size() + header.value.value_or("").size();
  if (bytes > largest_bytes_) {
    largest_bytes_ = bytes;
    largest_ = outgoing.view.open_messages
                   ? fmt::format("the message at offset {} of partition {} of {}", message.offset,
                                 outgoing.batch.offsets->partition, outgoing.batch.feed)
                   : fmt::format("record {} of {}", message.offset, outgoing.batch.name);
  }
  producer_->Send(topic_, message);
}

}  // namespace weir::sinks
