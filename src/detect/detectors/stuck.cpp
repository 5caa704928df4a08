#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// How often one of the latest values is the same as the one before.
double RunShare(const profile::FieldProfile& all) {
  size_t same = 0;
  for (size_t i = 1; i < all.sample.size(); ++i) same += all.sample[i].hash == all.sample[i - 1].hash ? 1 : 0;
  return Ratio(same, all.sample.size());
}

MaybeFinding DetectStuck(const FieldCase& c) {
  const uint64_t count = c.now.scalars();
  if (c.now.values.size() != 1 || count < (c.context.extent == Extent::kBatch ? kFewValues : kValuesForHabit))
    return std::nullopt;
  if (c.now.zeros.count != 0) return std::nullopt;
  // Times and other values that rise are shared by the records of one moment.
  const bool clock = IsClock(c.all);
  if (c.context.extent == Extent::kPiece && (clock || c.usual().size() < kBatchesToLearn))
    return std::nullopt;

  std::vector<double> varieties;
  std::vector<double> sizes;
  std::vector<double> distinct;
  size_t alike = 0;
  for (const FieldSummary* one : c.usual()) {
    if (one->scalars() < kSeveral) continue;
    alike += one->distinct == 1 ? 1 : 0;
    varieties.push_back(one->variety);
    sizes.push_back(static_cast<double>(one->scalars()));
    distinct.push_back(static_cast<double>(one->distinct));
  }
  if (varieties.empty() || alike != 0 || (clock && Median(varieties) < 2)) return std::nullopt;
  std::sort(varieties.begin(), varieties.end());
  // A window may fall within one long run, such as the lines of one invoice.
  if (c.context.extent != Extent::kBatch && RunShare(c.all) > 1 / varieties.back() + kMany)
    return std::nullopt;
  // Among a few categories whose mix swings, such as kinds of weather, one may have a whole day.
  if (Median(distinct) < kFewValues && varieties.back() > kSwingOfVariety * varieties.front())
    return std::nullopt;
  // Values come in runs, so a batch counts for no more draws than a batch of its size has distinct values.
  const double expected = Median(distinct) * std::min(1.0, Ratio(count, Median(sizes)));
  const double draws = c.context.extent == Extent::kPiece
                           ? std::min<double>(count, expected)
                           : std::min<double>(count, kValuesForShare * expected);
  const double surprise = (draws - 1) * std::log(Quantile(varieties, kSome));
  if (surprise < c.context.bar * c.context.bar) return std::nullopt;

  const profile::Value& value = c.now.values.front();
  // A flood of records from one known place is an event there.
  const bool flood = c.all.FindValue(value.hash) != nullptr && c.context.extent == Extent::kBatch &&
                     static_cast<double>(count) > kChangeOfVariety * Median(sizes);
  Finding finding = c.Found(
      Kind::kStuck, BreakingIf(Median(varieties) >= kChangeOfVariety && expected >= kSeveral && !flood), 0);
  finding.detail.value = value.text;
  const std::string usual = Median(distinct) > profile::kMaxValues
                                ? fmt::format("over {} distinct values", profile::kMaxValues)
                                : fmt::format("about {:.0f} distinct values", Median(distinct));
  return Worded(std::move(finding),
                fmt::format("{} is stuck at {} in all {}; a batch usually has {}", c.name(),
                            AsQuoted(value.text), Count(static_cast<int64_t>(count), "record"), usual),
                usual, "only " + AsQuoted(value.text));
}

const FieldDetectorRegistration kStuckDetector(FieldGroup::kValues, 80, DetectStuck);

}  // namespace
}  // namespace weir::detect
