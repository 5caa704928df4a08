#pragma once

#include "service/workspace.h"

// What other operations show of the topics that Weir watches.
namespace weir::service {

// For `status`, from the last look: one report for each Kafka feed, whose `notes` are what needs a person.
Json WatchedTopics(Workspace& workspace);

// For an incident, from the last look. Null unless it is unresolved and its feed's groups are watched.
Json GroupsInIncident(Workspace& workspace, const control::Incident& incident);

// [{name, group, owner, certain, reason}]: those who read the feed's topic and whose fields nobody knows.
// If the groups cannot all be listed, one entry stands for the rest.
Json UndeclaredReaders(Workspace& workspace, const std::string& feed);

}  // namespace weir::service
