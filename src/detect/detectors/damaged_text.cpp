// Text that was cut short, or whose accents were garbled or lost.

#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// New categories that are the start of a known one, and end where the batch's texts do.
size_t CutCategories(const FieldCase& c, uint32_t length) {
  return std::ranges::count_if(c.now.values, [&](const profile::Value& value) {
    return value.text.size() + 1 >= length && c.all.FindValue(value.hash) == nullptr &&
           std::ranges::any_of(
               c.all.values, [&](const profile::Value& known) { return known.text.starts_with(value.text); });
  });
}

// Cutting leaves a text's start as it was, and a new kind of code does not.
bool StartsAsBefore(const FieldCase& c) {
  for (size_t i = 0; i < profile::kEndsSpace; ++i) {
    const double before = Ratio(c.all.traits[i].count, c.all.count(profile::kText));
    const double now = Ratio(c.now.traits[i].count, c.now.count(profile::kText));
    if (now - before > kHalf ||
        (before - now > kHalf && (i >= profile::kStartsUpper || c.all.length.fixed())))
      return false;
  }
  return true;
}

MaybeFinding DetectCutText(const FieldCase& c) {
  if (c.now.count(profile::kText) == 0 || c.now.length.high >= c.all.length.high || c.usual().empty())
    return std::nullopt;
  uint32_t length = c.now.traits[profile::kHasNonAscii].count == 0 ? c.now.length.high : 0;
  for (const profile::Sample& one : c.now.sample) length = std::max(length, one.length);
  const auto had_longer = [&](const FieldSummary* one) { return one->longest > length; };
  if (Ratio(std::ranges::count_if(c.usual(), had_longer), c.usual().size()) < kNearlyAll) return std::nullopt;
  const auto share_from = [](const std::vector<profile::Sample>& sample, uint32_t least) {
    return Ratio(
        std::ranges::count_if(sample, [&](const profile::Sample& one) { return one.length >= least; }),
        sample.size());
  };
  const double longer = share_from(c.all.sample, length + 1);
  // A space at the end of a cut text is often dropped.
  const double at_limit = share_from(c.now.sample, length - 1);
  const size_t cut = CutCategories(c, length);
  if (longer < kFew || at_limit - share_from(c.all.sample, length - 1) + longer < kHalf * longer)
    return std::nullopt;
  if (cut == 0 && (!c.all.many_values || c.now.Distinct() < kFewValues || !StartsAsBefore(c)))
    return std::nullopt;
  const std::optional<Severity> severity =
      c.context.SeverityOf(-static_cast<double>(c.now.Distinct()) * std::log(std::max(1 - longer, kFew)) +
                           static_cast<double>(cut) * kEvidenceOfCutValue);
  if (!severity) return std::nullopt;
  Finding finding = c.Found(Kind::kPrecisionLost, *severity, 0, longer);
  finding.subject = "length";
  finding.detail.length = length;
  return Worded(std::move(finding),
                fmt::format("{} is cut at {} characters; {} of its values used to be longer", c.name(),
                            length, AsPercent(longer)),
                fmt::format("{} longer than {} characters", AsPercent(longer), length), "none longer");
}

MaybeFinding DetectGarbling(const FieldCase& c) {
  const Rate now = RateOf(c.now.garbled.count, c.now.traits[profile::kHasNonAscii].count);
  const auto had_as_many = [&](const FieldSummary* one) {
    return one->garbled != 0 &&
           kRiseOverAnyBatch * Ratio(one->garbled, one->scalars()) > Ratio(now.hits, c.now.scalars());
  };
  if (now.share() < kSome || c.all.searched == 0 || std::ranges::any_of(c.usual(), had_as_many))
    return std::nullopt;
  // Against the sound accents of the past, if it had any.
  const double evidence = std::max(
      EvidenceOfRise(now, RateOf(c.all.garbled.count,
                                 std::min(c.all.traits[profile::kHasNonAscii].count, c.all.searched))),
      EvidenceOfRise(RateOf(c.now.garbled.count, c.now.scalars()),
                     RateOf(c.all.garbled.count, c.all.searched)));
  // One garbled text may have been pasted in by a person.
  const bool all_of_them = now.share() >= kNearlyAll && c.all.garbled.count == 0;
  const std::optional<Severity> severity =
      c.context.SeverityOf(evidence + (all_of_them ? kEvidenceOfArtifact : 0));
  if (!severity) return std::nullopt;
  Finding finding =
      c.Found(Kind::kFormatChanged, *severity, c.now.garbled.line, Ratio(now.hits, c.now.scalars()));
  finding.detail.format = FormatChange::kGarbled;
  finding.subject = Name(FormatChange::kGarbled);
  return Worded(std::move(finding),
                fmt::format("{} has garbled characters{}, as when text is read in the wrong encoding",
                            c.name(), InPart(c.now.garbled.count, c.now.scalars(), "value")),
                "sound accents",
                fmt::format("garbled ones in {}", AsPercent(Ratio(now.hits, c.now.scalars()))));
}

MaybeFinding DetectLostAccents(const FieldCase& c) {
  if (c.now.count(profile::kText) == 0 || c.now.traits[profile::kHasNonAscii].count != 0 ||
      c.all.traits[profile::kHasNonAscii].count == 0 || !c.learned() || c.now.Distinct() < kFewValues)
    return std::nullopt;
  const auto accents = [](const FieldSummary& one) {
    return RateOf(one.traits.empty() ? 0 : one.traits[profile::kHasNonAscii], one.classes[profile::kText]);
  };
  if (std::ranges::any_of(c.usual(), [&](const FieldSummary* one) { return accents(*one).hits == 0; }))
    return std::nullopt;
  const RateBand band = c.Band(accents);
  const std::optional<Severity> severity =
      c.context.SeverityOf(-c.Witnesses() * std::log(std::max(1 - band.low, kFew)));
  if (!severity || band.usual < kFew) return std::nullopt;
  Finding finding = c.Found(Kind::kFormatChanged, *severity, 0, band.usual);
  finding.detail.format = FormatChange::kText;
  finding.detail.trait = Describe(profile::kHasNonAscii);
  finding.subject = Name(FormatChange::kText);
  return Worded(std::move(finding),
                fmt::format("{} lost its accents: none of its values has one, and {} did", c.name(),
                            AsPercent(band.usual)),
                AsPercent(band.usual) + " with accents", "none with accents");
}

const FieldDetectorRegistration kGarblingDetector(FieldGroup::kValues, 66, DetectGarbling);
const FieldDetectorRegistration kCutTextDetector(FieldGroup::kValues, 67, DetectCutText);
const FieldDetectorRegistration kLostAccentsDetector(FieldGroup::kValues, 91, DetectLostAccents);

}  // namespace
}  // namespace weir::detect
