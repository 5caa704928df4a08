#include "detect/knowledge/event_types.h"

#include <algorithm>

#include "detect/roles.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr size_t kMostTypedFields = 500;

bool IsNamedAsType(const FieldPath& path) {
  const std::vector<std::string> words = WordsOf(path.steps().back().key);
  const auto is = [&](std::initializer_list<std::string> name) { return std::ranges::equal(words, name); };
  return is({"event"}) || is({"event", "type"}) || is({"event", "name"}) || is({"type"}) || is({"kind"}) ||
         is({"record", "type"}) || is({"message", "type"});
}

// How many fields each type either always has or never has, with both sides well seen.
size_t FieldsDecided(const Lesson& lesson, const std::vector<EventTypes::Group>& groups,
                     const std::vector<const FieldPath*>& optional) {
  return std::ranges::count_if(optional, [&](const FieldPath* path) {
    std::array<uint64_t, 2> sides{};
    for (const EventTypes::Group& group : groups) {
      const EventTypes::Counts counts = group.Count(lesson.rows.PresenceOf(*path));
      if (counts.filled != 0 && counts.filled != counts.records) return false;
      sides[counts.filled != 0 ? 1 : 0] += counts.records - 1;
    }
    return std::min(sides[0], sides[1]) >= kValuesForShare;
  });
}

std::optional<FieldPath> FindTypeField(const Lesson& lesson) {
  std::vector<const FieldPath*> optional;
  for (const auto& [path, field] : lesson.rows.batch().fields) {
    if (!path.repeats() && field.filled() != 0 && field.filled() < lesson.rows.batch().records &&
        optional.size() < kMostTypedFields)
      optional.push_back(&path);
  }
  std::optional<FieldPath> best;
  std::tuple<size_t, bool, double> best_fit;
  for (const FieldPath* path : lesson.Studied([&](const FieldPath&, const FieldHistory& history) {
         return !optional.empty() && history.all.count(profile::kText) == history.all.slots &&
                history.all.Distinct() <= kMostEventTypes;
       })) {
    const std::vector<EventTypes::Group> groups = EventTypes{.by = *path}.GroupRows(lesson.rows);
    // One field may go with a category by chance, as a date of death does with a status.
    const size_t decided = FieldsDecided(lesson, groups, optional) + (IsNamedAsType(*path) ? 1 : 0);
    const std::tuple fit(decided, IsNamedAsType(*path), -static_cast<double>(groups.size()));
    if (decided > 1 && fit > best_fit) std::tie(best, best_fit) = std::pair(*path, fit);
  }
  return best;
}

// The pieces of a slow stream are too small to study.
std::optional<FieldPath> FindByName(const Lesson& lesson) {
  for (const auto& [path, history] : lesson.fields) {
    if (path.steps().size() == 1 && history.all.count(profile::kText) == history.all.slots &&
        IsNamedAsType(path))
      return path;
  }
  return std::nullopt;
}

}  // namespace

EventTypes::Counts EventTypes::Group::Count(const std::vector<RowTable::Presence>& presence) const {
  Counts counts{.records = rows.size()};
  for (const size_t row : rows) {
    counts.present += presence[row] != RowTable::kAbsent ? 1 : 0;
    counts.filled += presence[row] == RowTable::kFilled ? 1 : 0;
  }
  return counts;
}

std::vector<EventTypes::Group> EventTypes::GroupRows(const RowTable& rows) const {
  std::vector<Group> groups;
  if (!by) return groups;
  std::map<uint32_t, size_t> places;
  const std::vector<uint32_t>& hashes = rows.Read(*by).hashes;
  for (size_t row = 0; row < hashes.size(); ++row) {
    const auto [place, added] = places.try_emplace(hashes[row], groups.size());
    if (added) {
      const auto known = std::ranges::find(types, hashes[row]);
      groups.push_back(
          {known == types.end() ? std::nullopt : std::optional<size_t>(known - types.begin()), hashes[row]});
    }
    groups[place->second].rows.push_back(row);
  }
  return groups;
}

EventTypes::Counts EventTypes::Known(const FieldPath& path, const Group& group) const {
  const auto at = fields.find(path);
  return at != fields.end() && group.type && *group.type < at->second.size() ? at->second[*group.type]
                                                                             : Counts();
}

bool EventTypes::DifferInShape() const {
  return std::ranges::any_of(fields, [](const auto& entry) {
    const auto has = [&](bool filled) {
      return std::ranges::any_of(entry.second, [&](const Counts& one) {
        return one.records >= kValuesForShare && one.filled == (filled ? one.records : 0);
      });
    };
    return has(true) && has(false);
  });
}

void EventTypes::Learn(const Lesson& lesson, bool repeated) {
  if (!declared && lesson.study && !DifferInShape()) {
    const std::optional<FieldPath> found = FindTypeField(lesson);
    if (found && found != by) *this = {.by = found};
  }
  if (!by && lesson.rows.size() < kValuesForRule) by = FindByName(lesson);
  if (!by || lesson.in_doubt(*by)) return;
  std::vector<Group> groups = GroupRows(lesson.rows);
  for (Group& group : groups) {
    if (group.type || group.hash == 0 || types.size() == kMostEventTypes) continue;
    group.type = types.size();
    types.push_back(group.hash);
  }
  for (const auto& [path, history] : lesson.fields) {
    if (path.repeats() || lesson.in_doubt(path) ||
        (fields.size() >= kMostTypedFields && !fields.contains(path)))
      continue;
    std::vector<Counts>& known = fields[path];
    known.resize(types.size());
    for (const Group& group : groups) {
      if (!group.type) continue;
      const Counts now = group.Count(lesson.rows.PresenceOf(path));
      Counts& sum = known[*group.type];
      const bool as_ever = now.filled == now.records && sum.filled == sum.records;
      if (repeated && as_ever) {
        if (now.records > sum.records) sum = now;
      } else {
        sum = {sum.records + now.records, sum.present + now.present, sum.filled + now.filled};
      }
    }
  }
}

void EventTypes::Counts::Transfer(profile::Serializer& serializer) {
  serializer.Sparse(1, records);
  serializer.Sparse(2, present);
  serializer.Sparse(3, filled);
}

void EventTypes::Transfer(profile::Serializer& serializer) {
  serializer(1, by);
  serializer(2, declared);
  serializer(3, types);
  serializer(4, fields);
}

}  // namespace weir::detect
