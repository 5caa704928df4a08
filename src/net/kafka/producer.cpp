#include "net/kafka/producer.h"

#include <utility>

#include "base/error.h"
#include "net/kafka/client.h"

namespace weir::net {
namespace {

constexpr int kFullQueueWaitMillis = 2;

std::map<std::string, std::string> ProducerDefaults(const KafkaConnection& connection,
                                                    const std::string& id) {
  const int64_t timeout = connection.timeout.count();
  return {{"transactional.id", id},
          {"transaction.timeout.ms", std::to_string(4 * timeout)},
          {"enable.idempotence", "true"},
          {"acks", "all"},
          {"partitioner", "murmur2_random"},
          {"compression.type", "lz4"},
          {"delivery.report.only.error", "true"},
          {"message.max.bytes", "1000000000"},  // The topic's own limit decides.
          {"queue.buffering.max.kbytes", "16384"},
          {"message.timeout.ms", std::to_string(2 * timeout)},
          {"retry.backoff.ms", "20"},  // A transaction's start waits this long for the last one's end.
          {"topic.metadata.propagation.max.ms", "3000"}};
}

// librdkafka tells null from empty by the pointer.
void* KafkaBytes(const std::optional<std::string_view>& text) {
  if (!text) return nullptr;
  return const_cast<char*>(text->empty() ? "" : text->data());  // NOLINT: it is only copied.
}

}  // namespace

struct KafkaProducer::State {
  State(const KafkaConnection& connection, const std::string& id)
      : client(
            connection, RD_KAFKA_PRODUCER, ProducerDefaults(connection, id),
            [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, OnFailure); }, this) {}

