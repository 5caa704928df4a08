#include "net/kafka/consumer.h"

#include <deque>
#include <utility>

#include "base/error.h"
#include "net/kafka/client.h"

namespace weir::net {
namespace {

constexpr size_t kPrefetchBytes = 16 << 20;
constexpr size_t kPrefetchMessages = 50000;
constexpr Duration kMembershipLook(100);

std::optional<std::string_view> KafkaText(const void* data, size_t size) {
  if (data == nullptr) return {};
  return std::string_view(static_cast<const char*>(data), size);
}

void FillMessage(const rd_kafka_message_t& from, KafkaMessage& to) {
  to.partition = from.partition;
  to.offset = from.offset;
  to.timestamp = rd_kafka_message_timestamp(&from, nullptr);
  to.key = KafkaText(from.key, from.key_len);
  to.value = KafkaText(from.payload, from.len);
  to.headers.clear();
  rd_kafka_headers_t* headers = nullptr;
  const rd_kafka_resp_err_t result = rd_kafka_message_headers(&from, &headers);
  if (result == RD_KAFKA_RESP_ERR__NOENT) return;
  if (result != RD_KAFKA_RESP_ERR_NO_ERROR) {
    Fail(ErrorCode::kCorrupt, "the headers at offset {} of partition {} of {} cannot be read", from.offset,
         from.partition, rd_kafka_topic_name(from.rkt));
  }
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  while (rd_kafka_header_get_all(headers, to.headers.size(), &name, &value, &size) ==
         RD_KAFKA_RESP_ERR_NO_ERROR)
    to.headers.push_back({name, KafkaText(value, size)});
}

// A place in a consumer group, which only says whose partitions are whose. It fetches nothing, so no
// rebalance can move a reader's position.
class Membership {
 public:
  struct Change {
    bool assigned = false;
    std::vector<int32_t> partitions;
  };

  Membership(const KafkaConnection& connection, const std::string& topic, const std::string& group,
             Duration session)
      : client(
            connection, RD_KAFKA_CONSUMER,
            {{"group.id", group},
             {"enable.auto.commit", "false"},
             {"partition.assignment.strategy", "roundrobin"},
             {"session.timeout.ms", std::to_string(session.count())},
             // A member hears of a rebalance only with a heartbeat.
             {"heartbeat.interval.ms", std::to_string(std::min<int64_t>(session.count() / 4, 1000))},
             {"topic.metadata.refresh.interval.ms", "10000"}},
            [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_rebalance_cb(conf, OnRebalance); }, this) {
    rd_kafka_poll_set_consumer(client.get());
    client.Check("join the group " + group,
                 rd_kafka_subscribe(client.get(), PartitionList(topic, {{RD_KAFKA_PARTITION_UA, {}}}).get()));
  }

  ~Membership() { rd_kafka_consumer_close(client.get()); }

  std::deque<Change> changes;
  KafkaClient client;

 private:
  static void OnRebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event,
                          rd_kafka_topic_partition_list_t* list, void* opaque) {
    Change change{.assigned = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS};
    for (int i = 0; i < list->cnt; ++i) change.partitions.push_back(list->elems[i].partition);
    rd_kafka_assign(handle, change.assigned ? PartitionList("", {}).get() : nullptr);
    KafkaClient::Owner<Membership>(opaque).changes.push_back(std::move(change));
  }
};

}  // namespace

struct KafkaConsumer::State {
  State(const KafkaConnection& connection, const std::string& topic)
      : name(topic),
        client(
            connection, RD_KAFKA_CONSUMER,
            {{"enable.auto.commit", "false"},
             {"enable.auto.offset.store", "false"},
             {"auto.offset.reset", "error"},
             {"isolation.level", "read_committed"},
             {"check.crcs", "true"},
             {"enable.partition.eof", "true"},
             {"fetch.wait.max.ms", "100"},
             {"fetch.error.backoff.ms", "100"},
             {"fetch.max.bytes", std::to_string(kPrefetchBytes / 4)},
             {"queued.min.messages", std::to_string(kPrefetchMessages)},
             {"queued.max.messages.kbytes", std::to_string(kPrefetchBytes >> 10)},
             {"topic.metadata.refresh.interval.ms", "10000"},
             {"topic.metadata.propagation.max.ms", "3000"}},
            [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_error_cb(conf, OnError); }, this),
        topic(client.Topic(topic)),
        queue(rd_kafka_queue_new(client.get())) {}

  static void OnError(rd_kafka_t* /*handle*/, int code, const char* /*reason*/, void* opaque) {
    // One broken connection is mended without anybody's help.
    if (code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__RESOLVE ||
        code == RD_KAFKA_RESP_ERR__TIMED_OUT)
      return;
    KafkaClient::Owner<State>(opaque).failure = static_cast<rd_kafka_resp_err_t>(code);
  }

  void Stop(int32_t partition) {
    if (next.erase(partition) != 0) rd_kafka_consume_stop(topic.get(), partition);
  }

