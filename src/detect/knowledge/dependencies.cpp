#include "detect/knowledge/dependencies.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "profile/serializer.h"

namespace weir::detect {
namespace {

Rate AgreementWithin(const Dependency& dependency, const RowTable& rows) {
  const std::vector<uint32_t>& values = rows.Read(dependency.field).hashes;
  uint64_t agreeing = 0;
  uint64_t compared = 0;
  const auto compare = [&](size_t a, size_t b) {
    // Copies of a whole row agree on everything.
    const bool counts = values[a] != 0 && values[b] != 0 && rows.row(a).hash != rows.row(b).hash;
    compared += counts ? 1 : 0;
    agreeing += counts && values[a] == values[b] ? 1 : 0;
  };
  if (dependency.by) {
    // One large group, such as a swarm in one place, is one event.
    std::vector<uint8_t> depths(values.size());
    for (const auto& [a, b] : rows.Read(*dependency.by).links) {
      depths[b] = std::min<uint8_t>(depths[a] + 1, kFewValues + 1);
      if (depths[b] <= kFewValues) compare(a, b);
    }
  } else {
    for (size_t i = 1; i < values.size(); ++i) compare(i - 1, i);
  }
  return RateOf(agreeing, compared);
}

// Sets `rewritten` if many of the old values are no longer in the column at all.
Rate AgreementAcross(const FieldPath& key, const FieldPath& field, const RowTable& rows,
                     const FieldHistories& fields, bool& rewritten) {
  if (!fields.contains(key) || !fields.contains(field) || fields.at(key).rows.empty()) return {};
  const std::vector<uint32_t>& keys = rows.Read(key).hashes;
  const std::vector<uint32_t>& values = rows.Read(field).hashes;
  std::unordered_map<uint64_t, uint32_t> key_of_record;
  std::unordered_map<uint32_t, uint32_t> old_value;
  for (const RowValue& one : fields.at(key).rows) key_of_record[one.record()] = one.hash;
  for (const RowValue& one : fields.at(field).rows) {
    if (const auto at = key_of_record.find(one.record()); at != key_of_record.end())
      old_value[at->second] = one.hash;
  }
  std::optional<std::unordered_set<uint32_t>> column;
  Rate agreeing;
  double gone = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto old = old_value.find(keys[i]);
    if (old == old_value.end() || values[i] == 0) continue;
    if (old->second != values[i] && !column) column.emplace(values.begin(), values.end());
    gone += old->second != values[i] && !column->contains(old->second) ? 1 : 0;
    agreeing = {agreeing.hits + (old->second == values[i] ? 1 : 0), agreeing.total + 1};
  }
  rewritten = Ratio(gone, agreeing.total - agreeing.hits) > 1 - kMost;
  return agreeing;
}

void FindDependencies(std::vector<Dependency>& known, const Lesson& lesson, const FieldPath* key) {
  const std::vector<const FieldPath*> paths = lesson.Studied([](const auto&...) { return true; });
  std::vector<Dependency> found;
  const auto consider = [&](Dependency one) {
    const std::optional<Dependency::Showing> now = one.Measure(lesson.rows, lesson.fields);
    if (!now || now->strength < kWeakDependency) return;
    const auto same = [&](const Dependency& old) {
      return old.field == one.field && old.by == one.by && old.across == one.across;
    };
    one.strength = static_cast<float>(now->strength);
    if (std::ranges::none_of(known, same)) found.push_back(std::move(one));
  };
  for (const FieldPath* field : paths) {
    consider({.field = *field});
    if (key != nullptr && *key != *field) consider({.by = *key, .field = *field, .across = true});
    for (const FieldPath* by : paths) {
      if (by != field && lesson.rows.Read(*by).links.size() >= kValuesForShape)
        consider({.by = *by, .field = *field});
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Dependency::strength);
  found.resize(std::min(found.size(), kMostDependencies - std::min(known.size(), kMostDependencies)));
  std::ranges::move(found, std::back_inserter(known));
}

}  // namespace

std::optional<Dependency::Showing> Dependency::Measure(const RowTable& rows,
                                                       const FieldHistories& fields) const {
  // Where most rows agree anyway, agreement says nothing.
  const double chance = rows.Read(field).chance;
  if (chance > kMost) return std::nullopt;
  bool rewritten = false;
  const Rate agreeing =
      across && by ? AgreementAcross(*by, field, rows, fields, rewritten) : AgreementWithin(*this, rows);
  if (agreeing.total < kValuesForShare) return std::nullopt;
  return Showing{agreeing, (agreeing.share() - chance) / (1 - chance), rewritten};
}

void LearnDependencies(std::vector<Dependency>& known, const Lesson& lesson, const FieldPath* key) {
  for (Dependency& one : known) {
    if (lesson.in_doubt(one.field) || (one.by && lesson.in_doubt(*one.by))) continue;
    // A weak one is no rule, and can wait for the next study.
    if (one.strength < kFirmDependency && !lesson.study) continue;
    const std::optional<Dependency::Showing> now = one.Measure(lesson.rows, lesson.fields);
    if (!now) continue;
    // One or two rows that disagree are much of a small batch.
    const double luck = now->strength < 1 ? 1 / now->agreeing.total : 0;
    one.strength =
        static_cast<float>(std::min({one.strength + kDependencyRecovery, now->strength + luck, 1.0}));
    ++one.batches;
  }
  std::erase_if(known, [](const Dependency& one) { return one.strength < kWeakDependency; });
  if (lesson.study) FindDependencies(known, lesson, key);
}

void Dependency::Transfer(profile::Serializer& serializer) {
  serializer(1, by);
  serializer(2, field);
  serializer.Sparse(3, across);
  serializer(4, strength);
  serializer(5, batches);
}

}  // namespace weir::detect
