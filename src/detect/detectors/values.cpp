#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr size_t kMostValuesInDetail = 20;

using ValueList = std::vector<const profile::Value*>;

void SortByCount(ValueList& values) {
  std::stable_sort(values.begin(), values.end(),
                   [](const auto* a, const auto* b) { return a->occurrences.count > b->occurrences.count; });
}

// Values that were in every batch, and would be in this one.
ValueList GoneValues(const FieldCase& c) {
  ValueList gone;
  for (const profile::Value& value : c.all.values) {
    if (Ratio(value.occurrences.count, c.all.scalars()) < kTrace || c.now.FindValue(value.hash) != nullptr)
      continue;
    if (BandOfValue(c, value.hash).Surprise(RateOf(0, c.now.scalars())) <=
        -c.context.bar - kSurpriseOfManyTraits)
      gone.push_back(&value);
  }
  SortByCount(gone);
  return gone;
}

std::vector<std::string> FirstTexts(const ValueList& values) {
  std::vector<std::string> texts;
  for (const profile::Value* value : values) {
    if (texts.size() < kMostValuesInDetail) texts.push_back(value->text);
  }
  return texts;
}

std::string ListValues(const ValueList& values) {
  std::vector<std::string> quoted;
  for (const profile::Value* value : values) {
    if (quoted.size() < kSeveral) quoted.push_back(AsQuoted(value->text));
  }
  if (values.size() > quoted.size()) quoted.push_back(fmt::format("{} more", values.size() - quoted.size()));
  return ListInWords(quoted);
}

// Each gone value with the one new value that can be its heir: by a share that no other has, or by spelling.
ValueMapping PairValues(const FieldCase& c, const ValueList& gone, const ValueList& added) {
  ValueMapping mapping;
  for (const profile::Value* old : gone) {
    const RateBand band = BandOfValue(c, old->hash);
    ValueList heirs;
    for (const profile::Value* value : added) {
      if (std::fabs(band.Surprise(RateOf(value->occurrences.count, c.now.scalars()))) < kWithinLuck)
        heirs.push_back(value);
    }
    if (heirs.size() > 1) {
      std::erase_if(heirs, [&](const auto* value) {
        return ToLower(value->text.substr(0, 2)) != ToLower(old->text.substr(0, 2));
      });
    }
    if (heirs.size() != 1 || old->text.empty() || mapping.Contains(heirs[0]->text)) return {};
    mapping.Set(heirs[0]->text, old->text);
  }
  return mapping;
}

MaybeFinding ChangedSet(const FieldCase& c) {
  ValueList added;
  profile::Occurrences novel;
  for (const profile::Value& value : c.now.values) {
    if (c.all.FindValue(value.hash) != nullptr) continue;
    added.push_back(&value);
    novel = {novel.count + value.occurrences.count,
             novel.count == 0 ? value.occurrences.line : std::min(novel.line, value.occurrences.line)};
  }
  SortByCount(added);
  const ValueList gone = GoneValues(c);
  // A set is closed if new values have long stopped coming; a new one then matters once it has a share to
  // speak of.
  const double share = Ratio(novel.count, c.now.scalars());
  const auto rare = std::count_if(c.all.values.begin(), c.all.values.end(), [&](const auto& v) {
    return Ratio(v.occurrences.count, c.all.scalars()) < kHardlyAny;
  });
  const RateBand band = c.Band([](const FieldSummary& one) {
    return Rate{std::isnan(one.drift) ? 0 : one.drift * one.scalars(), static_cast<double>(one.scalars())};
  });
  // A snapshot's rows stay, so many that take a new value at once were relabelled.
  const bool closed =
      rare == 0 || (c.context.arrives == Arrives::kSnapshots && novel.count >= kValuesForShape);
  const bool surprising = c.all.MainClass() == profile::kText &&
                          share >= (closed ? kShareOfNewCategory : kMany) && novel.count >= kSeveral &&
                          (closed || added.size() >= kSeveral) &&
                          band.Surprise(RateOf(novel.count, c.now.scalars())) >= c.context.bar;
  if (gone.empty() && !surprising) return std::nullopt;

  Finding finding = c.Found(Kind::kValuesChanged, Severity::kWarning, novel.line, share);
  finding.detail.new_values = FirstTexts(added);
  finding.detail.gone_values = FirstTexts(gone);
  const std::string came = ListValues(added);
  const std::string went = ListValues(gone);
  ValueMapping mapping = PairValues(c, gone, added);
  if (!mapping.empty()) {
    // A field with one value, such as a version, moves on by itself.
    finding.severity = BreakingIf(c.all.values.size() > 1);
    finding.subject = "respelt";
    finding.detail.mapping = std::move(mapping);
    return Worded(std::move(finding), fmt::format("{} has {} in the place of {}", c.name(), came, went), went,
                  came);
  }
  std::vector<std::string> parts;
  if (!added.empty())
    parts.push_back(fmt::format("has new values ({}) in {} of records", came, AsPercent(share)));
  if (!gone.empty()) parts.push_back("no longer has " + went);
  return Worded(std::move(finding), fmt::format("{} {}", c.name(), Join(parts, " and ")),
                gone.empty() ? Count(static_cast<int64_t>(c.all.values.size()), "known value") : went,
                added.empty() ? "absent" : came);
}