  size_t TellChanges(const Listener& listener) {
    rd_kafka_poll(client.get(), 0);
    if (failure != RD_KAFKA_RESP_ERR_NO_ERROR)
      client.Check("read " + name, std::exchange(failure, RD_KAFKA_RESP_ERR_NO_ERROR));
    if (!membership) return 0;
    const KafkaOwned<rd_kafka_message_t> trouble(rd_kafka_consumer_poll(membership->client.get(), 0));
    size_t told = 0;
    for (; !membership->changes.empty(); ++told) {
      const Membership::Change change = std::move(membership->changes.front());
      membership->changes.pop_front();
      for (const int32_t partition : change.partitions) Stop(partition);
      const auto& tell = change.assigned ? listener.assigned : listener.revoked;
      if (tell) tell(change.partitions);
    }
    if (trouble && trouble->err != RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED)
      membership->client.Check("share the partitions of " + name, trouble->err);
    return told;
  }

  void Tell(const rd_kafka_message_t& event, const Listener& listener) {
    const auto position = next.find(event.partition);
    if (position == next.end()) return;
    if (event.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (event.offset < position->second) return;  // Some versions of librdkafka fetch a stretch twice.
      position->second = event.offset + 1;
      leaders[rd_kafka_message_broker_id(&event)] = event.partition;
      taken_bytes += event.len + kPrefetchBytes / kPrefetchMessages;  // Either limit fills the queue.
      FillMessage(event, message);
      if (listener.message) listener.message(message);
    } else if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      if (event.offset < position->second) return;
      position->second = event.offset;
      if (listener.caught_up) listener.caught_up(event.partition, event.offset);
    } else if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
               event.err == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) {
      const int64_t offset = position->second;
      Stop(event.partition);
      if (listener.out_of_range) return listener.out_of_range(event.partition, offset);
      Fail(ErrorCode::kCorrupt, "partition {} of {} has no offset {}", event.partition, name, offset);
    } else {
      Restart(event.partition, position->second);  // After some errors librdkafka would go on past them.
      client.Throw(fmt::format("read partition {} of {}", event.partition, name), event.err);
    }
  }

  void Restart(int32_t partition, int64_t offset) {
    Stop(partition);
    if (rd_kafka_consume_start_queue(topic.get(), partition, offset, queue.get()) != 0)
      client.Throw(fmt::format("read partition {} of {}", partition, name), rd_kafka_last_error());
    next[partition] = offset;
  }

  // Once its queue has been full, librdkafka before 2.2 fetches again only after a second, or when
  // something else wakes the broker's thread. A small request does that.
  void KeepFetching() {
    if (taken_bytes < kPrefetchBytes / 2) return;
    taken_bytes = 0;
    int64_t low = 0;
    int64_t high = 0;
    for (const auto& [broker, partition] : std::exchange(leaders, {}))
      rd_kafka_query_watermark_offsets(client.get(), name.c_str(), partition, &low, &high, 1000);
  }

  std::string name;
  rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
  KafkaClient client;
  KafkaOwned<rd_kafka_topic_t> topic;
  KafkaOwned<rd_kafka_queue_t> queue;
  std::unique_ptr<Membership> membership;
  std::map<int32_t, int64_t> next;     // For the partitions that are being read.
  std::map<int32_t, int32_t> leaders;  // A partition for each broker that messages came from lately.
  size_t taken_bytes = 0;
  KafkaMessage message;
};

KafkaConsumer::KafkaConsumer(const KafkaConnection& connection, const std::string& topic,
                             const std::string& group, Duration session)
    : state_(std::make_unique<State>(connection, topic)) {
  if (!group.empty()) state_->membership = std::make_unique<Membership>(connection, topic, group, session);
}

KafkaConsumer::~KafkaConsumer() {
  while (!state_->next.empty()) Stop(state_->next.begin()->first);
}

void KafkaConsumer::Start(int32_t partition, int64_t offset) {
  WEIR_CHECK(offset >= 0);
  state_->Restart(partition, offset);
}

void KafkaConsumer::Stop(int32_t partition) { state_->Stop(partition); }

size_t KafkaConsumer::Poll(const Listener& listener, Duration wait, size_t most) {
  State& state = *state_;
  size_t events = 0;
  do {
    events = state.TellChanges(listener);
    state.KeepFetching();
    const Duration slice = std::min(wait, kMembershipLook);
    wait -= slice;
    for (; events < most; ++events) {
      const KafkaOwned<rd_kafka_message_t> event(
          rd_kafka_consume_queue(state.queue.get(), events == 0 ? static_cast<int>(slice.count()) : 0));
      if (!event) break;
      state.Tell(*event, listener);
    }
  } while (events == 0 && wait > Duration(0));
  return events;
}

void KafkaConsumer::Publish(const std::map<int32_t, int64_t>& offsets) {
  if (!state_->membership || offsets.empty()) return;
  KafkaPositions positions;
  for (const auto& [partition, offset] : offsets) positions[partition].offset = offset;
  rd_kafka_commit(state_->membership->client.get(), PartitionList(state_->name, positions).get(),
                  /*async=*/1);
}

}  // namespace weir::net
