#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

using profile::SeenTimeFormat;

constexpr double kDaysInMonth = 30.44;

struct SpeltFormat {
  std::string pattern;
  std::string example;
  bool ambiguous = false;
};

const SeenTimeFormat& CommonestFormat(const std::vector<SeenTimeFormat>& formats) {
  return *std::max_element(formats.begin(), formats.end(), [](const auto& a, const auto& b) {
    return a.occurrences.count < b.occurrences.count;
  });
}

// When no day is above 12, the reading that lies nearer to `near` is the likelier.
bool GuessDayFirst(const SeenTimeFormat& format, double near) {
  TimeText time;
  if (!ReadTime(format.example, time)) return false;
  const double swapped = time.seconds + (time.style.second_max - time.style.first_max) * (kDaysInMonth - 1) *
                                            kResolutions[kByDay];
  return std::fabs(swapped - near) < std::fabs(time.seconds - near);
}

SpeltFormat SpellFormat(const SeenTimeFormat& format, double near) {
  const std::optional<bool> day_first = format.style.DayFirst();
  return {SpellPattern(format.pattern, format.style, day_first ? *day_first : GuessDayFirst(format, near)),
          format.example, !day_first && format.style.first_max != 0};
}

std::optional<SpeltFormat> EpochFormat(const profile::FieldProfile& field) {
  static constexpr std::array<const char*, 4> kNames = {"epoch_s", "epoch_ms", "epoch_us", "epoch_ns"};
  if (field.magnitudes.empty()) return std::nullopt;
  const std::optional<int> exponent = profile::EpochExponent(field.magnitudes.front().low);
  if (!exponent || exponent != profile::EpochExponent(field.magnitudes.back().high)) return std::nullopt;
  return SpeltFormat{kNames[*exponent / 3]};
}

std::string WithoutZoneSpelling(const std::string& pattern) {
  return ReplaceAll(ReplaceAll(pattern, "%:z", "Z"), "%z", "Z");
}

Finding ChangedTimeFormat(const FieldCase& c, const SpeltFormat& before, const SpeltFormat& now,
                          const profile::Occurrences& changed, std::string subject) {
  Finding finding =
      c.Found(Kind::kFormatChanged, Severity::kBreaking, changed.line, Ratio(changed.count, c.now.scalars()));
  finding.subject = std::move(subject);
  finding.detail.format = FormatChange::kTime;
  finding.detail.expected_format = before.pattern;
  finding.detail.observed_format = now.pattern;
  finding.detail.expected_example = before.example;
  finding.detail.observed_example = now.example;
  finding.detail.ambiguous = before.ambiguous || now.ambiguous;
  const std::string observed = now.pattern.empty() ? "text that is no known time format" : now.pattern;
  return Worded(std::move(finding),
                fmt::format("{} went from {} to {}{}{}", c.name(), before.pattern, observed,
                            InPart(changed.count, c.now.scalars(), "value"),
                            now.example.empty() ? "" : ", such as " + AsQuoted(now.example)),
                before.pattern, observed);
}

// A format that was a minority in every batch so far.
bool TookOver(const FieldCase& c, const SeenTimeFormat& format) {
  if (c.context.extent == Extent::kPiece || format.occurrences.count < kValuesForShare ||
      Ratio(format.occurrences.count, c.now.scalars()) < kMost)
    return false;
  const auto hash = static_cast<uint32_t>(Hash64(format.pattern));
  return !c.usual().empty() && std::none_of(c.usual().begin(), c.usual().end(), [&](const FieldSummary* one) {
    return one->time_format == hash;
  });
}

MaybeFinding OtherTimeFormat(const FieldCase& c, const SpeltFormat& before, double near) {
  const SeenTimeFormat* changed = nullptr;
  bool zone_only = false;
  for (const SeenTimeFormat& format : c.now.times) {
    const auto known = std::find_if(c.all.times.begin(), c.all.times.end(),
                                    [&](const auto& one) { return one.pattern == format.pattern; });
    const bool turned = known != c.all.times.end() && known->style.DayFirst() &&
                        (*known->style.DayFirst() ? format.style.second_max : format.style.first_max) > 12;
    if (known != c.all.times.end() && !turned && !TookOver(c, format)) continue;
    if (changed != nullptr && changed->occurrences.count >= format.occurrences.count) continue;
    changed = &format;
    zone_only = !turned && std::any_of(c.all.times.begin(), c.all.times.end(), [&](const auto& one) {
      return one.pattern != format.pattern &&
             WithoutZoneSpelling(one.pattern) == WithoutZoneSpelling(format.pattern);
    });
  }
  if (changed == nullptr) return std::nullopt;
  Finding finding =
      ChangedTimeFormat(c, before, SpellFormat(*changed, near), changed->occurrences, changed->pattern);
  // Z and an offset are both RFC 3339, and readers of one mostly take the other.
  if (zone_only) finding.severity = Severity::kWarning;
  return finding;
}

MaybeFinding DetectTimeFormat(const FieldCase& c) {
  if (c.all.times.empty()) {
    if (c.now.times.empty() || c.all.numbers() != c.all.scalars()) return std::nullopt;
    const std::optional<SpeltFormat> epoch = EpochFormat(c.all);
    const SeenTimeFormat& now = CommonestFormat(c.now.times);
    if (!epoch) return std::nullopt;
    return ChangedTimeFormat(c, *epoch, SpellFormat(now, SecondsOf(c.context.at.time)), now.occurrences,
                             now.pattern);
  }
  if (Ratio(c.all.count(profile::kTime), c.all.scalars()) < kNearlyAll) return std::nullopt;
  const double latest = c.all.sample.empty() ? std::nan("") : c.all.sample.back().number;
  const double near = std::isnan(latest) ? SecondsOf(c.context.at.time) : latest;
  const auto before = [&] { return SpellFormat(CommonestFormat(c.all.times), SecondsOf(c.context.at.time)); };
  const bool as_ever = c.now.count(profile::kTime) == c.now.scalars() && c.all.times.size() == 1 &&
                       c.now.times.size() == 1 && c.now.times[0].pattern == c.all.times[0].pattern &&
                       c.now.times[0].style.first_max == 0;
  if (as_ever) return std::nullopt;
  if (MaybeFinding found = OtherTimeFormat(c, before(), near)) return found;
  if (c.now.numbers() != 0 && c.all.numbers() == 0) {
    profile::Occurrences numbers = c.now.classes[profile::kNumber];
    numbers.Merge(c.now.classes[profile::kNumberText]);
    const SpeltFormat now = EpochFormat(c.now).value_or(SpeltFormat{});
    return ChangedTimeFormat(c, before(), now, numbers, "number");
  }
  const profile::Occurrences& texts = c.now.classes[profile::kText];
  if (texts.count == 0 || (c.all.count(profile::kText) != 0 &&
                           (texts.count < c.now.scalars() || c.Witnesses() < kValuesForShare)))
    return std::nullopt;
  return ChangedTimeFormat(c, before(), {.example = c.now.text_example}, texts, "text");
}

const FieldDetectorRegistration kTimeFormatDetector(FieldGroup::kValues, 20, DetectTimeFormat);

}  // namespace
}  // namespace weir::detect
