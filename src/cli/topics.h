#pragma once

#include <optional>

#include "cli/command.h"
#include "service/topics/sample.h"

// What the commands that look at Kafka topics share.
namespace weir::cli {

inline const Argument kKafkaAccessArgument{"--kafka",
                                           "For a topic: TLS and SASL as under `kafka:`, such as '{tls: "
                                           "true, sasl: {username: me, password: \"${PASSWORD}\"}}'"};
inline const Argument kTopicRegistryArgument{"--registry", "For a topic: the URL of its schema registry"};

// The topic, if PATH is a kafka:// address. --kafka and --registry, or else those keys of the file that -c
// names if `from_config`, say how to reach it; the registry goes into `read`.
std::optional<service::TopicAddress> TopicArgument(const Invocation& invocation, bool from_config,
                                                   record::ReadOptions& read);

// Prints what sources::RewindReport gives.
void PrintRewinds(const Json& report);

}  // namespace weir::cli