  static void OnFailure(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* opaque) {
    auto& state = KafkaClient::Owner<State>(opaque);
    if (state.failure != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    state.failure = message->err;
    state.failed_topic = rd_kafka_topic_name(message->rkt);
  }

  void CheckDeliveries() const { client.Check("write to " + failed_topic, failure); }

  void Begin() {
    if (open) return;
    client.Check("start a transaction", rd_kafka_begin_transaction(client.get()));
    open = true;
  }

  bool open = false;
  rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string failed_topic;
  KafkaClient client;
  std::map<std::string, KafkaOwned<rd_kafka_topic_t>> topics;
};

KafkaProducer::KafkaProducer(const KafkaConnection& connection, const std::string& transactional_id)
    : state_(std::make_unique<State>(connection, transactional_id)) {
  const KafkaClient& client = state_->client;
  // With no broker known yet, librdkafka looks for the coordinator only after a pause of its own.
  const rd_kafka_metadata_t* brokers = nullptr;
  client.Check("start transactions",
               rd_kafka_metadata(client.get(), 0, nullptr, &brokers, client.timeout_ms()));
  rd_kafka_metadata_destroy(brokers);
  client.Check("start transactions as " + transactional_id,
               rd_kafka_init_transactions(client.get(), client.timeout_ms()));
}

KafkaProducer::~KafkaProducer() {
  rd_kafka_purge(state_->client.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(state_->client.get(), 0);
}

void KafkaProducer::Send(const std::string& topic, const KafkaMessage& message) {
  State& state = *state_;
  state.Begin();
  KafkaOwned<rd_kafka_topic_t>& handle = state.topics[topic];
  if (!handle) handle = state.client.Topic(topic);

  rd_kafka_headers_t* headers =
      message.headers.empty() ? nullptr : rd_kafka_headers_new(message.headers.size());
  for (const KafkaHeader& header : message.headers) {
    rd_kafka_header_add(headers, static_cast<const char*>(KafkaBytes(header.name)), std::ssize(header.name),
                        KafkaBytes(header.value), std::ssize(header.value.value_or("")));
  }
  rd_kafka_resp_err_t result = RD_KAFKA_RESP_ERR_NO_ERROR;
  while (true) {
    result = rd_kafka_producev(
        state.client.get(), RD_KAFKA_VTYPE_RKT, handle.get(), RD_KAFKA_VTYPE_PARTITION, message.partition,
        RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_TIMESTAMP,
        std::max<int64_t>(message.timestamp, 0), RD_KAFKA_VTYPE_KEY, KafkaBytes(message.key),
        message.key.value_or("").size(), RD_KAFKA_VTYPE_VALUE, KafkaBytes(message.value),
        message.value.value_or("").size(), RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_END);
    if (result == RD_KAFKA_RESP_ERR_NO_ERROR) return;  // The message has taken the headers over.
    // The queue empties, since what cannot be sent times out. If it is empty, this one will never fit.
    if (result != RD_KAFKA_RESP_ERR__QUEUE_FULL) break;
    if (rd_kafka_outq_len(state.client.get()) == 0 && message.value.value_or("").size() > (16 << 20)) {
      result = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
      break;
    }
    rd_kafka_poll(state.client.get(), kFullQueueWaitMillis);
    if (state.failure != RD_KAFKA_RESP_ERR_NO_ERROR) break;
  }
  if (headers != nullptr) rd_kafka_headers_destroy(headers);
  rd_kafka_poll(state.client.get(), 0);
  state.CheckDeliveries();
  state.client.Check("write to " + topic, result);
}

void KafkaProducer::SendPositions(const std::string& group, const std::string& topic,
                                  const KafkaPositions& positions) {
  const KafkaClient& client = state_->client;
  state_->Begin();
  rd_kafka_consumer_group_metadata_t* member = rd_kafka_consumer_group_metadata_new(group.c_str());
  rd_kafka_error_t* error = rd_kafka_send_offsets_to_transaction(
      client.get(), PartitionList(topic, positions).get(), member, client.timeout_ms());
  rd_kafka_consumer_group_metadata_destroy(member);
  KafkaOwned<rd_kafka_error_t> owned(error);
  // The transaction fails a moment before the message that caused it is reported.
  if (owned && rd_kafka_error_code(owned.get()) == RD_KAFKA_RESP_ERR__STATE) Flush();
  rd_kafka_poll(client.get(), 0);
  state_->CheckDeliveries();  // It says more than that the transaction has failed.
  client.Check("commit the offsets of " + group, owned.release());
}

void KafkaProducer::Flush() {
  State& state = *state_;
  const KafkaClient& client = state.client;
  // Without a report for each message nothing would wake a long flush, so it is done in short ones.
  const auto limit = std::chrono::steady_clock::now() + Duration(3 * client.timeout_ms());
  while (rd_kafka_flush(client.get(), 1) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    state.CheckDeliveries();
    if (std::chrono::steady_clock::now() > limit) client.Throw("write", RD_KAFKA_RESP_ERR__TIMED_OUT);
  }
  if (rd_kafka_fatal_error(client.get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR)
    client.Check("write", RD_KAFKA_RESP_ERR__FATAL);
  state.CheckDeliveries();
}

void KafkaProducer::Commit() {
  Flush();
  const KafkaClient& client = state_->client;
  if (std::exchange(state_->open, false))
    client.Check("commit a transaction", rd_kafka_commit_transaction(client.get(), client.timeout_ms()));
}

void KafkaProducer::Abort() {
  const KafkaClient& client = state_->client;
  if (!std::exchange(state_->open, false)) return;
  // The abort starts with a long flush, which nothing would wake either.
  const auto limit = std::chrono::steady_clock::now() + Duration(client.timeout_ms());
  while (rd_kafka_flush(client.get(), 1) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    if (std::chrono::steady_clock::now() > limit)
      client.Throw("abort a transaction", RD_KAFKA_RESP_ERR__TIMED_OUT);
  }
  client.Check("abort a transaction", rd_kafka_abort_transaction(client.get(), client.timeout_ms()));
  state_->failure = RD_KAFKA_RESP_ERR_NO_ERROR;  // What was still queued is reported as purged.
}

}  // namespace weir::net
