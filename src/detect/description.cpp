#include "detect/description.h"

#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

constexpr size_t kMostListedValues = 30;

// What the values are, or in CSV what they spell. Empty if they differ.
std::string ContentOf(const profile::FieldProfile& all) {
  const bool whole = std::all_of(all.magnitudes.begin(), all.magnitudes.end(),
                                 [](const auto& one) { return one.grain() >= 0; });
  if (all.filled() == 0) return "";
  if (all.numbers() == all.filled() && all.padded.count == 0)
    return whole && all.decimals.high == 0 ? "integer" : "number";
  if (all.count(profile::kTime) == all.filled()) {
    const bool timed = std::any_of(all.times.begin(), all.times.end(), [](const auto& one) {
      return one.pattern.find("%M") != std::string::npos;
    });
    return timed ? "timestamp" : "date";
  }
  const profile::Class main = all.MainClass();
  if (all.count(main) == all.filled() && (main == profile::kBool || main >= profile::kArray))
    return std::string(TypeName(main));
  return all.scalars() == all.filled() && all.count(profile::kNumber) + all.count(profile::kBool) == 0
             ? "text"
             : "";
}

std::string FormatOf(const profile::FieldProfile& all) {
  static constexpr std::array<const char*, 4> kEpochs = {"epoch_s", "epoch_ms", "epoch_us", "epoch_ns"};
  if (all.times.size() == 1 && all.count(profile::kTime) == all.filled()) {
    return SpellPattern(all.times[0].pattern, all.times[0].style,
                        all.times[0].style.DayFirst().value_or(false));
  }
  if (!all.magnitudes.empty() && all.numbers() == all.filled()) {
    const std::optional<int> epoch = profile::EpochExponent(all.magnitudes.front().low);
    if (epoch && epoch == profile::EpochExponent(all.magnitudes.back().high)) return kEpochs[*epoch / 3];
  }
  if (all.filled() == 0 || all.count(profile::kText) != all.filled()) return "";
  if (all.traits[profile::kHasAt].count == all.filled() &&
      all.traits[profile::kHasPoint].count == all.filled())
    return "email";
  return all.length.fixed() && all.length.low == 36 && all.traits[profile::kHasHyphen].count == all.filled()
             ? "uuid"
             : "";
}

size_t TimesMeasured(const FieldHistory& history, float FieldSummary::* statistic) {
  return std::ranges::count_if(history.recent, [&](const FieldSummary& one) {
    return one.scalars() != 0 && !std::isnan(one.*statistic);
  });
}

}  // namespace

Json DescribeField(const FieldPath& path, const FieldHistory& history, bool sensitive) {
  const profile::FieldProfile& all = history.all;
  std::vector<std::string> types;
  for (size_t i = profile::kBool; i < profile::kClassCount; ++i) {
    const std::string type(TypeName(static_cast<profile::Class>(i)));
    if (all.classes[i].count != 0 && std::find(types.begin(), types.end(), type) == types.end())
      types.push_back(type);
  }
  Json field = Json::Object({{"path", path.str()},
                             {"types", types},
                             {"slots", all.slots},
                             {"absent", all.absent()},
                             {"null", all.count(profile::kNull)},
                             {"empty", all.count(profile::kEmpty)},
                             {"zero", all.zeros.count}});
  if (const Role role = RoleOf(path, history); role != Role::kUnknown) field.Set("role", Name(role));
  if (const std::string content = ContentOf(all); !content.empty()) field.Set("content", content);
  if (const std::string format = FormatOf(all); !format.empty()) field.Set("format", format);
  const auto last = std::find_if(history.recent.rbegin(), history.recent.rend(),
                                 [](const FieldSummary& one) { return one.filled() != 0; });
  if (last != history.recent.rend()) field.Set("last_value", FormatTime(last->at.time));
  if (sensitive) field.Set("sensitive", true);
  const bool listed = std::none_of(all.values.begin(), all.values.end(),
                                   [](const profile::Value& one) { return one.text.empty(); });
  if (!sensitive && listed && IsCategory(history) && all.values.size() <= kMostListedValues) {
    std::vector<std::string> values;
    values.reserve(all.values.size());
    for (const profile::Value& value : all.values) values.push_back(value.text);
    std::sort(values.begin(), values.end());
    field.Set("values", values);
  }
  return field;
}

std::vector<std::string> ChecksStillLearning(const Memory& memory, bool cadence_known) {
  size_t summaries = 0;
  size_t drifts = 0;
  for (const auto& [path, history] : memory.fields) {
    summaries = std::max(summaries, history.recent.size());
    if (drifts < kBatchesToLearn) drifts = std::max(drifts, TimesMeasured(history, &FieldSummary::drift));
  }
  std::vector<std::string> checks;
  if (memory.fields.empty()) checks.emplace_back("structure");
  if (summaries < kBatchesToLearn) checks.insert(checks.end(), {"rates", "categories"});
  // A field's first batch has nothing to drift from.
  if (summaries < kBatchesToLearn || drifts + 1 < kBatchesToLearn) checks.emplace_back("distributions");
  if (memory.series[kFileSeries].recent.size() < kBatchesToLearn &&
      memory.series[kHourSeries].recent.size() < kPeriodsToLearn)
    checks.emplace_back("volume");
  if (!cadence_known) checks.emplace_back("cadence");
  return checks;
}

}  // namespace weir::detect
