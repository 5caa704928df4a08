#include "detect/roles.h"

#include <algorithm>

#include "time/calendar.h"

namespace weir::detect {
namespace {

bool EndsInWord(const FieldPath& path, std::initializer_list<std::string_view> words) {
  const std::vector<std::string> own = WordsOf(path.str());
  return !own.empty() && std::ranges::count(words, own.back()) != 0;
}

Role RoleOfNumbers(const FieldPath& path, const FieldHistory& history) {
  const profile::FieldProfile& all = history.all;
  if (std::ranges::any_of(all.magnitudes, [](const profile::Magnitude& one) { return one.grain() < 0; }))
    return Role::kMeasure;
  if (EndsInWord(path,
                 {"year", "quarter", "month", "week", "day", "weekday", "dow", "hour", "minute", "second"}) &&
      !all.many_values)
    return Role::kCalendar;
  const bool one_width = !all.magnitudes.empty() && all.lowest.number >= kSmallestCode &&
                         all.magnitudes.front().decade == all.magnitudes.back().decade;
  if (IsUnique(history) && (IsNamedAsLabel(path) || one_width || Rises(all))) return Role::kId;
  if (IsNamedAsLabel(path) || all.padded.count != 0) return Role::kCode;
  return IsCategory(history) ? Role::kCategory : Role::kMeasure;
}

}  // namespace

std::string_view Name(Role role) {
  static constexpr std::array kNames = {"unknown", "id",       "code", "category",
                                        "measure", "calendar", "time", "text"};
  return kNames[static_cast<size_t>(role)];
}

Role RoleOf(const FieldPath& path, const FieldHistory& history) {
  const profile::FieldProfile& all = history.all;
  if (all.scalars() == 0) return Role::kUnknown;
  if (IsClock(all)) return Role::kClock;
  if (Ratio(all.numbers(), all.scalars()) > kHalf) return RoleOfNumbers(path, history);
  if (NamesMonthsOrDays(all)) return Role::kCalendar;
  if (IsCategory(history)) return Role::kCategory;
  if (Ratio(all.traits[profile::kHasSpace].count, all.scalars()) > kHalf) return Role::kText;
  return IsUnique(history) ? Role::kId : Role::kCode;
}

bool IsNamedAsLabel(const FieldPath& path) {
  return EndsInWord(path, {"id", "uid", "uuid", "guid", "key", "pk", "code", "no", "nr", "number", "ref",
                           "zip", "zipcode", "postcode", "sku", "ean", "isbn", "phone", "account"});
}

bool NamesMonthsOrDays(const profile::FieldProfile& field) {
  const auto all_are = [&](auto named) {
    return std::ranges::all_of(field.values,
                               [&](const profile::Value& one) { return named(one.text).has_value(); });
  };
  return !field.values.empty() && (all_are(MonthNamed) || all_are(WeekdayNamed));
}

bool IsCategory(const FieldHistory& history) {
  const profile::FieldProfile& all = history.all;
  if (all.values.empty() || all.MainClass() == profile::kTime || ChanceOfNewValue(all) > kNewValuesOfCategory)
    return false;
  // A number that is the same throughout a batch is a date part or a run's number.
  const bool varies = std::ranges::any_of(
      history.recent, [](const FieldSummary& one) { return one.variety > kVarietyOfConstant; });
  if (Ratio(all.numbers(), all.scalars()) < kHalf) return varies || all.values.size() == 1;
  const bool moved =
      std::ranges::any_of(history.recent, [](const FieldSummary& one) { return one.drift > kHalf; });
  const bool flag = all.values.size() == 2;
  return varies && !moved && (Ratio(all.zeros.count, all.numbers()) < kZerosOfCount || flag) &&
         all.values.size() <= kMostNumericCategories;
}

bool IsUnique(const FieldHistory& history) {
  profile::Tally copies;
  for (const FieldSummary* one : UsualOnes(history.recent)) {
    if (one->copies.of >= kFewValues) copies.Merge(one->copies);
  }
  return copies.of >= kValuesForShape && Ratio(copies.hits, copies.of) <= kCopiesInKey;
}

std::vector<std::string> WordsOf(std::string_view path) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < path.size(); ++i) {
    const char c = path[i];
    const bool upper = c >= 'A' && c <= 'Z';
    const bool part = upper || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c < 0;
    if (!words.back().empty() && (!part || (upper && path[i - 1] >= 'a'))) words.emplace_back();
    if (part) words.back() += upper ? static_cast<char>(c | 0x20) : c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace weir::detect
