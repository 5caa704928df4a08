#include "repair/readers/need.h"

#include <algorithm>

#include "repair/readers/new_names.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

bool UsesByAnyName(const Reader& reader, const FieldPath& field, const std::vector<Link>& links) {
  const auto uses = [&](const FieldPath& name) { return reader(name) != Use::kNo; };
  return uses(field) || std::ranges::any_of(NamesFor(field, links, reader), uses);
}

// The fields whose users have no use for the records that the step sets aside. A record may be at fault in
// a field that the condition does not test, so only a rename that a move undoes is left out.
std::vector<FieldPath> FieldsAtFault(const Step& step, const Link& link) {
  std::vector<FieldPath> fields = link.change.fields;
  for (const NewName& taken : NewNamesOf(link)) {
    if (!step.when || !taken.moved_to || std::ranges::count(link.change.renamed, *taken.moved_to) == 0)
      continue;
    if (!Involves(step, taken.name) && !Involves(step, *taken.moved_to)) std::erase(fields, *taken.moved_to);
  }
  return fields.empty() ? link.change.fields : fields;
}

// What the repair leaves different in records, apart from new names that this reader keeps.
std::vector<FieldPath> FieldsMendedFor(const Reader& reader, const Link& link) {
  std::vector<FieldPath> fields;
  for (const Step& step : link.repair.steps()) {
    const std::vector<FieldPath> written = step.is_program() ? link.change.fields : step.writes;
    fields.insert(fields.end(), written.begin(), written.end());
  }
  for (const NewName& taken : NewNamesOf(link)) {
    if (!taken.IsTakenBy(reader)) continue;
    const FieldPath& kept = taken.IsNested() ? taken.moved_to.value_or(taken.name) : taken.name;
    std::erase_if(fields, [&](const FieldPath& field) { return kept.Covers(field); });
  }
  return fields;
}

}  // namespace

bool Withholds(const Step& step, const Change& change) {
  if (step.kind != "drop") return step.kind == "route" || step.is_program();
  return OverlapsAny(change.fields, step.writes[0]) && !OverlapsAny(change.arrived, step.writes[0]);
}

bool IsWithheldFrom(const Reader& reader, const Step& step, const Link& link,
                    const std::vector<Link>& links) {
  if (link.change.whole_batch) return true;
  const auto uses = [&](const FieldPath& field) { return UsesByAnyName(reader, field, links); };
  return std::ranges::any_of(step.kind == "drop" ? step.writes : FieldsAtFault(step, link), uses);
}

bool Needs(const Reader& reader, const std::vector<Link>& links, size_t index) {
  const Link& link = links[index];
  for (const Step& step : link.repair.steps()) {
    if (step.kind == "dedupe" || step.kind == "layout" || (step.is_program() && link.change.whole_batch))
      return true;
    if (step.sets_aside && IsWithheldFrom(reader, step, link, links)) return true;
  }
  const std::vector<Link> earlier(links.begin(), links.begin() + static_cast<std::ptrdiff_t>(index));
  const auto uses = [&](const FieldPath& field) { return UsesByAnyName(reader, field, earlier); };
  if (std::ranges::any_of(FieldsMendedFor(reader, link), uses)) return true;

  // A later repair is written for the records as this one leaves them.
  const std::vector<FieldPath> written = link.repair.Writes();
  const auto builds_on_it = [&](const Step& step) {
    return !link.repair.programs().empty() ||
           std::ranges::any_of(written, [&](const FieldPath& field) { return Involves(step, field); });
  };
  for (size_t later = index + 1; later < links.size(); ++later) {
    if (std::ranges::any_of(links[later].repair.steps(), builds_on_it) && Needs(reader, links, later))
      return true;
  }
  return false;
}

}  // namespace weir::repair
