#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// One empty batch in the past may have been a fault, but on this same weekday it was a day off.
bool HasDaysOff(const FieldCase& c) {
  const auto& usual = c.usual();
  if (std::any_of(usual.begin(), usual.end(), [](const FieldSummary* one) { return one->filled() == 0; }))
    return true;
  return c.context.at.dated &&
         std::any_of(c.history.recent.begin(), c.history.recent.end(), [&](const FieldSummary& one) {
           return one.slots != 0 && one.filled() == 0 && one.at.Weekday() == c.context.at.Weekday();
         });
}

double LargestStep(const FieldCase& c) {
  double largest = c.usual().size() < kBatchesToLearn ? 1 : 0;
  for (size_t i = 1; i < c.usual().size(); ++i) {
    largest = std::max(largest,
                       std::abs(MissingRate(*c.usual()[i]).share() - MissingRate(*c.usual()[i - 1]).share()));
  }
  return largest;
}

Finding EmptiedField(const FieldCase& c, Severity severity, double usually_missing) {
  const std::string usual =
      usually_missing == 0 ? "every record" : AsPercent(1 - usually_missing) + " of records";
  const bool some_left = c.now.filled() != 0 && c.context.extent == Extent::kBatch;
  const std::string now = some_left
                              ? fmt::format("has a value{}", InPart(c.now.filled(), c.now.slots, "record"))
                              : "has no values";
  Finding finding =
      c.Found(Kind::kWentEmpty, severity, c.context.extent == Extent::kBatch ? 0 : c.now.missing_tail.line);
  if (usually_missing != 0) finding.detail.expected_rate = usually_missing;
  return Worded(std::move(finding),
                fmt::format("{} went empty: it {} while rows keep coming, and usually has one in {}",
                            c.name(), now, usual),
                "a value in " + usual,
                some_left ? "a value in " + AsPercent(Ratio(c.now.filled(), c.now.slots)) : "no values");
}

MaybeFinding DetectEmptiness(const FieldCase& c) {
  if (c.now.missing() == 0 || c.now.present() == 0 || c.all.filled() == 0) return std::nullopt;
  const double usually_missing = Ratio(c.all.missing(), c.all.slots);
  const uint64_t run = c.all.missing() == 0 ? kValuesForShape : kValuesForRule;
  const bool in_tail =
      c.context.extent != Extent::kBatch && c.now.missing_tail.count >= run && usually_missing < kHalf;
  if (!in_tail && Ratio(c.now.filled(), c.now.slots) > kFew) return std::nullopt;
  if (HasDaysOff(c)) {
    const bool relapse = Ratio(c.now.filled(), c.now.slots) <= kFew && FallsBack(c, MissingRate);
    return relapse ? MaybeFinding(EmptiedField(c, Severity::kInfo, MissingRate(*c.usual().back()).share()))
                   : std::nullopt;
  }

  const RateBand band = c.Band(MissingRate);
  if (c.all.missing() == 0 || (band.total > 0 && band.usual == 0)) {
    const bool daily =
        c.context.at.dated && c.context.extent == Extent::kBatch && c.usual().size() >= kBatchesInWeek;
    const double chance = ChanceOfRun(c.all.filled() + c.history.filled_before,
                                      in_tail ? c.now.missing_tail.count : c.now.missing());
    const bool batch = c.context.extent == Extent::kBatch && c.now.slots > 1;
    if (!daily && chance > (batch ? kChanceOnShortHistory : kChanceInStream)) return std::nullopt;
    return EmptiedField(c, BreakingIf(daily || chance <= kChanceOfFirstTime), 0);
  }
  if (!in_tail && Ratio(c.now.filled(), c.now.slots) > kFew * (1 - band.usual)) return std::nullopt;
  if (c.now.filled() == 0 && ComesInEveryBatch(c, &FieldSummary::filled))
    return EmptiedField(c, Severity::kBreaking, band.usual);
  const double surprise =
      band.Surprise(in_tail ? RateOf(kValuesForRule, kValuesForRule) : RateOf(c.now.missing(), c.now.slots));
  const bool mostly_filled = band.total >= kValuesForHabit && band.usual <= kEmptiesOfFilledField &&
                             c.now.slots >= kValuesForShare && c.now.filled() == 0;
  if (!mostly_filled && surprise < c.context.bar) return std::nullopt;
  // A rate that swings from batch to batch may be the world's doing even when it swings all the way.
  const bool sure = mostly_filled || ((band.swing < kSteadySwing || LargestStep(c) <= kSmallestMixChange) &&
                                      surprise >= c.context.bar + kSurpriseToBeSure);
  return EmptiedField(c, BreakingIf(sure), band.usual);
}

MaybeFinding DetectNullRate(const FieldCase& c) {
  const Rate now = RateOf(c.now.missing(), c.now.slots);
  // A run of empties at the end of a stream may be the start of a field going dark. The next records tell.
  if (c.context.extent != Extent::kBatch && now.hits > 1 &&
      Ratio(c.now.missing_tail.count, c.now.missing()) >= kMost)
    return std::nullopt;
  const auto found = [&](double usual, uint64_t line) {
    Finding finding = c.Found(Kind::kNullRateChanged, Severity::kWarning, line, now.share());
    finding.detail.expected_rate = usual;
    finding.detail.observed_rate = now.share();
    const std::string before = usual == 0 ? "usually in none" : "usually in " + AsPercent(usual);
    return Worded(
        std::move(finding),
        fmt::format("{} is without a value in {} of {} ({}); {}", c.name(), c.now.missing(),
                    Count(static_cast<int64_t>(c.now.slots), "record"), AsPercent(now.share()), before),
        AsPercent(usual) + " empty", AsPercent(now.share()) + " empty");
  };
  if (c.all.missing() == 0) {
    if (now.hits == 0) return std::nullopt;
    const bool batch = c.context.extent == Extent::kBatch;
    const bool always = c.all.slots >= (batch ? kValuesToBeAlwaysFilled : kStreamValuesToBeAlwaysFilled) &&
                        Ratio(c.now.slots, c.all.slots) <= kSome;
    const RateBand never = BandOf({RateOf(0, c.all.slots)});
    if (always || never.Surprise(now) >= c.context.bar + kSurpriseToBeSure) {
      Finding finding = found(0, c.now.FirstMissingLine());
      finding.severity = BreakingIf(IsMostlyDark(c.history, now));
      return finding;
    }
  }
  if (!c.learned() || (c.now.filled() == 0 && HasDaysOff(c))) return std::nullopt;
  const RateBand band = c.Band(MissingRate);
  const double surprise = band.Surprise(now);
  if (std::abs(surprise) < c.context.bar || std::abs(now.share() - band.usual) < kSome) return std::nullopt;
  Finding finding = found(band.usual, 0);
  // More values than usual harm no reader.
  if (surprise < 0) finding.severity = Severity::kInfo;
  return finding;
}

const FieldDetectorRegistration kEmptinessDetector(FieldGroup::kPresence, 20, DetectEmptiness);
const FieldDetectorRegistration kNullRateDetector(FieldGroup::kPresence, 40, DetectNullRate);

}  // namespace

bool IsMostlyDark(const FieldHistory& history, Rate missing) {
  return history.all.missing() == 0 && history.all.slots + history.filled_before >= kValuesToBeAlwaysFilled &&
         history.recent.size() >= kBatchesToLearn && missing.share() >= kEmptiesOfDarkField &&
         missing.hits >= kValuesForShare;
}

}  // namespace weir::detect
