#include "net/kafka/admin.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <numeric>
#include <span>
#include <thread>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "net/kafka/client.h"

namespace weir::net {
namespace {

constexpr Duration kAdminPause(50);
constexpr int kAdminGraceMs = 5000;  // librdkafka answers a request itself when its time is up.

using AdminAnswer = KafkaOwned<rd_kafka_event_t>;
using AdminSend = std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

// What a broker says while a leader or coordinator is being chosen, or a transaction is ending.
bool PassesByItself(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
      return true;
    default:
      return false;
  }
}

// Repeats `attempt` while its failure is one that passes, for as long as a request may take.
void Persist(const KafkaClient& client, std::string_view doing,
             const std::function<rd_kafka_resp_err_t()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + Duration(client.timeout_ms());
  rd_kafka_resp_err_t code = attempt();
  for (; PassesByItself(code) && std::chrono::steady_clock::now() < deadline; code = attempt())
    std::this_thread::sleep_for(kAdminPause);
  client.Check(doing, code);
}

AdminAnswer AskBroker(const KafkaClient& client, std::string_view doing, rd_kafka_admin_op_t operation,
                      const AdminSend& send) {
  const std::unique_ptr<rd_kafka_AdminOptions_t, void (*)(rd_kafka_AdminOptions_t*)> options(
      rd_kafka_AdminOptions_new(client.get(), operation), rd_kafka_AdminOptions_destroy);
  std::array<char, 128> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), client.timeout_ms(), unused.data(), unused.size());
  const KafkaOwned<rd_kafka_queue_t> queue(rd_kafka_queue_new(client.get()));
  send(options.get(), queue.get());
  AdminAnswer answer(rd_kafka_queue_poll(queue.get(), client.timeout_ms() + kAdminGraceMs));
  if (!answer) client.Throw(doing, RD_KAFKA_RESP_ERR__TIMED_OUT);
  return answer;
}

// Adds the offsets in an answer about one group to `positions`, and returns its first failure.
rd_kafka_resp_err_t ReadGroupOffsets(const rd_kafka_group_result_t* result, const std::string& topic,
                                     KafkaPositions& positions) {
  if (const rd_kafka_error_t* error = rd_kafka_group_result_error(result)) return rd_kafka_error_code(error);
  const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(result);
  if (list == nullptr) return RD_KAFKA_RESP_ERR_NO_ERROR;
  for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, static_cast<size_t>(list->cnt))) {
    if (entry.topic != topic) continue;
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) return entry.err;
    if (entry.offset < 0) continue;
    KafkaPosition& position = positions[entry.partition] = {.offset = entry.offset};
    if (entry.metadata != nullptr)
      position.metadata.assign(static_cast<const char*>(entry.metadata), entry.metadata_size);
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

std::vector<int32_t> NumbersBelow(int32_t count) {
  std::vector<int32_t> numbers(static_cast<size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bool HasPartitionOf(const rd_kafka_MemberDescription_t* member, const std::string& topic) {
  const rd_kafka_topic_partition_list_t* list =
      rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member));
  return list != nullptr && std::any_of(list->elems, list->elems + list->cnt,
                                        [&](const auto& entry) { return entry.topic == topic; });
}

}  // namespace

struct KafkaAdmin::State {
  explicit State(const KafkaConnection& to)
      : connection(to),
        client(to, RD_KAFKA_CONSUMER,
               {{"allow.auto.create.topics", "false"}, {"isolation.level", "read_committed"}}) {}

  // Which end a broker names depends on the isolation level of the client that asks.
  const KafkaClient& Uncommitted() {
    const std::scoped_lock lock(mutex);
    if (!uncommitted) {
      uncommitted.emplace(connection, RD_KAFKA_CONSUMER,
                          std::map<std::string, std::string>{{"allow.auto.create.topics", "false"},
                                                             {"isolation.level", "read_uncommitted"}});
    }
    return *uncommitted;
  }

