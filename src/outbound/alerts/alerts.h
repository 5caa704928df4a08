#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "outbound/alerts/notifier.h"
#include "view/deps.h"

namespace weir::outbound {

// Each reads the control state, and none changes it. `url` is the console's public address, or empty.

Alert IncidentAlert(const view::Deps& deps, const control::Incident& incident, const std::string& url);

// One message for the `warning` events of one batch.
Alert WarningAlert(const view::Deps& deps, const std::vector<control::Event>& warnings,
                   const std::string& url);
// For the end of a snooze that hid something, and for a week in observe mode. It goes on as a warning does.
std::optional<Alert> NoticeAlert(const view::Deps& deps, const control::Event& event, const std::string& url);
// What has become of the warnings that `told` announced.
Alert WarningFollowUp(control::Tables& tables, Message told, Time now);
// Says that the warning or trouble which `told` announced is over.
Alert EndOf(Message told, Time now);

// What stops data though no feed has changed: sinks that have failed this often in a row, and feeds that
// cannot be inspected. Their threads are keys, the same whenever the same thing is wrong.
std::vector<Alert> TroubleAlerts(const view::Deps& deps, int64_t sink_failures);

Message DigestMessage(const view::Deps& deps, const Destination& destination, Time from, Time to,
                      const std::string& url);

// The feed's owner, and those of `products`: as configured, and as the catalog has them.
std::vector<std::string> OwnersOf(const config::Options& config, const lineage::Lineage& lineage,
                                  const std::string& feed, const std::vector<std::string>& products);
std::vector<std::string> ReadersOf(const config::Options& options, const std::string& feed);

// Without their `detail`, which may hold sample values.
Json FindingsForAlert(const std::vector<detect::Finding>& findings);

// The events since the incident last opened.
std::vector<control::Event> EventsOfEpisode(control::Tables& tables, IncidentId incident);

}  // namespace weir::outbound
