#include "detect/knowledge/key.h"

#include <algorithm>

#include "detect/roles.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

bool IsRowNumber(const profile::FieldProfile& now) {
  return Rises(now) && now.decimals.high == 0 && now.lowest.number >= 0 && now.lowest.number <= kFewValues &&
         now.highest.number <= 2 * static_cast<double>(now.scalars());
}

bool RepeatsTogether(const RowTable::Column& a, const RowTable::Column& b) {
  std::vector<uint64_t> pairs;
  pairs.reserve(a.hashes.size());
  for (size_t i = 0; i < a.hashes.size(); ++i) pairs.push_back(uint64_t{a.hashes[i]} << 32 | b.hashes[i]);
  std::ranges::sort(pairs);
  return std::ranges::adjacent_find(pairs) != pairs.end();
}

std::vector<FieldPath> FindKey(const Lesson& lesson) {
  const RowTable& rows = lesson.rows;
  const std::vector<const FieldPath*> paths =
      lesson.Studied([&](const FieldPath& path, const FieldHistory& history) {
        return history.all.missing() == 0 && RoleOf(path, history) != Role::kMeasure;
      });
  // Titles and times are often unique too, by luck.
  const auto fitness = [&](const FieldPath* path) {
    const Role role = RoleOf(*path, lesson.fields.at(*path));
    const bool had_copies = std::ranges::any_of(lesson.fields.at(*path).recent,
                                                [](const FieldSummary& one) { return one.copies.hits != 0; });
    return std::tuple(rows.Read(*path).distinct == rows.size() && role != Role::kClock,
                      !IsRowNumber(*rows.batch().Find(*path)), IsNamedAsLabel(*path), !had_copies,
                      role != Role::kText, path->Parent().is_root(),
                      -static_cast<double>(lesson.fields.at(*path).all.text_bytes));
  };
  const auto single = std::ranges::max_element(paths, {}, fitness);
  if (single != paths.end() && std::get<0>(fitness(*single))) return {**single};
  std::vector<FieldPath> best;
  double fewest = kCombinationsPerKey * static_cast<double>(rows.batch().records);
  for (size_t i = 0; i < paths.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const RowTable::Column& a = rows.Read(*paths[j]);
      const RowTable::Column& b = rows.Read(*paths[i]);
      const auto combinations = static_cast<double>(a.distinct * b.distinct);
      if (combinations >= fewest || a.distinct * b.distinct < rows.size() ||
          Ratio(std::max(a.distinct, b.distinct), rows.size()) > kHalf || RepeatsTogether(a, b))
        continue;
      best = {*paths[j], *paths[i]};
      fewest = combinations;
    }
  }
  return best;
}

}  // namespace

bool Key::NamesThings(const profile::Profile& batch) const {
  const profile::FieldProfile* single = fields.size() == 1 ? batch.Find(fields[0]) : nullptr;
  return fields.size() > 1 || (single != nullptr && (declared || !IsRowNumber(*single)));
}

void Key::Learn(const Lesson& lesson) {
  const profile::KeyProfile& now = lesson.rows.batch().key;
  if (std::ranges::any_of(fields, lesson.in_doubt)) return;
  if (!fields.empty() && now.fields == fields) {
    ++batches;
    copies.Merge(now.copies);
    if (!declared && Ratio(copies.hits, copies.of) > kCopiesInKey) *this = {};
  }
  if (!lesson.study || declared || (!fields.empty() && copies.hits == 0)) return;
  // One with a stray copy stands until a better is found.
  if (std::vector<FieldPath> found = FindKey(lesson); !found.empty() && found != fields)
    *this = {.fields = std::move(found)};
}

void Key::Transfer(profile::Serializer& serializer) {
  serializer(1, fields);
  serializer(2, batches);
  serializer(3, copies);
  serializer(4, declared);
}

}  // namespace weir::detect
