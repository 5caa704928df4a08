#pragma once

#include <string>
#include <vector>

#include "control/events.h"
#include "incident/command.h"
#include "incident/holds.h"
#include "incident/situation.h"

namespace weir::incident {

struct Decision {
  control::Incident incident;
  std::vector<detect::Finding> findings;  // That begin a new episode.
  HoldChanges holds;
  std::vector<control::Event> events;
  std::vector<std::string> released;  // The products whose gates a person has opened with it.
};

// The whole life of an incident. It reads and writes nothing, and throws Error(kRefused) if the command is
// not allowed in this situation. `actor` is empty for Weir itself.
Decision Decide(const Situation& situation, const Command& command, const std::string& actor, Time now);

// Whether Decide may need each reader's ProductImpact. That is of the findings which the command begins an
// episode with, or if NewFindings is null, of the incident's own.
bool PlacesHolds(const control::Incident& incident, const Command& command);
const std::vector<detect::Finding>* NewFindings(const control::Incident& incident, const Command& command);

// One sentence for a set of findings.
std::string Summarize(const std::vector<detect::Finding>& findings);

[[noreturn]] void RefuseApproval(const control::Incident& incident, const std::string& why);

}  // namespace weir::incident
