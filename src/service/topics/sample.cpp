#include "service/topics/sample.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "log/kafka/messages.h"
#include "net/kafka/admin.h"
#include "net/kafka/consumer.h"
#include "record/values.h"

namespace weir::service {
namespace {

constexpr std::string_view kTopicScheme = "kafka://";
constexpr size_t kSampleBufferBytes = 64 << 20;
constexpr size_t kLeastPartitionBuffer = 1 << 20;

class MergedValues final : public record::Values {
 public:
  MergedValues(const TopicAddress& address, const SampleRange& range, SampleTrail& trail)
      : address_(address), admin_(address.connection), trail_(trail) {
    ChooseStretches(range);
    consumer_ = std::make_unique<net::KafkaConsumer>(address.connection, address.topic);
  }

  // Whether the first message needs a schema from a registry. JSON with an id in its header does not.
  bool NamesSchema() {
    const Stretch* stretch = Earliest();
    if (stretch == nullptr) return false;
    const Waiting& first = stretch->waiting.front();
    if (!first.schema_id.empty()) return !first.value.starts_with('{');
    return first.value.size() > 4 && (first.value[0] == '\0' || first.value[0] == '\1');
  }

  void PrefixSchemaIds() { prefixes_ = true; }

  bool Next(std::string_view& value, uint64_t& line) override {
    Stretch* stretch = Earliest();
    if (stretch == nullptr) return false;
    current_ = std::move(stretch->waiting.front());
    stretch->waiting.pop_front();
    stretch->bytes -= current_.size();
    trail_.places.push_back(current_.place);
    if (prefixes_) current_.value.insert(0, current_.schema_id);
    value = current_.value;
    line = trail_.places.size();
    return true;
  }

 private:
  struct Waiting {
    MessagePlace place;
    std::string value;
    std::string schema_id;  // From its header.

    size_t size() const { return sizeof(Waiting) + value.size(); }
  };
  struct Stretch {
    int32_t partition = 0;
    int64_t next = 0;
    int64_t end = 0;
    bool reading = false;
    std::deque<Waiting> waiting;
    size_t bytes = 0;
  };

  void ChooseStretches(const SampleRange& range) {
    const int32_t partitions = admin_.Partitions(address_.topic);
    trail_ = {.partitions = Json::Array()};
    int64_t total = 0;
    for (int32_t partition = 0; partition < partitions; ++partition) {
      const auto [low, end] = admin_.Extent(address_.topic, partition);
      const int64_t first =
          range.since ? admin_.OffsetAt(address_.topic, partition, *range.since).value_or(end) : low;
      total += end - stretches_.emplace_back(Stretch{partition, std::min(first, end), end}).next;
      trail_.partitions.Push(Json::Object({{"partition", partition}, {"low", low}}));
    }
    const double share = static_cast<double>(range.last) / static_cast<double>(std::max(total, range.last));
    for (Stretch& stretch : stretches_) {
      stretch.next = stretch.end - std::llround(static_cast<double>(stretch.end - stretch.next) * share);
      Json& shown = trail_.partitions.items()[static_cast<size_t>(stretch.partition)];
      shown.Set("first", stretch.next);
      shown.Set("end", stretch.end);
    }
  }

  // Null at the end.
  Stretch* Earliest() {
    Stretch* earliest = nullptr;
    for (Stretch& stretch : stretches_) {
      if (stretch.waiting.empty()) Fill(stretch);
      if (stretch.waiting.empty()) continue;
      if (earliest == nullptr ||
          stretch.waiting.front().place.timestamp < earliest->waiting.front().place.timestamp)
        earliest = &stretch;
    }
    return earliest;
  }

  void Fill(const Stretch& wanted) {
    if (wanted.next >= wanted.end) return;
    Time heard = SystemClock().Now();
    while (wanted.waiting.empty() && wanted.next < wanted.end) {
      Regulate();
      const int64_t before = wanted.next;
      const size_t events = consumer_->Poll(listener_, Duration(200));
      if (events > 0 || wanted.next != before) {
        heard = SystemClock().Now();
      } else if (SystemClock().Now() - heard > 2 * address_.connection.timeout) {
        Fail(ErrorCode::kUnavailable, "Kafka at {} sent nothing from offset {} of partition {} of {} for {}",
             address_.connection.brokers, wanted.next, wanted.partition, address_.topic,
             FormatDuration(2 * address_.connection.timeout));
      }
    }
  }

  // Stops the partitions that have run ahead of the others, so that memory stays bounded.
  void Regulate() {
    const size_t room = std::max(kSampleBufferBytes / stretches_.size(), kLeastPartitionBuffer);
    for (Stretch& stretch : stretches_) {
      const bool wanted = stretch.next < stretch.end && stretch.bytes < (stretch.reading ? room : room / 2);
      if (wanted && !stretch.reading) consumer_->Start(stretch.partition, stretch.next);
      if (!wanted && stretch.reading) consumer_->Stop(stretch.partition);
      stretch.reading = wanted;
    }
  }

