#pragma once

#include "view/deps.h"

namespace weir::report {

// One self-contained HTML page, for the vendor or a post-mortem. If `masked`, it has no more of the feed's
// values than an alert has. It never has those of a sensitive field.
std::string IncidentPage(const view::Deps& deps, const control::Incident& incident, bool masked, Time now);

}  // namespace weir::report
