#include "view/input_doubt.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "view/new_names.h"

namespace weir::view {
namespace {

bool Covers(const FieldPath& listed, const std::string& stored_name) {
  try {
    return listed.Covers(FieldPath::Parse(stored_name));
  } catch (const Error&) {
    return false;  // A very long name is stored cut short.
  }
}

// Those that came or went under a finding, which the baseline may lack.
std::vector<FieldPath> FieldsInFindings(control::Tables& tables, const std::string& feed) {
  using detect::Kind;
  std::vector<FieldPath> fields;
  for (const Kind kind : {Kind::kFieldAdded, Kind::kFieldRemoved, Kind::kFieldRenamed, Kind::kShapeChanged}) {
    for (const detect::Finding& finding : Plain(tables.findings.OfKind(feed, kind, {}))) {
      if (!finding.field || finding.detail.never_arrived) continue;
      if (kind != Kind::kShapeChanged) fields.push_back(*finding.field);
      if (finding.to) fields.push_back(*finding.to);
    }
  }
  return fields;
}

}  // namespace

std::optional<std::string> DoubtAboutInputs(const Deps& deps, const config::ProductOptions& product,
                                            const std::string& feed,
                                            const std::optional<FieldPath>& arriving) {
  for (const FieldPath& listed : product.inputs.at(feed).fields) {
    if (deps.tables.feeds.HasField(feed, listed.str()) || (arriving && arriving->Overlaps(listed))) continue;
    const std::vector<std::string> names = deps.tables.feeds.FieldNames(feed);
    const auto is_it = [&](const std::string& name) { return Covers(listed, name); };
    if (names.empty() || std::ranges::any_of(names, is_it) ||
        OverlapsAny(FieldsInFindings(deps.tables, feed), listed) ||
        OverlapsAny(NamesGivenAt(deps.tables, deps.views, feed, control::kEndOfLog), listed))
      continue;
    const std::string nearest = Nearest(listed.str(), names);
    return fmt::format("it lists {}, which no record of {} has had, so nobody knows what it reads{}",
                       listed.str(), feed, nearest.empty() ? "" : "; the nearest field is " + nearest);
  }
  return {};
}

}  // namespace weir::view
