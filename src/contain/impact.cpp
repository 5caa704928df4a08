#include "contain/impact.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "view/input_doubt.h"
#include "view/new_names.h"

namespace weir::contain {
namespace {

using lineage::Verdict;

detect::Severity SeverityFor(const config::ProductOptions& product, const std::string& feed,
                             const detect::Finding& finding) {
  const bool stops_at_additions =
      product.added_fields == config::ProductOptions::AddedFields::kHold && product.TakesEveryField(feed);
  if (finding.kind == detect::Kind::kFieldAdded && stops_at_additions) return detect::Severity::kBreaking;
  if (!finding.detail.breaks_loaders || !product.sink || !product.sink->as_they_came)
    return product.severity.For(finding);
  detect::Finding raised = finding;
  raised.severity = detect::Severity::kBreaking;
  return product.severity.For(raised);
}

}  // namespace

lineage::Impact ImpactOn(const lineage::Lineage& lineage, const config::ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding, std::optional<Time> found) {
  lineage::Impact worst{Verdict::kUnaffected, ""};
  if (finding.ended || SeverityFor(product, feed, finding) != detect::Severity::kBreaking) return worst;
  const std::vector<std::string>& only = finding.detail.products;
  if (finding.kind == detect::Kind::kFieldRemoved && !only.empty() &&
      std::ranges::count(only, product.name) == 0)
    return worst;
  const std::vector<FieldPath> fields = finding.Fields();
  if (finding.detail.breaks_loaders && finding.severity != detect::Severity::kBreaking)
    return {Verdict::kAffected, "it gets the files in the layout that they come in"};
  if (fields.empty()) return {Verdict::kAffected, "the change concerns the whole batch"};
  for (const FieldPath& field : fields) {
    lineage::Impact impact = found ? lineage.AssessAsOf(*found, product.name, feed, field)
                                   : lineage.Assess(product.name, feed, field);
    // No empty column makes up for rows that come twice.
    if (impact.passes && finding.kind == detect::Kind::kDuplicates)
      impact = {Verdict::kAffected, "it would pass on records that repeat"};
    if (impact.gravity() > worst.gravity()) worst = std::move(impact);
  }
  return worst;
}

lineage::Impact ImpactOn(const view::Deps& deps, const config::ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding, std::optional<Time> found) {
  lineage::Impact direct = ImpactOn(deps.lineage, product, feed, finding, found);
  if (direct.verdict == Verdict::kAffected || finding.ended || !finding.field) return direct;
  // A warning holds only those who raise its severity.
  if (finding.severity != detect::Severity::kBreaking && !product.setting["severity"]) return direct;
  if (direct.verdict == Verdict::kUnaffected && finding.detail.products.empty() &&
      SeverityFor(product, feed, finding) == detect::Severity::kBreaking) {
    if (auto doubt = view::DoubtAboutInputs(deps, product, feed, finding.to))
      direct = {Verdict::kUnknown, std::move(*doubt)};
  }
  const std::optional<detect::Finding> renamed = view::UnderNewNames(deps, product, feed, finding);
  if (!renamed) return direct;
  lineage::Impact impact = ImpactOn(deps.lineage, product, feed, *renamed, found);
  if (impact.gravity() == 0 || impact.gravity() < direct.gravity()) return direct;
  impact.reason += fmt::format(", which is the new name of {}", finding.field->str());
  return impact;
}

Triage TriageOf(const view::Deps& deps, const std::string& feed, std::optional<Time> found) {
  return {deps.options, feed,
          [&deps, feed, found](const config::ProductOptions& product, const detect::Finding& finding) {
            return ImpactOn(deps, product, feed, finding, found);
          }};
}

}  // namespace weir::contain
