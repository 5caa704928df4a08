#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

MaybeFinding DetectDuplicates(const BatchCase& c) {
  const BatchSummary& now = c.now;
  if (c.series == kHourSeries || now.duplicates < 0.05) return std::nullopt;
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
  if (band.Surprise({now.duplicates * sampled, sampled}) < 4 ||
      now.duplicates < by_chance + (band.usual == 0 ? 0.04 : 0.12))
    return std::nullopt;
  const bool sure = c.series == kFileSeries && now.duplicates >= 0.3 && band.high < 0.1 && band.total >= 100;
  return Worded({.kind = Kind::kDuplicates,
                 .severity = BreakingIf(sure),
                 .subject = "within",
                 .detail = {.share = now.duplicates}},
                fmt::format("{} of the records are exact copies of another in the same batch; usually {} are",
                            AsPercent(now.duplicates), AsPercent(band.usual)),
                AsPercent(band.usual) + " copies", AsPercent(now.duplicates) + " copies");
}

MaybeFinding DetectRepeats(const BatchCase& c) {
  const BatchSummary& now = c.now;
  if (c.series != kFileSeries || now.repeated < 0.3) return std::nullopt;
  // A feed of snapshots repeats the rows that did not change.
  double usual = 0;
  for (const BatchSummary& one : c.past.recent) usual = std::max<double>(usual, one.repeated);
  const auto earlier =
      std::find_if(c.past.recent.rbegin(), c.past.recent.rend(), [&](const BatchSummary& one) {
        return one.name != now.name && static_cast<float>(SharedRows(now, one)) >= now.repeated;
      });
  if (earlier == c.past.recent.rend()) return std::nullopt;
  const bool same = earlier->digest == now.digest;
  if (now.repeated < usual + 0.3 || (!same && (now.records < 10 || c.past.recent.size() < 3)))
    return std::nullopt;
  const std::string what =
      same ? "all of the records are" : fmt::format("about {} of the records are", AsPercent(now.repeated));
  // A whole file once more, in a feed whose rows do not repeat, would be counted twice.
  const bool sure = same && usual < 0.05 && c.past.recent.size() >= 2 && now.records >= 5;
  return Worded({.kind = Kind::kDuplicates,
                 .severity = BreakingIf(sure),
                 .subject = "earlier",
                 .detail = {.share = now.repeated, .repeats = earlier->name}},
                fmt::format("{} the same as in {}", what, earlier->name), "new records",
                "the records of " + earlier->name);
}

const BatchDetectorRegistration kDuplicatesDetector(BatchGroup::kRows, 10, DetectDuplicates);
const BatchDetectorRegistration kRepeatsDetector(BatchGroup::kRows, 20, DetectRepeats);

}  // namespace
}  // namespace weir::detect
