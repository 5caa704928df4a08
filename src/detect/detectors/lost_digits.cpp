// Numbers that have lost digits, or codes that have come through a number type.

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// The mean count of significant digits.
double DigitsOf(const profile::FieldProfile& field) {
  Rate digits;
  for (const profile::Magnitude& one : field.magnitudes)
    digits = {digits.hits + static_cast<double>(one.occurrences.count) * one.digits,
              digits.total + one.occurrences.count};
  return digits.share();
}

std::string Fineness(int grain) {
  if (grain < 0) return Count(-grain, "decimal");
  return grain == 0 ? "whole numbers" : "multiples of " + AsFigure(std::pow(10.0, grain));
}

bool IsLabel(const FieldCase& c) { return c.role() == Role::kId || c.role() == Role::kCode; }

MaybeFinding Rounded(const FieldCase& c) {
  const std::optional<int> now = FinestGrain(c.now, 0);
  if (!now || c.usual().empty() || c.now.Distinct() < 2) return std::nullopt;
  // A batch may have had such digits only by luck, if it was small.
  const auto as_coarse = [&](const FieldSummary* one) {
    return one->sized() >= std::min(c.now.numbers(), kValuesForShape) && one->finest >= *now;
  };
  if (c.usual().back()->finest >= *now || std::ranges::any_of(c.usual(), as_coarse)) return std::nullopt;
  Rate finer = RateOf(0, c.all.numbers() - c.all.zeros.count + 1);
  for (const profile::Magnitude& one : c.all.magnitudes)
    finer.hits += one.grain() < *now ? one.occurrences.count : 0;
  const double witnesses = std::min<double>(c.Witnesses(), c.now.numbers() - c.now.zeros.count);
  // Real values are round more often than digits at random would be.
  std::optional<Severity> severity =
      c.context.SeverityOf(-witnesses * std::log(std::max(1 - finer.share(), kFew)));
  const std::optional<Forecast> level = c.Foresee(LevelOf);
  if (!severity || finer.share() < kHalf || !level ||
      std::fabs(c.summary().level - level->center) > kLevelMovedByRounding + level->spread)
    return std::nullopt;
  const double digits = DigitsOf(c.now);
  if (c.role() == Role::kClock) {
    severity = std::min(*severity, BreakingIf(*now > std::log10(c.all.highest.number) - kDigitsOfNoise));
  } else if (!IsLabel(c) && *now < 0 && digits >= kDigitsToSpare) {
    severity = digits >= kDigitsOfNoise ? Severity::kInfo : Severity::kWarning;
  }
  const int before = FinestGrain(c.all, kSome).value_or(0);
  Finding finding = c.Found(Kind::kPrecisionLost, *severity, 0);
  finding.subject = "digits";
  if (before <= 0) finding.detail.decimals = -before;
  return Worded(
      std::move(finding),
      fmt::format("{} lost digits: it has {} where it had {}", c.name(), Fineness(*now), Fineness(before)),
      Fineness(before), Fineness(*now));
}

Rate ThroughFloat(const profile::FieldProfile& field) {
  Rate rate;
  for (const double number : field.SortedNumbers()) {
    if (number < kSmallestRoundedByFloat || number >= std::ldexp(1.0, std::numeric_limits<double>::digits))
      continue;
    rate = {rate.hits + (static_cast<double>(static_cast<float>(number)) == number ? 1 : 0), rate.total + 1};
  }
  return rate;
}

// Whole numbers that are too long for a float keep their length, and end in other digits.
MaybeFinding RoundedInBinary(const FieldCase& c) {
  if (c.now.highest.number < kSmallestRoundedByFloat) return std::nullopt;
  const bool long_ones = c.now.through_double.of != 0;
  const Rate now =
      long_ones ? RateOf(c.now.through_double.hits, c.now.through_double.of) : ThroughFloat(c.now);
  if (now.share() < kAllButTrace) return std::nullopt;
  const Rate past =
      long_ones ? RateOf(c.all.through_double.hits, c.all.through_double.of) : ThroughFloat(c.all);
  const double witnesses = std::min<double>(now.total, c.now.Distinct());
  const std::optional<Severity> severity = c.context.SeverityOf(EvidenceOfRise({witnesses, witnesses}, past));
  if (!severity || past.share() > kMost) return std::nullopt;
  Finding finding = c.Found(Kind::kPrecisionLost, *severity, 0);
  finding.subject = "digits";
  return Worded(
      std::move(finding),
      fmt::format("{} lost its last digits: its values have been through a floating-point number", c.name()),
      "every digit", "only numbers that a float can hold");
}

// For a measure, 1.0 is 1. A code is joined by its text.
MaybeFinding GainedPoint(const FieldCase& c) {
  if (c.all.decimals.high != 0 || c.now.decimals.low == 0 || c.now.count(profile::kNumberText) == 0 ||
      c.all.numbers() < kValuesForHabit || FinestGrain(c.now, 0) < 0 || !IsLabel(c))
    return std::nullopt;
  Finding finding =
      c.Found(Kind::kPrecisionLost, BreakingIf(IsNamedAsLabel(c.path) || c.all.padded.count != 0), 0);
  finding.subject = "point";
  finding.detail.decimals = 0;
  return Worded(std::move(finding),
                fmt::format("{} is a code that now ends in .0, as if it had been read as a number", c.name()),
                "whole numbers", "numbers that end in .0");
}

MaybeFinding DetectLostDigits(const FieldCase& c) {
  if (c.now.magnitudes.empty() || c.all.magnitudes.empty()) return std::nullopt;
  if (MaybeFinding found = Rounded(c)) return found;
  if (MaybeFinding found = RoundedInBinary(c)) return found;
  return GainedPoint(c);
}

const FieldDetectorRegistration kLostDigitsDetector(FieldGroup::kValues, 65, DetectLostDigits);

}  // namespace
}  // namespace weir::detect
