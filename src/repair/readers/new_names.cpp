#include "repair/readers/new_names.h"

#include <algorithm>

#include "repair/steps/step.h"

namespace weir::repair {
namespace {

// No feed has this field, so only a reader of everything under `holder` uses it.
bool TakesAllUnder(const Reader& reader, const FieldPath& holder) {
  return reader(holder.Key("any field at all")) >= Use::kYes;
}

// Whether the name is one that readers had before the change, and the step part of restoring it.
bool IsOldName(const Link& link, const NewName& taken) {
  const auto is_it = [&](const FieldPath& field) {
    return field.Overlaps(taken.name) && !(taken.moved_to && field.Overlaps(*taken.moved_to));
  };
  if (!taken.arrived && std::ranges::any_of(link.change.fields, is_it)) return true;
  const std::vector<Step>& steps = link.repair.steps();
  for (size_t i = taken.step + 1; i < steps.size(); ++i) {
    if (std::ranges::any_of(TargetsOf(steps[i]), is_it)) return true;
  }
  return false;
}

std::vector<FieldPath> FilledFrom(const Link& link, const FieldPath& name) {
  std::vector<FieldPath> filled;
  for (const Step& step : link.repair.steps()) {
    const auto carries_it = [&](const FieldPath& read) {
      return read.Overlaps(name) || OverlapsAny(filled, read);
    };
    if (step.is_program()) filled.insert(filled.end(), link.change.fields.begin(), link.change.fields.end());
    if (std::ranges::none_of(step.reads, carries_it)) continue;
    for (const FieldPath& target : TargetsOf(step)) {
      if (target != name && std::ranges::count(filled, target) == 0) filled.push_back(target);
    }
  }
  return filled;
}

bool IsOnlyMoved(const std::vector<Step>& steps, const NewName& taken) {
  if (!taken.moved_to || taken.IsNested()) return false;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool writes = steps[i].is_program() || OverlapsAny(steps[i].writes, taken.name) ||
                        OverlapsAny(steps[i].writes, *taken.moved_to);
    if (writes && i != taken.step) return false;
  }
  return true;
}

// The part of the new name that corresponds to `field`.
FieldPath PartFor(const NewName& taken, const FieldPath& field) {
  FieldPath part = taken.name;
  if (!taken.moved_to || !taken.moved_to->Covers(field)) return part;
  for (const FieldPath::Step& step : expr::Steps(field.steps()).subspan(taken.moved_to->steps().size())) {
    using Kind = FieldPath::Step::Kind;
    part = step.kind == Kind::kKey     ? part.Key(step.key)
           : step.kind == Kind::kItems ? part.Items()
                                       : part.Values();
  }
  return part;
}

}  // namespace

bool NewName::IsTakenBy(const Reader& reader) const {
  const Use use = reader(name);
  if (use < Use::kYes) return false;
  if (moved_to && moved_to->Overlaps(name))
    return moved_to->Covers(name) && !TakesAllUnder(reader, *moved_to);
  if (use == Use::kByName) return true;
  FieldPath holder = name.Parent();
  while (moved_to && !holder.Covers(*moved_to)) holder = holder.Parent();
  return !TakesAllUnder(reader, holder);
}

std::vector<NewName> NewNamesOf(const Link& link) {
  const std::vector<Step>& steps = link.repair.steps();
  std::vector<NewName> names;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.kind == "move") names.push_back({step.writes[0], i, step.writes[1]});
    if (step.kind == "drop") names.push_back({step.writes[0], i});
    if (!step.is_program()) continue;
    for (const FieldPath& field : link.change.arrived) names.push_back({field, i});
  }
  for (NewName& taken : names) {
    taken.arrived = std::ranges::any_of(link.change.arrived,
                                        [&](const FieldPath& field) { return field.Covers(taken.name); });
    taken.stands_for = FilledFrom(link, taken.name);
    taken.same_values = IsOnlyMoved(steps, taken);
  }
  std::erase_if(names, [&](const NewName& taken) { return IsOldName(link, taken); });
  return names;
}

std::vector<FieldPath> NamesFor(const FieldPath& field, const std::vector<Link>& links,
                                const Reader& reader) {
  std::vector<FieldPath> names;
  for (const Link& link : links) {
    for (const NewName& taken : NewNamesOf(link)) {
      const bool in_force = link.covers || taken.IsPlainRename();
      if (in_force && OverlapsAny(taken.stands_for, field) && taken.IsTakenBy(reader))
        names.push_back(PartFor(taken, field));
    }
  }
  return names;
}

std::vector<FieldPath> TargetsOf(const Step& step) {
  if (step.kind == "drop") return {};
  return step.kind == "move" ? std::vector{step.writes[1]} : step.writes;
}

bool Involves(const Step& step, const FieldPath& field) {
  return step.is_program() || OverlapsAny(step.reads, field) || OverlapsAny(step.writes, field) ||
         (step.when && OverlapsAny(step.when->fields(), field));
}

}  // namespace weir::repair
