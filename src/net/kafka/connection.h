#pragma once

#include <map>
#include <string>

#include "base/setting.h"
#include "time/time.h"

namespace weir::net {

// How to reach one Kafka cluster. The properties may hold secrets.
struct KafkaConnection {
  std::string brokers;                            // HOST:PORT,HOST:PORT
  std::map<std::string, std::string> properties;  // librdkafka's.
  std::string prefix = "weir";                    // Of Weir's own consumer groups and transactional ids.
  Duration timeout = std::chrono::seconds(15);    // For one request.

  bool operator==(const KafkaConnection&) const = default;
};

// brokers, tls, sasl, prefix, timeout, properties
std::vector<std::string> KafkaConnectionKeys();
// Reads those keys from `place` if it is a map that names brokers, and else from the file's `kafka:`.
// No complaint quotes a secret.
KafkaConnection ParseKafkaConnection(const Setting& place);
// The same keys from `from`, which may be absent, for brokers that are named elsewhere.
KafkaConnection ParseKafkaAccess(const Setting& from, std::string brokers);
std::string ParseTopicName(const Setting& topic);

}  // namespace weir::net
