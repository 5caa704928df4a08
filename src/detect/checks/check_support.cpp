#include "detect/checks/check_support.h"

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

Json SavePartials(const std::vector<expr::PartialAggregate>& partials) {
  Json saved = Json::Array();
  for (const expr::PartialAggregate& partial : partials) saved.Push(partial.Save());
  return saved;
}

std::vector<expr::PartialAggregate> LoadPartials(const Json& saved) {
  std::vector<expr::PartialAggregate> partials;
  partials.reserve(saved.items().size());
  for (const Json& item : saved.items()) partials.push_back(expr::PartialAggregate::Load(item));
  return partials;
}

}  // namespace weir::detect
