#include "net/kafka/connection.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "net/endpoint.h"
#include "net/kafka/client.h"

namespace weir::net {
namespace {

// What "once, in order, never skipped" rests on, with librdkafka's other spellings, and what would load
// or run a program.
constexpr auto kFixedKafkaProperties = std::to_array<std::string_view>(
    {"acks", "request.required.acks", "auto.commit.enable", "auto.offset.reset", "bootstrap.servers",
     "metadata.broker.list", "delivery.report.only.error", "enable.auto.commit", "enable.auto.offset.store",
     "enable.idempotence", "enable.partition.eof", "group.id", "isolation.level",
     "partition.assignment.strategy", "plugin.library.paths", "transactional.id"});

bool IsKafkaName(std::string_view name) {
  return !name.empty() && name.size() <= 249 && name != "." && name != ".." &&
         std::all_of(name.begin(), name.end(), [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
         });
}

bool ParseKafkaTls(const Setting& tls, KafkaConnection& connection) {
  if (!tls.is_map()) return tls && tls.AsBool();
  tls.AllowKeys({"ca_file", "certificate_file", "key_file", "key_password"});
  if (tls["ca_file"]) connection.properties["ssl.ca.location"] = tls["ca_file"].AsPath();
  if (tls["certificate_file"] || tls["key_file"]) {
    connection.properties["ssl.certificate.location"] = tls.Require("certificate_file").AsPath();
    connection.properties["ssl.key.location"] = tls.Require("key_file").AsPath();
  }
  if (tls["key_password"]) connection.properties["ssl.key.password"] = tls["key_password"].AsString();
  return true;
}

bool ParseKafkaSasl(const Setting& sasl, KafkaConnection& connection) {
  if (!sasl) return false;
  sasl.AllowKeys({"mechanism", "username", "password"});
  connection.properties["sasl.mechanism"] =
      sasl["mechanism"] ? sasl["mechanism"].AsChoice({"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}) : "PLAIN";
  connection.properties["sasl.username"] = sasl.Require("username").AsString();
  connection.properties["sasl.password"] = sasl.Require("password").AsString();
  return true;
}

void ParseKafkaProperty(const Setting& property, KafkaConnection& connection) {
  std::string_view name = property.key();
  if (name.starts_with("topic.") && !name.starts_with("topic.metadata") && name != "topic.blacklist")
    name.remove_prefix(std::string_view("topic.").size());
  if (std::find(kFixedKafkaProperties.begin(), kFixedKafkaProperties.end(), name) !=
      kFixedKafkaProperties.end())
    property.Refuse("Weir sets this itself; remove it");
  const std::string value = property.AsString();
  const KafkaOwned<rd_kafka_conf_t> trial(rd_kafka_conf_new());
  std::array<char, 256> problem{};  // It may quote the value.
  switch (
      rd_kafka_conf_set(trial.get(), property.key().c_str(), value.c_str(), problem.data(), problem.size())) {
    case RD_KAFKA_CONF_UNKNOWN:
      property.Refuse(std::string("librdkafka ") + rd_kafka_version_str() + " has no such property");
    case RD_KAFKA_CONF_INVALID:
      property.Refuse("librdkafka does not take this value");
    case RD_KAFKA_CONF_OK:
      connection.properties[property.key()] = value;
  }
}

}  // namespace

std::vector<std::string> KafkaConnectionKeys() {
  return {"brokers", "tls", "sasl", "prefix", "timeout", "properties"};
}

KafkaConnection ParseKafkaAccess(const Setting& from, std::string brokers) {
  KafkaConnection connection{.brokers = std::move(brokers)};
  const bool tls = ParseKafkaTls(from["tls"], connection);
  if (ParseKafkaSasl(from["sasl"], connection)) {
    connection.properties["security.protocol"] = tls ? "sasl_ssl" : "sasl_plaintext";
  } else if (tls) {
    connection.properties["security.protocol"] = "ssl";
  }
  if (from["timeout"]) connection.timeout = ParseInterval(from["timeout"]);
  for (const Setting& property : from["properties"].Entries()) ParseKafkaProperty(property, connection);
  return connection;
}

KafkaConnection ParseKafkaConnection(const Setting& place) {
  const bool own = place.is_map() && place.Has("brokers");
  const Setting from = own ? place : place.Root()["kafka"];
  if (!from) place.Refuse("say where Kafka is: add `kafka: {brokers: HOST:9092}` at the top of the file");
  if (!own) from.AllowKeys(KafkaConnectionKeys());
  for (const std::string& key : KafkaConnectionKeys()) {
    if (!own && place.is_map() && place.Has(key) && place.line() != from.line())
      place[key].Refuse(
          "this counts only beside `brokers`. Add that here, or move this under the top `kafka:`");
  }

  std::string brokers;
  for (const std::string& broker : from.Require("brokers").AsStrings()) {
    if (Trim(broker).empty() || broker.find_first_of("/@") != std::string::npos)
      from["brokers"].Refuse(
          "write HOST:PORT, or a list of them; TLS and passwords go under `tls:` and `sasl:`");
    brokers += (brokers.empty() ? "" : ",") + broker;
  }
  if (brokers.empty()) from["brokers"].Refuse("name at least one broker, as HOST:PORT");
  KafkaConnection connection = ParseKafkaAccess(from, std::move(brokers));
  // One installation has one prefix, also on a second cluster.
  if (const Setting prefix = from["prefix"] ? from["prefix"] : place.Root()["kafka"]["prefix"]) {
    connection.prefix = prefix.AsString();
    if (!IsKafkaName(connection.prefix)) prefix.Refuse("use only letters, digits, `.`, `_` and `-`");
  }
  return connection;
}

std::string ParseTopicName(const Setting& topic) {
  std::string name = topic.AsString();
  if (!IsKafkaName(name)) topic.Refuse("a topic's name has up to 249 letters, digits, `.`, `_` and `-`");
  return name;
}

}  // namespace weir::net
