// Where one field decides a record's shape, a field is missed by the records of its own types, and by no
// others.

#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

using Group = EventTypes::Group;

bool IsAlwaysPresent(const EventTypes::Counts& known) {
  return known.records >= kValuesForRule && known.present == known.records;
}

std::string TypeInWords(const FeedCase& c, const Group& group) {
  const FieldPath& by = *c.memory.knowledge.event_types.by;
  const profile::FieldProfile* field = c.now.Find(by);
  const profile::Value* value = field != nullptr ? field->FindValue(group.hash) : nullptr;
  return fmt::format("{} {}", by.str(), AsQuoted(value != nullptr ? value->text : ""));
}

// A new field that has a value in just those records of a type that lack an old one's.
const FieldPath* FindHeir(const FeedCase& c, const Group& group, const FieldPath& old) {
  const std::vector<RowTable::Presence>& before = c.rows->PresenceOf(old);
  for (const auto& [path, field] : c.now.fields) {
    if (c.memory.fields.contains(path) || path.repeats() || field.scalars() == 0) continue;
    const std::vector<RowTable::Presence>& now = c.rows->PresenceOf(path);
    const auto stands_in = [&](size_t row) {
      return (before[row] == RowTable::kFilled) != (now[row] == RowTable::kFilled);
    };
    if (std::ranges::all_of(group.rows, stands_in) && Unlikeness(c.memory.fields.at(old), field) < kHalf)
      return &path;
  }
  return nullptr;
}

void DetectRenamesWithinTypes(const FeedCase& c, std::vector<Finding>& found) {
  const EventTypes& types = c.memory.knowledge.event_types;
  const auto is_new = [&](const auto& entry) { return !c.memory.fields.contains(entry.first); };
  if (c.rows == nullptr || !types.by || std::ranges::none_of(c.now.fields, is_new)) return;
  for (const Group& group : types.GroupRows(*c.rows)) {
    for (const auto& [path, counts] : types.fields) {
      const EventTypes::Counts known = types.Known(path, group);
      if (known.records < kValuesForHabit || known.filled != known.records ||
          !c.memory.fields.contains(path) || HasFindingOn(found, path) ||
          group.Count(c.rows->PresenceOf(path)).filled == group.rows.size())
        continue;
      const FieldPath* heir = FindHeir(c, group, path);
      if (heir != nullptr &&
          std::ranges::none_of(found, [&](const Finding& one) { return one.to->Overlaps(*heir); }))
        found.push_back(
            RenamedField(path, *heir, c.now, 1 - Unlikeness(c.memory.fields.at(path), *c.now.Find(*heir))));
    }
  }
}

MaybeFinding MissedByType(const FeedCase& c, const FieldCase& field, const Group& group) {
  const EventTypes::Counts known = c.memory.knowledge.event_types.Known(field.path, group);
  if (!IsAlwaysPresent(known)) return std::nullopt;
  const std::vector<RowTable::Presence>& presence = c.rows->PresenceOf(field.path);
  const EventTypes::Counts now = group.Count(presence);
  const uint64_t line =
      now.filled == now.records
          ? 0
          : c.rows
                ->row(*std::ranges::find_if(group.rows,
                                            [&](size_t row) { return presence[row] != RowTable::kFilled; }))
                .line;
  const bool firm = known.records >= kValuesForFirmRule;
  if (now.present < now.records) {
    Finding finding = field.Found(Kind::kShapeChanged, BreakingIf(firm), line,
                                  Ratio(now.records - now.present, c.rows->size()));
    finding.subject = "absent";
    finding.detail.change = ShapeChange::kAbsent;
    finding.detail.expected_rate = Ratio(field.all.missing(), field.all.slots);
    return Worded(std::move(finding),
                  fmt::format("{} is absent in records with {}, which always had it", field.name(),
                              TypeInWords(c, group)),
                  "always present there", "absent");
  }
  const Rate empty = RateOf(now.records - now.filled, now.records);
  if (known.filled != known.records || empty.hits < kValuesForShare || empty.share() < kHalf)
    return std::nullopt;
  Finding finding = field.Found(now.filled == 0 ? Kind::kWentEmpty : Kind::kNullRateChanged,
                                BreakingIf(firm && now.filled == 0), line, Ratio(empty.hits, c.rows->size()));
  finding.subject = kWithinType;
  finding.detail.expected_rate = Ratio(field.all.missing(), field.all.slots);
  return Worded(std::move(finding),
                fmt::format("{} is without a value in {} of the records with {}, which always had one",
                            field.name(), AsPercent(empty.share()), TypeInWords(c, group)),
                "a value in each of them", AsPercent(empty.share()) + " empty");
}

// Whether every record without the field is of a new type, or of one that has never had it.
bool IsMissedByNone(const FeedCase& c, const FieldPath& path, const std::vector<Group>& groups) {
  const EventTypes& types = c.memory.knowledge.event_types;
  const auto lacks = [&](const Group& group) {
    return group.Count(c.rows->PresenceOf(path)).filled < group.rows.size();
  };
  const auto misses = [&](const Group& group) {
    return lacks(group) && (group.hash == 0 || types.Known(path, group).filled != 0);
  };
  // Types that were all given new names are not new.
  const bool some_known =
      std::ranges::any_of(groups, [](const Group& group) { return group.type.has_value(); });
  return types.fields.contains(path) && (some_known || c.context.extent == Extent::kPiece) &&
         std::ranges::any_of(groups, lacks) && std::ranges::none_of(groups, misses);
}

void JudgeWithinTypes(const FeedCase& c, std::vector<Finding>& found) {
  const EventTypes& types = c.memory.knowledge.event_types;
  if (c.rows == nullptr || !types.by || (!types.declared && !types.DifferInShape())) return;
  const std::vector<Group> groups = types.GroupRows(*c.rows);
  const bool header = !c.now.layout.typed();
  std::erase_if(found, [&](const Finding& one) {
    return IsAboutPresence(one) && one.field != types.by && !(header && one.kind == Kind::kFieldRemoved) &&
           IsMissedByNone(c, *one.field, groups);
  });
  for (const FieldCase& field : c.fields) {
    for (size_t i = 0; field.all.missing() != 0 && i < groups.size(); ++i) {
      MaybeFinding finding = MissedByType(c, field, groups[i]);
      if (!finding || HasFindingOn(found, field.path, finding->severity)) continue;
      std::erase_if(found,
                    [&](const Finding& one) { return one.field == field.path && IsAboutPresence(one); });
      found.push_back(std::move(*finding));
    }
  }
}

const FeedDetectorRegistration kRenamesWithinTypesDetector(FeedGroup::kMoves, 20, DetectRenamesWithinTypes);
const FeedDetectorRegistration kWithinTypesDetector(FeedGroup::kFields, 30, JudgeWithinTypes);

}  // namespace
}  // namespace weir::detect