MaybeFinding ChangedMix(const FieldCase& c) {
  MaybeFinding best;
  double largest = kSmallestMixChange;
  for (const profile::Value& before : c.all.values) {
    const profile::Value* value = c.now.FindValue(before.hash);
    const Rate now = RateOf(value != nullptr ? value->occurrences.count : 0, c.now.scalars());
    if (std::fabs(now.share() - Ratio(before.occurrences.count, c.all.scalars())) < kSmallestMixChange)
      continue;
    const RateBand band = BandOfValue(c, before.hash);
    // A mix that swings has heavy tails: it must leave its band by as much again.
    const double beyond = std::max(now.share() - band.high, band.low - now.share());
    // In a long tail of rare values, one of them has its day now and then.
    if (band.usual < 2 * kTrace && beyond < 2 * kSmallestMixChange) continue;
    if (beyond < largest || beyond < kSwingOfVariety * (band.high - band.low) ||
        std::fabs(band.Surprise(now)) < c.context.bar + kSurpriseToBeSure)
      continue;
    largest = beyond;
    best = ShiftedMix(c.path, before.text, band.usual, now.share());
  }
  return best;
}

// A settled set of texts has given way to others, and not only to another spelling.
MaybeFinding DetectReplacedSet(const FieldCase& c) {
  if (c.all.MainClass() != profile::kText || c.now.MainClass() != profile::kText ||
      c.all.values.size() <= 2 || !c.learned() || c.now.Distinct() < 2 * c.all.values.size() ||
      c.Witnesses() < kValuesForHabit || !IsCategory(c.history))
    return std::nullopt;
  const double share = Drift(c.history, c.now);
  if (share < kMost ||
      std::ranges::any_of(c.usual(), [](const FieldSummary* one) { return one->drift > kSome; }))
    return std::nullopt;
  const std::string before = Count(std::ssize(c.all.values), "known value");
  const std::string now = c.now.many_values ? fmt::format("over {} values", profile::kMaxValues)
                                            : Count(std::ssize(c.now.values), "value");
  Finding finding = c.Found(Kind::kValuesChanged, Severity::kBreaking, 0, share);
  finding.subject = "replaced";
  return Worded(
      std::move(finding),
      fmt::format(
          "{} seems to hold something else: it has {} where it had {}, and {} of its records have a new one",
          c.name(), now, before, AsPercent(share)),
      before, now);
}

// Whether each batch has its own few of the values, as the teams of a day's games are.
bool Rotates(const FieldCase& c) {
  std::vector<double> kept;
  for (size_t i = 1; i < c.usual().size(); ++i) {
    const FieldSummary& before = *c.usual()[i - 1];
    const FieldSummary& after = *c.usual()[i];
    Rate share;
    for (const ValueCount& value : after.common) {
      const double now = Ratio(value.count, after.scalars());
      share = {share.hits + std::min(now, Ratio(before.CountOf(value.hash), before.scalars())),
               share.total + now};
    }
    if (share.total > kHalf) kept.push_back(share.share());
  }
  std::ranges::sort(kept);
  return kept.size() >= kBatchesToLearn && Quantile(kept, 1 - kMost) < kHalf + kSome;
}

MaybeFinding DetectValues(const FieldCase& c) {
  if (c.now.many_values || !IsCategory(c.history) || Rotates(c)) return std::nullopt;
  if (c.role() == Role::kCalendar && NamesMonthsOrDays(c.now)) return std::nullopt;
  const MaybeFinding found = ChangedSet(c);
  return found ? found : ChangedMix(c);
}

const FieldDetectorRegistration kReplacedSetDetector(FieldGroup::kValues, 75, DetectReplacedSet);
const FieldDetectorRegistration kValuesDetector(FieldGroup::kStatistics, 10, DetectValues);

}  // namespace

RateBand BandOfValue(const FieldCase& c, uint32_t hash) {
  return c.Band([&](const FieldSummary& one) { return RateOf(one.CountOf(hash), one.scalars()); });
}

Finding ShiftedMix(const FieldPath& field, std::string_view value, double before, double now) {
  return Worded({.kind = Kind::kValuesChanged, .severity = Severity::kWarning, .field = field},
                fmt::format("the mix of {} shifted: {} went from {} to {} of records", field.str(),
                            AsQuoted(value), AsPercent(before), AsPercent(now)),
                fmt::format("{} in {}", AsQuoted(value), AsPercent(before)),
                fmt::format("{} in {}", AsQuoted(value), AsPercent(now)));
}

}  // namespace weir::detect