  // Repeats a request to a group's coordinator. librdkafka 2.0 takes for granted that whoever asks has a
  // group, which this client never joins, and it remembers a coordinator that has moved.
  void AskCoordinator(std::string_view doing,
                      const std::function<rd_kafka_resp_err_t(const KafkaClient&)>& attempt) {
    Persist(client, doing, [&] {
      std::unique_lock lock(mutex);
      if (!for_groups) {
        for_groups = std::make_shared<KafkaClient>(
            connection, RD_KAFKA_CONSUMER,
            std::map<std::string, std::string>{{"group.id", connection.prefix + ".admin"},
                                               {"enable.auto.commit", "false"}});
      }
      const std::shared_ptr<KafkaClient> asking = for_groups;
      lock.unlock();
      const rd_kafka_resp_err_t code = attempt(*asking);
      if (code == RD_KAFKA_RESP_ERR_NOT_COORDINATOR || code == RD_KAFKA_RESP_ERR__TIMED_OUT) {
        lock.lock();
        for_groups.reset();
        lock.unlock();
      }
      if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) asking->Throw(doing, code);
      return code;
    });
  }

  static int32_t Partitions(const KafkaClient& asking, const std::string& topic) {
    int32_t count = 0;
    Persist(asking, "look up the topic " + topic, [&] {
      const rd_kafka_metadata_t* metadata = nullptr;
      rd_kafka_resp_err_t code =
          rd_kafka_metadata(asking.get(), 0, asking.Topic(topic).get(), &metadata, asking.timeout_ms());
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
      code = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) count = metadata->topics->partition_cnt;
      rd_kafka_metadata_destroy(metadata);
      return code;
    });
    return count;
  }

  // `when` is a time in milliseconds, or one of the two ends. Negative if nothing is that late.
  static int64_t Offset(const KafkaClient& asking, const std::string& topic, int32_t partition,
                        int64_t when) {
    int64_t offset = 0;
    Persist(asking, fmt::format("look up offsets in partition {} of {}", partition, topic), [&] {
      const auto list = PartitionList(topic, {{partition, {.offset = when}}});
      rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(asking.get(), list.get(), asking.timeout_ms());
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = list->elems->err;
      offset = list->elems->offset;
      const bool unknown = code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
                           code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
                           code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
      // The client may remember the topic from before it was made or grew.
      if (unknown && partition < Partitions(asking, topic)) return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      return code;
    });
    return offset;
  }

  // Nothing if this user may not know.
  std::optional<KafkaPositions> Positions(const std::string& group, const std::string& topic,
                                          const std::vector<int32_t>& partitions, bool stable) {
    KafkaPositions all;
    for (const int32_t partition : partitions) all[partition] = {};
    std::optional<KafkaPositions> positions;
    const std::string doing = "read the offsets of the group " + group;
    AskCoordinator(doing, [&](const KafkaClient& asking) {
      const AdminAnswer answer = AskBroker(
          asking, doing, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, [&](auto* options, auto* queue) {
            asking.Check(doing, rd_kafka_AdminOptions_set_require_stable_offsets(options, stable ? 1 : 0));
            auto* request =
                rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), PartitionList(topic, all).get());
            rd_kafka_ListConsumerGroupOffsets(asking.get(), &request, 1, options, queue);
            rd_kafka_ListConsumerGroupOffsets_destroy(request);
          });
      rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        size_t count = 0;
        const auto* const* results = rd_kafka_ListConsumerGroupOffsets_result_groups(answer.get(), &count);
        code =
            count == 1 ? ReadGroupOffsets(*results, topic, positions.emplace()) : RD_KAFKA_RESP_ERR__BAD_MSG;
      }
      if (code != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) return code;
      positions.reset();
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    });
    return positions;
  }

  std::vector<KafkaGroup> AllGroups() const {
    constexpr std::string_view kDoing = "list the consumer groups";
    std::vector<KafkaGroup> groups;
    Persist(client, kDoing, [&] {
      const AdminAnswer answer = AskBroker(
          client, kDoing, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS,
          [&](auto* options, auto* queue) { rd_kafka_ListConsumerGroups(client.get(), options, queue); });
      if (const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get())) return code;
      size_t count = 0;
      // Each broker knows only some groups, so one that fails leaves the list short.
      const auto* const* errors = rd_kafka_ListConsumerGroups_result_errors(answer.get(), &count);
      if (count > 0) return rd_kafka_error_code(*errors);
      const auto* const* listed = rd_kafka_ListConsumerGroups_result_valid(answer.get(), &count);
      for (const rd_kafka_ConsumerGroupListing_t* group : std::span(listed, count)) {
        groups.push_back(
            {.name = rd_kafka_ConsumerGroupListing_group_id(group),
             .state = rd_kafka_consumer_group_state_name(rd_kafka_ConsumerGroupListing_state(group))});
      }
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    });
    return groups;
  }

  void CountMembers(KafkaGroup& group, const std::string& topic) {
    const std::string doing = "describe the group " + group.name;
    AskCoordinator(doing, [&](const KafkaClient& asking) {
      const AdminAnswer answer =
          AskBroker(asking, doing, RD_KAFKA_ADMIN_OP_DESCRIBECONSUMERGROUPS, [&](auto* options, auto* queue) {
            const char* name = group.name.c_str();
            rd_kafka_DescribeConsumerGroups(asking.get(), &name, 1, options, queue);
          });
      if (const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get())) return code;
      size_t count = 0;
      const auto* const* described = rd_kafka_DescribeConsumerGroups_result_groups(answer.get(), &count);
      if (count != 1) return RD_KAFKA_RESP_ERR__BAD_MSG;
      if (const rd_kafka_error_t* error = rd_kafka_ConsumerGroupDescription_error(*described)) {
        // This request cannot see the members of a group that uses Kafka 4's protocol.
        const rd_kafka_resp_err_t code = rd_kafka_error_code(error);
        return code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
      }
      const size_t members = rd_kafka_ConsumerGroupDescription_member_count(*described);
      group.members = static_cast<int>(members);
      for (size_t i = 0; i < members; ++i)
        group.assigned |= HasPartitionOf(rd_kafka_ConsumerGroupDescription_member(*described, i), topic);
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    });
  }

  const KafkaConnection connection;
  const KafkaClient client;
  std::mutex mutex;  // For making the two below.
  std::optional<KafkaClient> uncommitted;
  std::shared_ptr<KafkaClient> for_groups;
};

