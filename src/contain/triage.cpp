#include "contain/triage.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/sharing.h"

namespace weir::contain {

Response Triage::ResponseTo(const detect::Finding& finding) const {
  if (finding.severity == detect::Severity::kBreaking || HoldsAnyReader(finding)) return Response::kIncident;
  return finding.severity == detect::Severity::kWarning ? Response::kWarn : Response::kRecord;
}

bool Triage::HoldsAnyReader(const detect::Finding& finding) const {
  return std::ranges::any_of(options_.Readers(feed_), [&](const config::ProductOptions* product) {
    return assess_(*product, finding).holds();
  });
}

lineage::Impact Triage::ImpactOn(const config::ProductOptions& product,
                                 const detect::Finding& finding) const {
  lineage::Impact worst = assess_(product, finding);
  for (const config::ProductOptions* other : config::Sharers(options_, product)) {
    if (other == &product || worst.verdict == lineage::Verdict::kAffected) continue;
    const lineage::Impact impact = assess_(*other, finding);
    if (impact.verdict == lineage::Verdict::kUnaffected || impact.verdict == worst.verdict) continue;
    worst = {impact.verdict, fmt::format("it shares its topic with {}, which is held because {}", other->name,
                                         impact.reason)};
  }
  return worst;
}

}  // namespace weir::contain
