#include "detect/watches/watch_support.h"

#include <algorithm>

namespace weir::detect {

bool AnyOverlap(const std::vector<FieldPath>& some, const std::vector<FieldPath>& others) {
  return std::find_first_of(some.begin(), some.end(), others.begin(), others.end(),
                            [](const FieldPath& a, const FieldPath& b) { return a.Overlaps(b); }) !=
         some.end();
}

bool IsDarkness(const Finding& finding) {
  const Kind kind = finding.kind;
  return finding.field && (kind == Kind::kFieldRemoved || kind == Kind::kFieldRenamed ||
                           kind == Kind::kWentEmpty || kind == Kind::kStale);
}

bool AnyBreaks(const std::vector<Finding>& findings, const std::vector<FieldPath>& fields) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::kBreaking && AnyOverlap(finding.Fields(), fields);
  });
}

Json SaveTallies(const std::vector<expr::Tally>& tallies) {
  Json saved = Json::Array();
  for (const expr::Tally& tally : tallies) saved.Push(tally.Save());
  return saved;
}

std::vector<expr::Tally> LoadTallies(const Json& saved) {
  std::vector<expr::Tally> tallies;
  tallies.reserve(saved.items().size());
  for (const Json& item : saved.items()) tallies.push_back(expr::Tally::Load(item));
  return tallies;
}

}  // namespace weir::detect
