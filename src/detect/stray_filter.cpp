#include "detect/stray_filter.h"

#include <algorithm>

#include "profile/number.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

StrayCriteria::Field CriteriaOfField(const FieldPath& path, const FieldHistory& history,
                                     std::optional<size_t> parent) {
  const profile::FieldProfile& all = history.all;
  StrayCriteria::Field field{
      .path = path,
      .parent = parent,
      .required = IsRequired(history) && path.steps().back().kind == FieldPath::Step::Kind::kKey,
      .typed = all.typed,
      .has_scalars = all.scalars() != 0,
      .main_type = JsonTypeOf(all.MainClass()),
      .always_has_items = all.items.low > 0,
      .only_numbers = all.numbers() == all.filled()};
  for (size_t i = profile::kBool; i < profile::kClassCount; ++i) {
    if (all.classes[i].count != 0)
      field.types.set(static_cast<size_t>(JsonTypeOf(static_cast<profile::Class>(i))));
  }
  if (all.count(profile::kTime) == all.filled()) {
    std::vector<std::string>& patterns = field.time_patterns.emplace();
    for (const profile::SeenTimeFormat& format : all.times) patterns.push_back(format.pattern);
  }
  return field;
}

bool InAnotherUnit(double size, const std::optional<SizeRange>& range) {
  return range && range->PowerOutside(size);
}

}  // namespace

StrayCriteria::StrayCriteria(const FieldHistories& known) {
  fields.reserve(known.size());
  ranges.reserve(known.size());
  for (const auto& [path, history] : known) {
    const bool nested = path.steps().size() > 1;
    const std::optional<size_t> parent = nested ? Find(path.Parent()) : std::nullopt;
    if (history.all.present() == 0 || (nested && !parent)) continue;
    fields.push_back(CriteriaOfField(path, history, parent));
    ranges.push_back(NarrowRange(history.all));
  }
}

std::optional<size_t> StrayCriteria::Find(const FieldPath& path) const {
  const auto at = std::ranges::lower_bound(fields, path, std::less(), &Field::path);
  return at != fields.end() && at->path == path ? std::optional<size_t>(at - fields.begin()) : std::nullopt;
}

void SizesMet::Add(double size, const std::optional<SizeRange>& range) {
  if (size <= 0) return;
  if (!range || range->IsNear(size)) {
    least_ = std::min(least_, size);
    most_ = std::max(most_, size);
  } else if (far_.size() <= kMostFar) {
    far_.push_back(size);
  }
}

bool SizesMet::JudgedAlike(const std::optional<SizeRange>& then, const std::optional<SizeRange>& now) const {
  if (then == now) return true;
  const bool still_near = !now || most_ == 0 || (now->IsNear(least_) && now->IsNear(most_));
  return still_near && far_.size() <= kMostFar && std::ranges::all_of(far_, [&](double size) {
           return InAnotherUnit(size, then) == InAnotherUnit(size, now);
         });
}

StrayFilter::StrayFilter(const StrayCriteria& criteria, record::Reader& reader)
    : criteria_(criteria),
      reader_(reader),
      presence_(criteria.fields.size()),
      sizes_(criteria.fields.size()) {}

std::string StrayFilter::Check(const record::Record& record) {
  std::ranges::fill(presence_, Presence());
  for (const record::Cell& cell : record.cells) {
    while (by_id_.size() <= cell.field)
      by_id_.push_back(criteria_.Find(reader_.fields().path(static_cast<record::FieldId>(by_id_.size()))));
    const std::optional<size_t> field = by_id_[cell.field];
    if (!field) continue;
    ++presence_[*field].cells;
    presence_[*field].objects += cell.type == Json::Type::kObject ? 1 : 0;
    const std::string problem = CheckCell(*field, cell);
    if (!problem.empty()) return criteria_.fields[*field].path.str() + " " + problem;
  }
  for (size_t i = 0; i < presence_.size(); ++i) {
    const StrayCriteria::Field& expected = criteria_.fields[i];
    if (expected.required && presence_[i].cells < (expected.parent ? presence_[*expected.parent].objects : 1))
      return expected.path.str() + " is absent";
  }
  return "";
}

std::string StrayFilter::CheckCell(size_t field, const record::Cell& cell) {
  const StrayCriteria::Field& expected = criteria_.fields[field];
  const profile::Class now = profile::Classify(cell);
  if (now <= profile::kEmpty || expected.types.none()) return "";
  const bool typed = expected.typed && reader_.layout().typed();
  const bool known_type = (!typed && now < profile::kArray && expected.has_scalars) ||
                          expected.types[static_cast<size_t>(JsonTypeOf(now))];
  if (!known_type) return fmt::format("has the type {}, not {}", TypeName(now), Name(expected.main_type));
  if (now == profile::kArray) return cell.size == 0 && expected.always_has_items ? "is an empty array" : "";

  if (profile::Number number; profile::ReadNumber(cell.text, number)) {
    sizes_[field].Add(number.size, criteria_.ranges[field]);
    if (InAnotherUnit(number.size, criteria_.ranges[field])) return "is in another unit";
  }
  if (expected.only_numbers && (now == profile::kText || now == profile::kTime)) return "is not a number";
  if (!expected.time_patterns) return "";
  TimeText time;
  const bool known_format =
      ReadTime(cell.text, time) && std::ranges::count(*expected.time_patterns, time.pattern) != 0;
  return known_format ? "" : "is not a time in the usual format";
}

bool SameStrays(const StrayCriteria& then, const std::vector<SizesMet>& sizes, const StrayCriteria& now) {
  if (then.fields != now.fields) return false;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!sizes[i].JudgedAlike(then.ranges[i], now.ranges[i])) return false;
  }
  return true;
}

}  // namespace weir::detect