KafkaAdmin::KafkaAdmin(const KafkaConnection& connection) : state_(std::make_unique<State>(connection)) {}
KafkaAdmin::~KafkaAdmin() = default;

int32_t KafkaAdmin::Partitions(const std::string& topic) { return State::Partitions(state_->client, topic); }

KafkaExtent KafkaAdmin::Extent(const std::string& topic, int32_t partition) {
  return {.low = State::Offset(state_->client, topic, partition, RD_KAFKA_OFFSET_BEGINNING),
          .stable = State::Offset(state_->client, topic, partition, RD_KAFKA_OFFSET_END)};
}

int64_t KafkaAdmin::HighWatermark(const std::string& topic, int32_t partition) {
  return State::Offset(state_->Uncommitted(), topic, partition, RD_KAFKA_OFFSET_END);
}

std::optional<int64_t> KafkaAdmin::OffsetAt(const std::string& topic, int32_t partition, Time time) {
  const int64_t offset =
      State::Offset(state_->client, topic, partition, std::max<int64_t>(ToMillis(time), 0));
  return offset < 0 ? std::nullopt : std::optional(offset);
}

std::map<std::string, std::string> KafkaAdmin::TopicSettings(const std::string& topic) {
  const KafkaClient& client = state_->client;
  const std::string doing = "read the settings of the topic " + topic;
  const AdminAnswer answer =
      AskBroker(client, doing, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, [&](auto* options, auto* queue) {
        rd_kafka_ConfigResource_t* request =
            rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str());
        rd_kafka_DescribeConfigs(client.get(), &request, 1, options, queue);
        rd_kafka_ConfigResource_destroy(request);
      });
  client.Check(doing, rd_kafka_event_error(answer.get()));
  size_t count = 0;
  const auto* const* resources = rd_kafka_DescribeConfigs_result_resources(answer.get(), &count);
  client.Check(doing, count == 1 ? rd_kafka_ConfigResource_error(*resources) : RD_KAFKA_RESP_ERR__BAD_MSG);
  const auto* const* entries = rd_kafka_ConfigResource_configs(*resources, &count);
  std::map<std::string, std::string> settings;
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

