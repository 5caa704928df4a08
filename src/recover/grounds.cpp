#include "recover/grounds.h"

#include <algorithm>

namespace weir::recover {

repair::Grounds GroundsFor(control::Tables& tables, const control::Incident& incident,
                           const detect::Baseline& baseline) {
  const std::vector<control::Batch> latest = tables.batches.Latest(incident.feed, 1);
  repair::Grounds grounds{.memory = baseline.memory(),
                          .findings = Plain(tables.findings.Of(incident)),
                          .now = latest.empty() ? incident.opened_at : latest.front().time};
  for (control::StoredFinding& added :
       tables.findings.OfKind(incident.feed, detect::Kind::kFieldAdded, incident.began)) {
    if (added.incident != incident.id) grounds.findings.push_back(std::move(added.finding));
  }
  for (const control::Incident& other : tables.incidents.Open(incident.feed)) {
    if (other.id == incident.id) continue;
    for (const detect::Finding& finding : Plain(tables.findings.Of(other))) {
      if (finding.field) grounds.unsettled.push_back(*finding.field);
    }
  }
  return grounds;
}

}  // namespace weir::recover
