#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <memory>
#include <mutex>

#include "net/kafka/admin.h"
#include "net/kafka/connection.h"

// What the consumer, the producer and the admin client share. Only this folder includes librdkafka.
namespace weir::net {

struct KafkaRelease {
  void operator()(rd_kafka_t* client) const { rd_kafka_destroy(client); }
  void operator()(rd_kafka_conf_t* conf) const { rd_kafka_conf_destroy(conf); }
  void operator()(rd_kafka_topic_t* topic) const { rd_kafka_topic_destroy(topic); }
  void operator()(rd_kafka_queue_t* queue) const { rd_kafka_queue_destroy(queue); }
  void operator()(rd_kafka_event_t* event) const { rd_kafka_event_destroy(event); }
  void operator()(rd_kafka_error_t* error) const { rd_kafka_error_destroy(error); }
  void operator()(rd_kafka_message_t* message) const { rd_kafka_message_destroy(message); }
  void operator()(rd_kafka_topic_partition_list_t* list) const {
    rd_kafka_topic_partition_list_destroy(list);
  }
};

template <typename T>
using KafkaOwned = std::unique_ptr<T, KafkaRelease>;

KafkaOwned<rd_kafka_topic_partition_list_t> PartitionList(const std::string& topic,
                                                          const KafkaPositions& positions);

class KafkaClient {
 public:
  // The connection's properties go before `defaults`. `prepare` may set callbacks, whose opaque
  // pointer is this client.
  KafkaClient(const KafkaConnection& connection, rd_kafka_type_t type,
              std::map<std::string, std::string> defaults = {},
              const std::function<void(rd_kafka_conf_t*)>& prepare = nullptr, void* owner = nullptr);

  rd_kafka_t* get() const { return handle_.get(); }
  int timeout_ms() const { return timeout_ms_; }
  KafkaOwned<rd_kafka_topic_t> Topic(const std::string& name) const;

  template <typename T>
  static T& Owner(void* opaque) {
    return *static_cast<T*>(static_cast<KafkaClient*>(opaque)->owner_);
  }

  // Each throws "cannot `doing` on Kafka at BROKERS: why. What to check": Error(kNotFound) for a missing
  // topic, Error(kBusy) for a fenced producer, Error(kRefused) for too large a message, and else
  // Error(kUnavailable).
  [[noreturn]] void Throw(std::string_view doing, rd_kafka_resp_err_t code, std::string detail = {}) const;
  void Check(std::string_view doing, rd_kafka_resp_err_t code) const;
  void Check(std::string_view doing, rd_kafka_error_t* error) const;  // Takes it over.

 private:
  static void OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* line);

  std::string brokers_;
  int timeout_ms_;
  void* owner_;
  // Requests only time out when a connection fails. The reason goes to librdkafka's log.
  mutable std::mutex mutex_;
  std::string connection_failure_;
  KafkaOwned<rd_kafka_t> handle_;  // Last, since its threads log until it is gone.
};

}  // namespace weir::net
