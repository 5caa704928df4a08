#include "net/kafka/client.h"

#include <array>

#include "base/error.h"

namespace weir::net {
namespace {

constexpr int kKafkaLogInfo = 6;

// "ssl://host:9093/bootstrap: REASON (after 3ms in state CONNECT)" gives REASON, which stays the same
// from one attempt to the next.
std::string ReasonInLogLine(std::string_view line) {
  if (line.starts_with("[thrd:")) line.remove_prefix(std::min(line.size(), line.find("]: ") + 3));
  if (const size_t colon = line.find(": "); colon != std::string_view::npos) line.remove_prefix(colon + 2);
  return std::string(line.substr(0, line.find(" (after ")));
}

std::string_view KafkaAdvice(rd_kafka_resp_err_t code, std::string_view reason) {
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string_view::npos; };
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
      code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
      code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
    return ". Check this user's ACLs";
  if (says("certificate verify failed")) return ". Name the broker's authority in `tls: {ca_file: FILE}`";
  if (says("SASL authentication") || says("SASL mechanism")) return ". Check `sasl:`";
  if (says("Disconnected") || says("SSL"))
    return ". Check that the broker is up, and that `tls:` and `sasl:` suit this port";
  if (says("refused") || says("resolve")) return ". Check the address, and that the broker is up";
  return "";
}

}  // namespace

KafkaOwned<rd_kafka_topic_partition_list_t> PartitionList(const std::string& topic,
                                                          const KafkaPositions& positions) {
  KafkaOwned<rd_kafka_topic_partition_list_t> list(rd_kafka_topic_partition_list_new(0));
  for (const auto& [partition, position] : positions) {
    rd_kafka_topic_partition_t* entry =
        rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition);
    entry->offset = position.offset;
    if (position.metadata.empty()) continue;
    entry->metadata = rd_kafka_mem_malloc(nullptr, position.metadata.size());  // The list frees it.
    entry->metadata_size =
        position.metadata.copy(static_cast<char*>(entry->metadata), position.metadata.size());
  }
  return list;
}

KafkaClient::KafkaClient(const KafkaConnection& connection, rd_kafka_type_t type,
                         std::map<std::string, std::string> defaults,
                         const std::function<void(rd_kafka_conf_t*)>& prepare, void* owner)
    : brokers_(connection.brokers), timeout_ms_(static_cast<int>(connection.timeout.count())), owner_(owner) {
  defaults.insert({{"bootstrap.servers", connection.brokers},
                   {"client.id", connection.prefix},
                   {"reconnect.backoff.max.ms", "1000"},
                   {"socket.keepalive.enable", "true"},
                   {"socket.nagle.disable", "true"},
                   {"ssl.endpoint.identification.algorithm", "https"}});
  for (const auto& [name, value] : connection.properties) defaults[name] = value;

  std::array<char, 512> problem{};
  KafkaOwned<rd_kafka_conf_t> conf(rd_kafka_conf_new());
  for (const auto& [name, value] : defaults) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), problem.data(), problem.size()) !=
        RD_KAFKA_CONF_OK)
      Fail(ErrorCode::kInvalid, "the Kafka client does not take this value of {}", name);
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), OnLog);
  if (prepare) prepare(conf.get());
  handle_.reset(rd_kafka_new(type, conf.get(), problem.data(), problem.size()));
  if (!handle_)
    Fail(ErrorCode::kInvalid, "cannot set up a client for Kafka at {}: {}", brokers_, problem.data());
  std::ignore = conf.release();
}

void KafkaClient::OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* line) {
  auto* client = handle == nullptr ? nullptr : static_cast<KafkaClient*>(rd_kafka_opaque(handle));
  if (client == nullptr || level > kKafkaLogInfo || std::string_view(facility) != "FAIL") return;
  const std::scoped_lock lock(client->mutex_);
  client->connection_failure_ = ReasonInLogLine(line);
}

KafkaOwned<rd_kafka_topic_t> KafkaClient::Topic(const std::string& name) const {
  KafkaOwned<rd_kafka_topic_t> topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!topic) Throw("use the topic " + name, rd_kafka_last_error());
  return topic;
}

void KafkaClient::Throw(std::string_view doing, rd_kafka_resp_err_t code, std::string detail) const {
  ErrorCode kind = ErrorCode::kUnavailable;
  switch (code) {
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      kind = ErrorCode::kNotFound;
      detail = "there is no such topic or partition. Check the name, or create it";
      break;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      kind = ErrorCode::kRefused;
      break;
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      kind = ErrorCode::kBusy;
      detail = "another worker has taken over, or the transaction timed out";
      break;
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__SSL: {
      const std::scoped_lock lock(mutex_);
      if (!connection_failure_.empty()) detail = connection_failure_;
      break;
    }
    default:
      break;
  }
  if (detail.empty()) detail = rd_kafka_err2str(code);
  Fail(kind, "cannot {} on Kafka at {}: {}{}", doing, brokers_, detail, KafkaAdvice(code, detail));
}

void KafkaClient::Check(std::string_view doing, rd_kafka_resp_err_t code) const {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  std::array<char, 512> cause{};
  if (code == RD_KAFKA_RESP_ERR__FATAL) code = rd_kafka_fatal_error(get(), cause.data(), cause.size());
  Throw(doing, code, cause.data());
}

void KafkaClient::Check(std::string_view doing, rd_kafka_error_t* error) const {
  const KafkaOwned<rd_kafka_error_t> owned(error);
  if (!owned) return;
  if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR__FATAL) Check(doing, RD_KAFKA_RESP_ERR__FATAL);
  Throw(doing, rd_kafka_error_code(error), rd_kafka_error_string(error));
}

}  // namespace weir::net
