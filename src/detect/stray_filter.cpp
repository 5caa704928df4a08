#include "detect/stray_filter.h"

#include <algorithm>

#include "profile/number.h"
#include "profile/profiler.h"

namespace weir::detect {

StrayFilter::StrayFilter(const FieldHistories& known, record::Reader& reader) : reader_(reader) {
  for (const auto& [path, history] : known) {
    const Expectation* parent = Find(path.Parent());
    if (history.all.present() == 0 || (parent == nullptr && path.steps().size() > 1)) continue;
    expectations_.push_back(
        {.path = &path,
         .history = &history,
         .parent = parent != nullptr ? std::optional<size_t>(parent - expectations_.data()) : std::nullopt,
         .required = IsRequired(history) && path.steps().back().kind == FieldPath::Step::Kind::kKey,
         .range = NarrowRange(history.all)});
  }
}

StrayFilter::Expectation* StrayFilter::Find(const FieldPath& path) {
  const auto at =
      std::lower_bound(expectations_.begin(), expectations_.end(), path,
                       [](const Expectation& one, const FieldPath& wanted) { return *one.path < wanted; });
  return at != expectations_.end() && *at->path == path ? &*at : nullptr;
}

std::string StrayFilter::Check(const record::Record& record) {
  for (Expectation& expected : expectations_) expected.seen = expected.objects = 0;
  for (const record::Cell& cell : record.cells) {
    while (by_id_.size() <= cell.field)
      by_id_.push_back(Find(reader_.fields().path(static_cast<record::FieldId>(by_id_.size()))));
    Expectation* expected = by_id_[cell.field];
    if (expected == nullptr) continue;
    ++expected->seen;
    expected->objects += cell.type == Json::Type::kObject ? 1 : 0;
    const std::string problem = CheckCell(*expected, cell);
    if (!problem.empty()) return expected->path->str() + " " + problem;
  }
  for (const Expectation& expected : expectations_) {
    if (expected.required && expected.seen < (expected.parent ? expectations_[*expected.parent].objects : 1))
      return expected.path->str() + " is absent";
  }
  return "";
}

std::string StrayFilter::CheckCell(const Expectation& expected, const record::Cell& cell) const {
  const profile::FieldProfile& all = expected.history->all;
  const profile::Class now = profile::Classify(cell);
  if (now <= profile::kEmpty || all.filled() == 0) return "";
  const bool typed = all.typed && reader_.layout().typed();
  bool known_type = !typed && now < profile::kArray && all.scalars() != 0;
  for (size_t i = profile::kBool; i < profile::kClassCount; ++i) {
    known_type = known_type ||
                 (all.classes[i].count != 0 && TypeName(static_cast<profile::Class>(i)) == TypeName(now));
  }
  if (!known_type) return fmt::format("has the type {}, not {}", TypeName(now), TypeName(all.MainClass()));
  if (now == profile::kArray) return cell.size == 0 && all.items.low > 0 ? "is an empty array" : "";

  profile::Number number;
  if (profile::ReadNumber(cell.text, number) && expected.range && expected.range->PowerOutside(number.size))
    return "is in another unit";
  if (all.numbers() == all.filled() && (now == profile::kText || now == profile::kTime))
    return "is not a number";
  if (all.count(profile::kTime) != all.filled()) return "";
  TimeText time;
  const bool known_format =
      ReadTime(cell.text, time) && std::any_of(all.times.begin(), all.times.end(),
                                               [&](const auto& one) { return one.pattern == time.pattern; });
  return known_format ? "" : "is not a time in the usual format";
}

}  // namespace weir::detect
