#pragma once

#include "view/deps.h"

namespace weir::report {

// Incidents as front ends and alerts show them; docs/commands.md lists the keys. These only read, and
// take no lock, so a long inspection never delays them.

// The command that moves the incident on. Empty once it is resolved.
std::string NextCommand(control::Tables& tables, const control::Incident& incident);

// The one that offers corrected data for the batches that show the change.
std::string ResendCommand(control::Tables& tables, const control::Incident& incident);

Json IncidentSummary(const config::Options& options, control::Tables& tables,
                     const control::Incident& incident);  // One line of a list.
Json IncidentReport(const view::Deps& deps, const control::Incident& incident);
// Those that keep loading a table which held models share, with the changed fields left empty.
std::vector<std::string> WithholdingLoaders(const config::Options& options, const control::Incident& incident,
                                            const control::details::WhoIsHeld& products);
// Who approved what, and how much has been replayed. Null unless it was approved.
Json ApprovalReport(control::Tables& tables, const control::Incident& incident);
Json IncidentMetrics(const config::Options& options, control::Tables& tables,
                     const control::Incident& incident);
// [{field, products, rules, metrics}]: what used each field that the incident found gone or dark.
Json GoneFields(const view::Deps& deps, const control::Incident& incident);

}  // namespace weir::report
