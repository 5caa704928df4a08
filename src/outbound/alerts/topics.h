#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "flow/engine.h"
#include "outbound/alerts/notifier.h"

namespace weir::outbound {

// Each reads the engine's state, and none changes it. `url` is the console's public address, or empty.

Topic IncidentTopic(flow::Engine& engine, const control::Incident& incident, const std::string& url);

// One message for the `warning` events of one batch.
Topic WarningTopic(flow::Engine& engine, const std::vector<control::Event>& warnings, const std::string& url);
// What has become of the warnings that `told` announced.
Topic WarningFollowUp(flow::Engine& engine, Message told, Time now);
// Says that the warning or trouble which `told` announced is over.
Topic EndOf(Message told, Time now);

// What stops data though no feed has changed: sinks that have failed this often in a row, and feeds that
// cannot be inspected. Their threads are keys, the same whenever the same thing is wrong.
std::vector<Topic> TroubleTopics(flow::Engine& engine, int64_t sink_failures);

Message DigestMessage(flow::Engine& engine, const Destination& destination, Time from, Time to,
                      const std::string& url);

// The feed's owner, and those of `products`: as configured, and as the catalog has them.
std::vector<std::string> OwnersOf(flow::Engine& engine, const std::string& feed,
                                  const std::vector<std::string>& products);
std::vector<std::string> ReadersOf(const flow::Options& options, const std::string& feed);

// Without their `detail`, which may hold sample values.
Json FindingsForAlert(const std::vector<detect::Finding>& findings);

// Those that an incident's events name as held, or with "would_hold" as spared by observe mode.
std::vector<std::string> ProductsEverHeld(const std::vector<control::Event>& events,
                                          std::string_view list = "held");
// The events since the incident last opened.
std::vector<control::Event> EventsOfEpisode(flow::Engine& engine, IncidentId incident);

}  // namespace weir::outbound
