#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {

namespace {

// Fields that are new, leaving out those that renames explain.
void DetectAdditions(const FeedCase& c, std::vector<Finding>& found) {
  const FieldHistories& known = c.memory.fields;
  const profile::Profile& now = c.now;
  std::vector<Finding> added;
  std::multimap<std::string, const FieldPath*> by_folded_name;
  for (const auto& [path, field] : now.fields) {
    if (known.contains(path) || path.steps().back().kind != FieldPath::Step::Kind::kKey) continue;
    const auto explains = [&](const Finding& one) {
      return (one.to && one.to->Overlaps(path)) || (one.subject == "nesting" && one.field->Covers(path));
    };
    const auto covers = [&](const Finding& one) { return one.field->Covers(path); };
    if (std::any_of(found.begin(), found.end(), explains) ||
        (path.steps().size() > 1 && std::any_of(added.begin(), added.end(), covers)))
      continue;

    if (by_folded_name.empty()) {
      for (const auto& one : known) by_folded_name.emplace(ToLower(one.first.str()), &one.first);
      for (const auto& one : now.fields) by_folded_name.emplace(ToLower(one.first.str()), &one.first);
    }
    const std::string_view type =
        !field.typed && field.numbers() * 2 > field.scalars() ? "number" : TypeName(field.MainClass());
    Finding finding =
        Worded({.kind = Kind::kFieldAdded,
                .severity = Severity::kInfo,
                .field = path,
                .line = field.typed ? field.FirstLine() : 0},
               fmt::format("{} is new{}", path.str(), InPart(field.present(), field.slots, "record")),
               "absent", std::string(type));
    const auto [first, last] = by_folded_name.equal_range(ToLower(path.str()));
    const auto other = std::find_if(first, last, [&](const auto& one) { return *one.second != path; });
    if (other != last) {
      finding.severity = Severity::kWarning;
      finding.message +=
          fmt::format(", and differs from {} only in letter case; many databases take the two for one column",
                      other->second->str());
      finding.detail.collides_with = *other->second;
    }
    added.push_back(std::move(finding));
  }
  std::ranges::move(added, std::back_inserter(found));
}

const FeedDetectorRegistration kAdditionsDetector(FeedGroup::kFields, 90, DetectAdditions);

}  // namespace
}  // namespace weir::detect
