#pragma once

#include "flow/engine.h"

namespace weir::flow {

// The state as front ends and alerts show it; docs/commands.md lists the keys. These only read, and
// take no lock, so a long inspection never delays them.

// The command that moves the incident on. Empty once it is resolved.
std::string NextCommand(Engine& engine, const control::Incident& incident);

// The one that offers corrected data for the batches that show the change.
std::string ResendCommand(Engine& engine, const control::Incident& incident);

Json IncidentSummary(Engine& engine, const control::Incident& incident);  // One line of a list.
Json IncidentReport(Engine& engine, const control::Incident& incident);
// [{field, products, rules, metrics}]: what used each field that the incident found gone or dark.
Json GoneFields(Engine& engine, const control::Incident& incident);
Json ProductReport(Engine& engine, const ProductOptions& product);
Json FeedReport(Engine& engine, const FeedOptions& feed);
Json BatchReport(const control::Batch& batch);
Json FindingReport(const control::StoredFinding& stored);
Json RepairReport(Engine& engine, const control::ApprovedRepair& approved);
Json StatusReport(Engine& engine);

}  // namespace weir::flow
