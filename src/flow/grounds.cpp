#include "flow/grounds.h"

#include <algorithm>

namespace weir::flow {

repair::Grounds GroundsFor(Engine& engine, const control::Incident& incident,
                           const detect::Baseline& baseline) {
  control::Ledger& ledger = engine.ledger;
  const std::vector<control::Batch> latest = ledger.batches.Latest(incident.feed, 1);
  repair::Grounds grounds{.memory = baseline.memory(),
                          .findings = Plain(ledger.findings.Of(incident)),
                          .now = latest.empty() ? incident.opened_at : latest.front().time};
  for (control::StoredFinding& added :
       ledger.findings.OfKind(incident.feed, detect::Kind::kFieldAdded, incident.began)) {
    if (added.incident != incident.id) grounds.findings.push_back(std::move(added.finding));
  }
  for (const control::Incident& other : ledger.incidents.Open(incident.feed)) {
    if (other.id == incident.id) continue;
    for (const detect::Finding& finding : Plain(ledger.findings.Of(other))) {
      if (finding.field) grounds.unsettled.push_back(*finding.field);
    }
  }
  return grounds;
}

std::vector<detect::Finding> RepairedFindings(Engine& engine, const control::ApprovedRepair& approved) {
  control::Incident incident = engine.ledger.incidents.Get(approved.incident);
  for (; incident.episode > 0; --incident.episode) {
    std::vector<detect::Finding> findings = Plain(engine.ledger.findings.Of(incident));
    const auto began_there = [&](const detect::Finding& finding) {
      return finding.sequence == approved.from;
    };
    if (std::any_of(findings.begin(), findings.end(), began_there)) return findings;
  }
  return {};
}

}  // namespace weir::flow
