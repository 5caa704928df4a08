#include "profile/profile.h"

#include <algorithm>

#include "profile/serializer.h"

namespace weir::profile {
namespace {

using StepKind = FieldPath::Step::Kind;

uint64_t SlotsOf(const Profile& profile, const FieldPath& path, uint64_t present) {
  if (path.is_root() || path.steps().back().kind != StepKind::kKey) return present;
  if (path.steps().size() == 1) return std::max(profile.records, present);
  const FieldProfile* parent = profile.Find(path.Parent());
  return std::max(parent != nullptr ? parent->count(kObject) : 0, present);
}

}  // namespace

const FieldProfile* Profile::Find(const FieldPath& path) const {
  const auto at = fields.find(path);
  return at == fields.end() ? nullptr : &at->second;
}

FieldProfile Profile::Of(const FieldPath& path) const {
  if (const FieldProfile* field = Find(path)) return *field;
  const uint64_t slots = SlotsOf(*this, path, 0);
  const Occurrences all{slots, slots != 0 ? first_line : 0};
  return {.typed = layout.typed(),
          .slots = slots,
          .absent_line = all.line,
          .absent_tail = all,
          .missing_tail = all};
}

double Profile::DuplicateShare() const {
  uint64_t total = 0;
  for (const RowHash& row : rows) total += row.count;
  return total == 0 ? 0 : 1 - static_cast<double>(rows.size()) / static_cast<double>(total);
}

void Profile::Merge(const Profile& later) {
  for (auto& [path, field] : fields) {
    if (later.Find(path) == nullptr) field.Merge(later.Of(path));
  }
  // Children first, so that a new child counts only the parents that came before.
  for (auto at = later.fields.rbegin(); at != later.fields.rend(); ++at) {
    auto mine = fields.find(at->first);
    if (mine == fields.end()) mine = fields.emplace(at->first, Of(at->first)).first;
    mine->second.Merge(at->second);
  }
  key = {};
  sample.reset();
  if (records == 0) first_line = later.first_line;
  records += later.records;
  bytes += later.bytes;
  unreadable += later.unreadable;
  for (const Problem& problem : later.problems) {
    if (problems.size() < kMaxProblems) problems.push_back(problem);
  }
  layout = later.layout;
  for (const FieldPath& map : later.maps) {
    if (std::find(maps.begin(), maps.end(), map) == maps.end()) maps.push_back(map);
  }
  rows.insert(rows.end(), later.rows.begin(), later.rows.end());
  CompactRows(rows);
  digest += later.digest;
}

void Profile::FoldMap(const FieldPath& map) {
  const size_t depth = map.steps().size();
  std::map<FieldPath, FieldProfile> folded;
  for (auto at = fields.lower_bound(map); at != fields.end() && at->first.str().starts_with(map.str());) {
    const auto& steps = at->first.steps();
    if (steps.size() <= depth || steps[depth].kind != StepKind::kKey || !map.Covers(at->first)) {
      ++at;
      continue;
    }
    folded[Rebase(at->first, map.Key(steps[depth].key), map.Values())].Merge(at->second);
    at = fields.erase(at);
  }
  if (folded.empty()) return;
  for (const auto& [path, field] : folded) fields[path].Merge(field);
  CountSlots();
}

void Profile::CountSlots() {
  for (auto& [path, field] : fields) field.slots = SlotsOf(*this, path, field.present());
}

void Profile::ShiftLines(uint64_t by) {
  const auto shift = [by](uint64_t& line) { line += line != 0 ? by : 0; };
  shift(first_line);
  for (auto& [path, field] : fields) {
    shift(field.absent_line);
    for (Occurrences* occurrences : {&field.absent_tail, &field.missing_tail, &field.spelt_null, &field.zeros,
                                     &field.negatives, &field.padded, &field.empty_arrays, &field.garbled,
                                     &field.lowest.occurrences, &field.highest.occurrences})
      shift(occurrences->line);
    for (Occurrences& occurrences : field.classes) shift(occurrences.line);
    for (Occurrences& occurrences : field.traits) shift(occurrences.line);
    for (Magnitude& magnitude : field.magnitudes) shift(magnitude.occurrences.line);
    for (SeenTimeFormat& format : field.times) shift(format.occurrences.line);
    for (std::vector<Value>* list : {&field.values, &field.frequent, &field.markers}) {
      for (Value& value : *list) shift(value.occurrences.line);
    }
    for (Sample& sample : field.sample) shift(sample.line);
  }
}

void Profile::Transfer(Serializer& serializer) {
  serializer(1, records);
  serializer(2, bytes);
  serializer(3, first_line);
  serializer(4, rows);
  serializer(5, fields);
}

void RowHash::Transfer(Serializer& serializer) {
  serializer.Hash(1, hash);
  serializer(2, count);
}

void CompactRows(std::vector<RowHash>& rows) {
  std::sort(rows.begin(), rows.end(), [](const RowHash& a, const RowHash& b) { return a.hash < b.hash; });
  size_t kept = 0;
  for (const RowHash& row : rows) {
    if (kept != 0 && rows[kept - 1].hash == row.hash) {
      rows[kept - 1].count += row.count;
    } else if (kept < kMaxRowHashes) {
      rows[kept++] = row;
    } else {
      break;
    }
  }
  rows.resize(kept);
}

FieldPath Rebase(const FieldPath& path, const FieldPath& from, const FieldPath& to) {
  FieldPath result = to;
  for (size_t i = from.steps().size(); i < path.steps().size(); ++i) {
    const FieldPath::Step& step = path.steps()[i];
    if (step.kind == StepKind::kKey) {
      result = result.Key(step.key);
    } else {
      result = step.kind == StepKind::kItems ? result.Items() : result.Values();
    }
  }
  return result;
}

}  // namespace weir::profile
