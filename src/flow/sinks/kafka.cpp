#include "flow/sinks/kafka.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "flow/kafka/topic_options.h"
#include "log/messages.h"

namespace weir::flow {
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

const SinkRegistration kKafkaSink("kafka",
                                  [](const Setting& sink) { return std::make_shared<KafkaSink>(sink); });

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

void KafkaSink::CheckInputs(const Options& options, const ProductOptions& product) const {
  bool all_from_kafka = true;
  for (const auto& [feed, use] : product.inputs) {
    const TopicOptions* source = options.Feed(feed).topic.get();
    all_from_kafka &= source != nullptr;
    if (source != nullptr && source->topic == topic_ && source->connection.brokers == connection_.brokers) {
      setting_["kafka"].Refuse(fmt::format(
          "{} is read from this topic, so its records would go round for ever. Name another", feed));
    }
  }
  if (key_ && all_from_kafka)
    setting_["key"].Refuse("messages from Kafka keep their own keys, and the product reads no other feed");
}

std::string KafkaSink::Check(const std::vector<std::string>& /*feeds*/) const {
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

void KafkaSink::Create(net::KafkaAdmin& admin, const std::vector<const TopicOptions*>& sources) const {
  int32_t partitions = 1;
  int64_t size_limit = 0;
  std::map<std::string, std::string> settings = {{"message.timestamp.type", "CreateTime"}};
  for (const TopicOptions* source : sources) {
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

void KafkaSink::Prepare(net::KafkaAdmin& admin, const std::vector<const TopicOptions*>& sources) {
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

void KafkaSink::Close() {
  session.turns.clear();
  const std::unique_ptr<net::KafkaProducer> closing = std::move(producer_);
  try {
    if (closing) closing->Abort();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the lanes' next writer aborts it.
  }
}

void KafkaSink::Commit() {
  producer_->Commit();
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

Receipt KafkaSink::Write(const Parcel& parcel, FileSystem& /*files*/) {
  return {parcel.view.open_messages ? CopyMessages(parcel) : WriteRecords(parcel)};
}

int64_t KafkaSink::CopyMessages(const Parcel& parcel) {
  const int32_t source = parcel.batch.offsets->partition;
  std::string id = fmt::format("{}:{}:{}:", parcel.batch.feed, parcel.generation, source);
  const size_t common = id.size();
  log::MessageReader messages(parcel.view.open_messages());
  for (net::KafkaMessage message; messages.Next(message);) {
    // The timestamp tells it from the message at the same offset of an earlier topic.
    id.resize(common);
    id.append(std::to_string(message.offset)).append(":").append(std::to_string(message.timestamp));
    message.partition = by_key_ && message.key ? -1 : source % partitions_;
    Send(parcel, message, id);
  }
  return parcel.view.records;
}

int64_t KafkaSink::WriteRecords(const Parcel& parcel) {
  const std::string delivery = DeliveryId(parcel);
  RecordStream records(parcel.view);
  int64_t count = 0;
  std::string value;
  for (Json record; records.Next(record);) {
    value.clear();
    record.AppendTo(value);
    const std::optional<std::string> key = key_ ? MessageKeyOf(record, *key_) : std::nullopt;
    net::KafkaMessage message{.partition = key ? -1 : 0, .offset = ++count, .value = value};
    if (key) message.key = *key;
    Send(parcel, message, fmt::format("{}-{}", delivery, count));
  }
  return count;
}

void KafkaSink::Send(const Parcel& parcel, net::KafkaMessage& message, std::string_view id) {
  const std::string generation = std::to_string(parcel.generation);
  message.headers.insert(
      message.headers.end(),
      {{"weir-id", id}, {"weir-feed", parcel.batch.feed}, {"weir-generation", generation}});
  size_t bytes = message.key.value_or("").size() + message.value.value_or("").size();
  for (const net::KafkaHeader& header : message.headers)
    bytes += header.name.size() + header.value.value_or("").size();
  if (bytes > largest_bytes_) {
    largest_bytes_ = bytes;
    largest_ = parcel.view.open_messages
                   ? fmt::format("the message at offset {} of partition {} of {}", message.offset,
                                 parcel.batch.offsets->partition, parcel.batch.feed)
                   : fmt::format("record {} of {}", message.offset, parcel.batch.name);
  }
  producer_->Send(topic_, message);
}

}  // namespace weir::flow
