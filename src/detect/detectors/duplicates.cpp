#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

MaybeFinding DetectDuplicates(const BatchCase& c) {
  const BatchSummary& now = c.now;
  if (c.series == kHourSeries || now.duplicates < kFew) return std::nullopt;
  std::vector<Rate> rates;
  double records = 0;
  for (const BatchSummary* one : UsualOnes(c.past.recent)) {
    const double sampled = std::min<double>(one->records, profile::kMaxRowHashes);
    rates.push_back({one->duplicates * sampled, sampled});
    records = std::max(records, static_cast<double>(one->records));
  }
  const RateBand band = BandOf(rates);
  const double sampled = std::min<double>(now.records, profile::kMaxRowHashes);
  // Where rows can be equal by chance, more rows make for more equal ones.
  const double by_chance = band.high * std::max(1.0, Ratio(now.records, 2 * records));
  // But chance does not make the count of every row even.
  const bool doubled =
      now.times > 1 && now.rows.size() >= kValuesForShape &&
      std::ranges::all_of(c.past.recent, [](const BatchSummary& one) { return one.times <= 1; }) &&
      !rates.empty();
  if (!doubled && (band.Surprise({now.duplicates * sampled, sampled}) < c.context.bar ||
                   now.duplicates < by_chance + (band.usual == 0 ? 2 * kTrace : kCopiesBeyondChance)))
    return std::nullopt;
  const bool sure = c.series == kFileSeries && band.total >= kValuesForRule &&
                    (doubled || (now.duplicates >= kMany && band.high < kSome));
  return Worded({.kind = Kind::kDuplicates,
                 .severity = BreakingIf(sure),
                 .subject = "within",
                 .detail = {.share = now.duplicates}},
                fmt::format("{} of the records are exact copies of another in the same batch; usually {} are",
                            AsPercent(now.duplicates), AsPercent(band.usual)),
                AsPercent(band.usual) + " copies", AsPercent(now.duplicates) + " copies");
}

// The same table again does no harm. But if rows change at random, each one that was due and did not is a nat
// of evidence that its source has stopped.
MaybeFinding DetectFrozen(const BatchCase& c) {
  const std::vector<BatchSummary>& past = c.past.recent;
  const auto repeats_ordinarily = [](const BatchSummary& one, const BatchSummary& next) {
    return one.digest == next.digest && !next.excused;
  };
  if (c.series != kFileSeries || !RepeatsRows(c.context.arrives) || past.size() <= kBatchesInWeek ||
      past.back().digest != c.now.digest ||
      std::ranges::adjacent_find(past, repeats_ordinarily) != past.end() ||
      std::any_of(past.end() - kBatchesInWeek, past.end(),
                  [&](const BatchSummary& one) { return !one.excused && one.changed < c.context.ToWarn(); }))
    return std::nullopt;
  return Worded({.kind = Kind::kStale,
                 .severity = Severity::kWarning,
                 .subject = "frozen",
                 .detail = {.last = past.back().at.time}},
                fmt::format("no row has changed since {}; some did in each of the {} batches before",
                            past.back().name, past.size()),
                "some new or changed rows", "the rows of " + past.back().name);
}

MaybeFinding DetectRepeats(const BatchCase& c) {
  const BatchSummary& now = c.now;
  if (c.series != kFileSeries || RepeatsRows(c.context.arrives) || now.repeated < kMany) return std::nullopt;
  // A feed of snapshots repeats the rows that did not change.
  double usual = 0;
  for (const BatchSummary& one : c.past.recent) usual = std::max<double>(usual, one.repeated);
  const auto earlier =
      std::find_if(c.past.recent.rbegin(), c.past.recent.rend(), [&](const BatchSummary& one) {
        return one.name != now.name && static_cast<float>(SharedRows(now, one)) >= now.repeated;
      });
  if (earlier == c.past.recent.rend()) return std::nullopt;
  const bool same = earlier->digest == now.digest;
  if (now.repeated < usual + kMany ||
      (!same && (now.records < kValuesForShare || c.past.recent.size() < kSeveral)))
    return std::nullopt;
  const std::string what =
      same ? "all of the records are" : fmt::format("about {} of the records are", AsPercent(now.repeated));
  // A whole file once more, in a feed whose rows do not repeat, would be counted twice.
  const bool sure = same && usual < kFew && c.past.recent.size() >= 2 && now.records >= kFewValues;
  return Worded({.kind = Kind::kDuplicates,
                 .severity = BreakingIf(sure),
                 .subject = "earlier",
                 .detail = {.share = now.repeated, .repeats = earlier->name}},
                fmt::format("{} the same as in {}", what, earlier->name), "new records",
                "the records of " + earlier->name);
}

const BatchDetectorRegistration kDuplicatesDetector(BatchGroup::kRows, 10, DetectDuplicates);
const BatchDetectorRegistration kFrozenDetector(BatchGroup::kRows, 15, DetectFrozen);
const BatchDetectorRegistration kRepeatsDetector(BatchGroup::kRows, 20, DetectRepeats);

}  // namespace
}  // namespace weir::detect