  Stretch& Of(int32_t partition) { return stretches_.at(static_cast<size_t>(partition)); }

  void Take(const net::KafkaMessage& message) {
    Stretch& stretch = Of(message.partition);
    stretch.next = message.offset + 1;
    if (message.offset >= stretch.end) return;
    if (!message.value) {
      ++trail_.tombstones;
      return;
    }
    stretch.waiting.push_back({{message.partition, message.offset, message.timestamp},
                               std::string(*message.value),
                               std::string(log::SchemaIdInHeader(message))});
    stretch.bytes += stretch.waiting.back().size();
  }

  void PassDeleted(int32_t partition, int64_t offset) {
    Stretch& stretch = Of(partition);
    const int64_t low = admin_.Extent(address_.topic, partition).low;
    stretch.next = low > offset ? std::min(low, stretch.end) : stretch.end;
    stretch.reading = false;
    trail_.deleted += std::max<int64_t>(stretch.next - offset, 0);
  }

  const TopicAddress address_;
  net::KafkaAdmin admin_;
  SampleTrail& trail_;
  std::vector<Stretch> stretches_;  // By partition.
  std::unique_ptr<net::KafkaConsumer> consumer_;
  const net::KafkaConsumer::Listener listener_{
      .message = [this](const net::KafkaMessage& message) { Take(message); },
      .caught_up = [this](int32_t partition, int64_t offset) { Of(partition).next = offset; },
      .out_of_range = [this](int32_t partition, int64_t offset) { PassDeleted(partition, offset); }};
  Waiting current_;
  bool prefixes_ = false;
};

}  // namespace

bool IsTopicUrl(std::string_view path) { return path.starts_with(kTopicScheme); }

TopicAddress ParseTopicUrl(std::string_view url, const Setting& access) {
  if (url.find_first_of("@?") != std::string_view::npos) {
    Fail(ErrorCode::kInvalid,
         "a kafka:// address holds no user, password or options. Give those with "
         "--kafka '{{tls: true, sasl: {{username: NAME, password: \"${{PASSWORD}}\"}}}}'");
  }
  const std::vector<std::string> parts = Split(url.substr(kTopicScheme.size()), '/');
  std::vector<std::string> brokers = Split(parts.empty() ? "" : parts[0], ',');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty() || std::ranges::count(brokers, "") > 0)
    Fail(ErrorCode::kInvalid, "write kafka://HOST:PORT/TOPIC, not {}", url);
  access.AllowKeys(net::KafkaConnectionKeys());
  return {net::ParseKafkaAccess(access, parts[0]),
          net::ParseTopicName(Setting::Parse(YamlQuote(parts[1]), std::string(url)))};
}

Setting ParseAccessOption(const std::string& text) {
  const Setting written = Setting::Parse(text, "--kafka");
  std::vector<Setting> values = written["properties"].Entries();
  values.push_back(written["sasl"]["password"]);
  if (written["tls"].is_map()) values.push_back(written["tls"]["key_password"]);
  for (const Setting& value : values) {
    const bool secret = value.key().ends_with("password") || value.key().ends_with("secret");
    if (value && secret && value.AsString().find("${") == std::string::npos)
      value.Refuse(
          "other users can see a command line. Put the secret in a variable, and write \"${NAME}\" in single "
          "quotes");
  }
  if (written.Has("brokers"))
    written["brokers"].Refuse("the kafka:// address names the brokers; remove this");
  return Setting::Parse(text, "--kafka", ProcessEnvironment());
}

std::unique_ptr<record::Reader> SampleTopic(const TopicAddress& address, const SampleRange& range,
                                            record::ReadOptions options, SampleTrail& trail) {
  if (options.format && !record::FitsAMessage(*options.format)) {
    Fail(ErrorCode::kInvalid,
         "a Kafka message holds one JSON object, one Protobuf message (`schema: FILE.proto`), or Avro or "
         "Protobuf with a schema registry's id (`format: confluent`)");
  }
  auto values = std::make_unique<MergedValues>(address, range, trail);
  if (!options.format && !options.schema && values->NamesSchema()) {
    if (!options.registry) {
      Fail(ErrorCode::kInvalid,
           "the messages of {} name their schemas in a registry. Say where that is with --registry URL",
           address.topic);
    }
    options.format = record::Format::kConfluent;
  }
  if (options.format == record::Format::kConfluent) values->PrefixSchemaIds();
  return record::OpenValues(std::move(values), record::AsValues(std::move(options)));
}

}  // namespace weir::service
