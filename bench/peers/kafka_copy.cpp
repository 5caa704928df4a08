// Plain librdkafka, beside which Weir's Kafka path is timed.
//   kafka_copy fill BROKERS TOPIC PARTITIONS < LINES   makes the topic, with each line as a keyed message
//   kafka_copy make BROKERS TOPIC PARTITIONS           makes the topic
//   kafka_copy drop BROKERS TOPIC PARTITIONS           deletes it
//   kafka_copy copy BROKERS TOPIC PARTITIONS TO        copies each message to the same partition of TO
//   kafka_copy sum  BROKERS TOPIC PARTITIONS           prints the count and a digest of keys, values and
//   order
#include <librdkafka/rdkafka.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int kTimeoutMs = 120000;

void Require(bool fine, std::string_view problem) {
  if (fine) return;
  std::cerr << "kafka_copy: " << problem << "\n";
  std::_Exit(1);
}

void Require(rd_kafka_resp_err_t code) {
  Require(code == RD_KAFKA_RESP_ERR_NO_ERROR, rd_kafka_err2str(code));
}

rd_kafka_t* Open(rd_kafka_type_t type, const std::map<std::string, std::string>& properties) {
  std::string problem(512, '\0');
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [name, value] : properties) {
    const auto result = rd_kafka_conf_set(conf, name.c_str(), value.c_str(), problem.data(), problem.size());
    Require(result == RD_KAFKA_CONF_OK, problem);
  }
  if (type == RD_KAFKA_PRODUCER) {
    rd_kafka_conf_set_dr_msg_cb(
        conf, [](rd_kafka_t*, const rd_kafka_message_t* sent, void*) { Require(sent->err); });
  }
  rd_kafka_t* client = rd_kafka_new(type, conf, problem.data(), problem.size());
  Require(client != nullptr, problem);
  return client;
}

class Producer {
 public:
  Producer(const std::string& brokers, const std::string& topic)
      : client_(Open(RD_KAFKA_PRODUCER, {{"bootstrap.servers", brokers},
                                         {"enable.idempotence", "true"},
                                         {"delivery.report.only.error", "true"}})),
        topic_(rd_kafka_topic_new(client_, topic.c_str(), nullptr)) {}

  void Send(int32_t partition, std::string_view key, std::string_view value) {
    while (rd_kafka_produce(topic_, partition, RD_KAFKA_MSG_F_COPY, const_cast<char*>(value.data()),
                            value.size(), key.data(), key.size(), nullptr) != 0) {
      Require(rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL,
              rd_kafka_err2str(rd_kafka_last_error()));
      rd_kafka_poll(client_, 1);
    }
  }
  void Finish() { Require(rd_kafka_flush(client_, kTimeoutMs)); }

 private:
  rd_kafka_t* client_;
  rd_kafka_topic_t* topic_;
};

void Administer(const std::string& brokers, const std::function<void(rd_kafka_t*, rd_kafka_queue_t*)>& ask) {
  rd_kafka_t* client = Open(RD_KAFKA_PRODUCER, {{"bootstrap.servers", brokers}});
  rd_kafka_queue_t* queue = rd_kafka_queue_new(client);
  ask(client, queue);
  rd_kafka_event_t* answer = rd_kafka_queue_poll(queue, kTimeoutMs);
  Require(answer != nullptr, "the broker gave no answer");
  Require(rd_kafka_event_error(answer));
}

using Visitor = std::function<void(int32_t partition, std::string_view key, std::string_view value)>;

void ReadToEnd(const std::string& brokers, const std::string& name, int partitions, const Visitor& visit) {
  // This version stops fetching for a second whenever its queue is full, so the queue takes the whole topic.
  rd_kafka_t* client = Open(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers},
                                                {"enable.partition.eof", "true"},
                                                {"check.crcs", "true"},
                                                {"fetch.wait.max.ms", "10"},
                                                {"queued.min.messages", "10000000"},
                                                {"queued.max.messages.kbytes", "2097151"}});
  rd_kafka_topic_t* topic = rd_kafka_topic_new(client, name.c_str(), nullptr);
  rd_kafka_queue_t* queue = rd_kafka_queue_new(client);
  for (int partition = 0; partition < partitions; ++partition)
    Require(rd_kafka_consume_start_queue(topic, partition, 0, queue) == 0, "cannot start to read");
  for (int ended = 0; ended < partitions;) {
    rd_kafka_message_t* message = rd_kafka_consume_queue(queue, kTimeoutMs);
    Require(message != nullptr, "no message came");
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      ++ended;
    } else {
      Require(message->err);
      visit(message->partition, {static_cast<const char*>(message->key), message->key_len},
            {static_cast<const char*>(message->payload), message->len});
    }
    rd_kafka_message_destroy(message);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  Require(words.size() >= 4, "see the top of kafka_copy.cpp for its usage");
  const std::string& mode = words[0];
  const std::string& brokers = words[1];
  const std::string& topic = words[2];
  const int partitions = std::stoi(words[3]);

  if (mode == "make" || mode == "fill") {
    rd_kafka_NewTopic_t* wanted = rd_kafka_NewTopic_new(topic.c_str(), partitions, 1, nullptr, 0);
    Administer(brokers,
               [&](auto client, auto queue) { rd_kafka_CreateTopics(client, &wanted, 1, nullptr, queue); });
  }
  if (mode == "drop") {
    rd_kafka_DeleteTopic_t* unwanted = rd_kafka_DeleteTopic_new(topic.c_str());
    Administer(brokers,
               [&](auto client, auto queue) { rd_kafka_DeleteTopics(client, &unwanted, 1, nullptr, queue); });
  } else if (mode == "fill") {
    std::ios::sync_with_stdio(false);
    Producer producer(brokers, topic);
    int64_t count = 0;
    for (std::string line; std::getline(std::cin, line); ++count)
      producer.Send(static_cast<int32_t>(count % partitions), std::to_string(count), line);
    producer.Finish();
  } else if (mode == "copy") {
    Producer producer(brokers, words.at(4));
    ReadToEnd(brokers, topic, partitions, [&](auto... message) { producer.Send(message...); });
    producer.Finish();
  } else if (mode == "sum") {
    std::vector<uint64_t> digests(partitions);
    int64_t count = 0;
    ReadToEnd(
        brokers, topic, partitions, [&](int32_t partition, std::string_view key, std::string_view value) {
          for (const std::string_view text : {key, value})
            digests[partition] = digests[partition] * 1099511628211U + std::hash<std::string_view>()(text);
          ++count;
        });
    std::cout << count;
    for (const uint64_t digest : digests) std::cout << " " << digest;
    std::cout << std::endl;
  }
  std::_Exit(0);  // Closing the clients is no part of the work.
}