void KafkaAdmin::CreateTopic(const std::string& topic, int32_t partitions,
                             const std::map<std::string, std::string>& settings) {
  const KafkaClient& client = state_->client;
  const std::string doing = "create the topic " + topic;
  const AdminAnswer answer =
      AskBroker(client, doing, RD_KAFKA_ADMIN_OP_CREATETOPICS, [&](auto* options, auto* queue) {
        std::array<char, 256> problem{};
        rd_kafka_NewTopic_t* request =
            rd_kafka_NewTopic_new(topic.c_str(), partitions, -1, problem.data(), problem.size());
        if (request == nullptr) client.Throw(doing, RD_KAFKA_RESP_ERR__INVALID_ARG, problem.data());
        for (const auto& [name, value] : settings)
          rd_kafka_NewTopic_set_config(request, name.c_str(), value.c_str());
        rd_kafka_AdminOptions_set_operation_timeout(options, client.timeout_ms(), problem.data(),
                                                    problem.size());
        rd_kafka_CreateTopics(client.get(), &request, 1, options, queue);
        rd_kafka_NewTopic_destroy(request);
      });
  client.Check(doing, rd_kafka_event_error(answer.get()));
  size_t count = 0;
  const auto* const* results = rd_kafka_CreateTopics_result_topics(answer.get(), &count);
  if (count != 1) client.Throw(doing, RD_KAFKA_RESP_ERR__BAD_MSG);
  const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(*results);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    const char* reason = rd_kafka_topic_result_error_string(*results);
    client.Throw(doing, code, reason == nullptr ? "" : reason);
  }
  Persist(client, doing, [&] {  // Brokers hear of it a moment after the controller.
    try {
      Partitions(topic);
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
      return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
  });
}

KafkaGroups KafkaAdmin::GroupsOf(const std::string& topic) {
  const std::vector<int32_t> partitions = NumbersBelow(Partitions(topic));
  KafkaGroups groups;
  std::vector<std::string> closed;
  for (KafkaGroup& group : state_->AllGroups()) {
    std::optional<KafkaPositions> positions =
        state_->Positions(group.name, topic, partitions, /*stable=*/false);
    if (!positions) {
      closed.push_back(group.name);
      continue;
    }
    group.positions = std::move(*positions);
    if (group.state != "Empty") state_->CountMembers(group, topic);
    if (group.assigned || !group.positions.empty()) groups.found.push_back(std::move(group));
  }
  std::ranges::sort(groups.found, {}, &KafkaGroup::name);
  std::ranges::sort(closed);
  if (!closed.empty()) {
    groups.gap = fmt::format("this user may not describe {}. Grant it Describe on all groups",
                             Shorten(ListInWords(closed), 200));
  } else if (!state_->Positions("any-group-" + ToHex(RandomBytes(8)), topic, {0}, /*stable=*/false)) {
    // A broker may leave such groups out of its list without a word.
    groups.gap = "this user may describe only some groups. Grant it Describe on all groups";
  }
  return groups;
}

KafkaPositions KafkaAdmin::Committed(const std::string& group, const std::string& topic,
                                     const std::vector<int32_t>& partitions) {
  std::optional<KafkaPositions> positions = state_->Positions(group, topic, partitions, /*stable=*/true);
  if (!positions)
    state_->client.Throw("read the offsets of the group " + group,
                         RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED);
  return std::move(*positions);
}

}  // namespace weir::net
