#include <algorithm>
#include <cmath>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

using profile::Trait;

bool IsCaseTrait(Trait trait) {
  return trait == profile::kHasUpper || trait == profile::kHasLower || trait == profile::kStartsUpper ||
         trait == profile::kStartsLower;
}

double TraitShare(const profile::FieldProfile& field, Trait trait) {
  return Ratio(field.traits[trait].count, field.count(profile::kText));
}

// One busy name with an apostrophe is no new format.
size_t ValuesWith(const profile::FieldProfile& now, Trait trait) {
  if (now.many_values) return now.traits[trait].count;
  return std::ranges::count_if(now.values, [&](const profile::Value& value) {
    return value.text.empty() || (profile::TraitsOf(value.text) >> trait & 1) != 0;
  });
}

// Ids and codes: many values, all of one length.
bool IsRigid(const profile::FieldProfile& all) {
  return all.length.fixed() && all.count(profile::kText) >= kValuesForRule &&
         all.Distinct() >= kValuesForHabit;
}

bool BreaksRigidFormat(const FieldCase& c, Trait trait) {
  const bool symbol = trait >= profile::kHasHyphen && trait <= profile::kHasOtherSymbol;
  const bool gained = c.all.traits[trait].count == 0 && c.now.traits[trait].count != 0;
  const bool lost = TraitShare(c.all, trait) == 1 && TraitShare(c.now, trait) < 1;
  return (gained && (symbol || trait == profile::kHasUpper || trait == profile::kHasLower ||
                     trait == profile::kHasSpace)) ||
         (lost && symbol);
}

Finding ChangedTrait(const FieldCase& c, Trait trait, Severity severity, double before) {
  const double now = TraitShare(c.now, trait);
  const bool new_trait = c.all.traits[trait].count == 0;
  Finding finding = c.Found(Kind::kFormatChanged, severity, new_trait ? c.now.traits[trait].line : 0,
                            std::fabs(now - before));
  finding.detail.format = IsCaseTrait(trait) ? FormatChange::kCase : FormatChange::kText;
  finding.subject = Name(*finding.detail.format);
  finding.detail.expected_rate = before;
  if (IsCaseTrait(trait)) {
    finding.detail.expected_case = CaseOf(c.all);
  } else {
    finding.detail.trait = Describe(trait);
  }
  std::string examples;
  if (std::fabs(now - before) > kNearlyAll && !c.now.text_example.empty() && !c.all.text_example.empty()) {
    finding.detail.example = c.now.text_example;
    examples = fmt::format(" (now like {}, before like {})", AsQuoted(c.now.text_example),
                           AsQuoted(c.all.text_example));
  }
  return Worded(std::move(finding),
                fmt::format("{} changed its {}: {} of its values {}, and {} did{}", c.name(),
                            IsCaseTrait(trait) ? "letter case" : "format", AsPercent(now), Describe(trait),
                            AsPercent(before), examples),
                fmt::format("{} {}", AsPercent(before), Describe(trait)),
                fmt::format("{} {}", AsPercent(now), Describe(trait)));
}

MaybeFinding ChangedLength(const FieldCase& c) {
  const profile::Range& before = c.all.length;
  const profile::Range& now = c.now.length;
  // A counter in an id grows by one digit in time, so that much is allowed.
  if (!IsRigid(c.all) || (now.low >= before.low && now.high <= before.high + 1)) return std::nullopt;
  const bool whole = now.high < before.low || now.low > before.high;
  if (!whole && c.all.count(profile::kText) < kValuesForHabit * c.now.count(profile::kText))
    return std::nullopt;
  Finding finding = c.Found(Kind::kFormatChanged, BreakingIf(whole && c.Witnesses() >= kValuesForShare), 0,
                            whole ? 1 : Ratio(1, c.now.scalars()));
  finding.subject = "text";
  finding.detail.format = FormatChange::kText;
  finding.detail.trait = "length";
  const std::string observed = now.fixed() ? fmt::format("{} characters", now.low)
                                           : fmt::format("{} to {} characters", now.low, now.high);
  return Worded(std::move(finding),
                fmt::format("{} has values of {}; they always had {}", c.name(), observed, before.low),
                fmt::format("{} characters", before.low), observed);
}

MaybeFinding DetectTextFormat(const FieldCase& c) {
  const auto texts = static_cast<double>(c.now.count(profile::kText));
  if (texts == 0 || c.all.count(profile::kText) * 2 < c.all.scalars()) return std::nullopt;
  const double witnesses = std::min(texts, c.Witnesses());
  const bool rigid = IsRigid(c.all);
  MaybeFinding best;
  double best_score = 0;
  for (size_t i = 0; i < profile::kTraitCount; ++i) {
    const auto trait = static_cast<Trait>(i);
    const double before = TraitShare(c.all, trait);
    const double now = TraitShare(c.now, trait);
    const bool broken = rigid && BreaksRigidFormat(c, trait);
    // A format is what nearly all values have or lack. Other shares follow the content.
    const bool settled = before <= kSome || before >= kNearlyAll;
    if (!broken && (std::fabs(now - before) < (settled ? kQuarter : kChangeOfUnsettledTrait) ||
                    witnesses < (std::fabs(now - before) < kMost ? kValuesForShare : kFewValues)))
      continue;
    const double draws = c.all.many_values
                             ? c.all.count(profile::kText)
                             : std::min(c.all.count(profile::kText), kValuesForShare * c.all.values.size());
    RateBand band = c.Band([&](const FieldSummary& one) {
      return RateOf(one.traits.empty() ? 0 : one.traits[trait], one.classes[profile::kText]);
    });
    if (band.total == 0) band = BandOf({{before * draws, draws}});
    band.total = std::min(band.total, draws);
    if (!broken &&
        std::fabs(band.Surprise({now * witnesses, witnesses})) < c.context.bar + kSurpriseOfManyTraits)
      continue;
    if (!broken && std::fabs(now - before) < kMost && now > before &&
        ValuesWith(c.now, trait) < kWitnessesOfValue)
      continue;
    // Ids that start with a counter or a hash move from digits to letters by themselves.
    if (!broken && (trait == profile::kStartsDigit ||
                    (IsCaseTrait(trait) && TraitShare(c.now, profile::kStartsDigit) > kQuarter &&
                     trait >= profile::kStartsUpper)))
      continue;
    const bool whole = std::fabs(now - before) >= kMost;
    const double score =
        std::fabs(now - before) + (broken || whole ? 1 : 0) + (IsCaseTrait(trait) && whole ? kQuarter : 0);
    if (score <= best_score) continue;
    best_score = score;
    // In a file, a few odd codes are the slips of those who type them. Nobody types ids.
    const double odd = std::fabs(now - before);
    const bool slips =
        c.context.extent != Extent::kPiece && c.role() != Role::kId && odd < kFew && odd * texts < kFewValues;
    best = ChangedTrait(c, trait, BreakingIf((broken && !slips) || whole), before);
  }
  return best ? best : ChangedLength(c);
}

const FieldDetectorRegistration kTextFormatDetector(FieldGroup::kValues, 90, DetectTextFormat);

}  // namespace

LetterCase CaseOf(const profile::FieldProfile& field) {
  if (TraitShare(field, profile::kHasLower) < kTrace) return LetterCase::kUpper;
  return TraitShare(field, profile::kHasUpper) < kTrace ? LetterCase::kLower : LetterCase::kMixed;
}

}  // namespace weir::detect
