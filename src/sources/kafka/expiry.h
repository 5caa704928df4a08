#pragma once

#include "contain/deps.h"
#include "net/kafka/admin.h"

namespace weir::sources {

// Compares what held and lagging products still need from a topic that is the log with what its broker
// keeps, and raises or ends the findings about that. Returns their messages as they would be now.
// Throws Error if the broker cannot be reached.
std::vector<std::string> CheckExpiry(const contain::Deps& deps, net::KafkaAdmin& admin,
                                     const config::FeedOptions& feed, Time now);

}  // namespace weir::sources
