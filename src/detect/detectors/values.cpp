#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr double kSmallestMixChange = 0.15;
constexpr size_t kMostNumericCategories = 12;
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
    if (value.occurrences.count * 50 < c.all.scalars() || c.now.FindValue(value.hash) != nullptr) continue;
    if (BandOfValue(c, value.hash).Surprise(RateOf(0, c.now.scalars())) <= -c.context.bar - 0.5)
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
    if (quoted.size() < 3) quoted.push_back(AsQuoted(value->text));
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
      if (std::fabs(band.Surprise(RateOf(value->occurrences.count, c.now.scalars()))) < 3)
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
  const auto rare = std::count_if(c.all.values.begin(), c.all.values.end(),
                                  [&](const auto& v) { return v.occurrences.count * 200 < c.all.scalars(); });
  const RateBand band = c.Band([](const FieldSummary& one) {
    return Rate{std::isnan(one.drift) ? 0 : one.drift * one.scalars(), static_cast<double>(one.scalars())};
  });
  const bool surprising = c.all.MainClass() == profile::kText && share >= (rare == 0 ? 0.03 : 0.3) &&
                          novel.count >= 3 && (rare == 0 || added.size() >= 3) &&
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
    if (band.usual < 0.04 && beyond < 2 * kSmallestMixChange) continue;
    if (beyond < largest || beyond < 1.5 * (band.high - band.low) ||
        std::fabs(band.Surprise(now)) < c.context.bar + 1)
      continue;
    largest = beyond;
    best = ShiftedMix(c.path, before.text, band.usual, now.share());
  }
  return best;
}

MaybeFinding DetectValues(const FieldCase& c) {
  if (c.now.many_values || !IsCategory(c.history)) return std::nullopt;
  const MaybeFinding found = ChangedSet(c);
  return found ? found : ChangedMix(c);
}

const FieldDetectorRegistration kValuesDetector(FieldGroup::kStatistics, 10, DetectValues);

}  // namespace

RateBand BandOfValue(const FieldCase& c, uint32_t hash) {
  return c.Band([&](const FieldSummary& one) {
    const auto at = std::find_if(one.common.begin(), one.common.end(),
                                 [&](const ValueCount& v) { return v.hash == hash; });
    return RateOf(at == one.common.end() ? 0 : at->count, one.scalars());
  });
}

Finding ShiftedMix(const FieldPath& field, std::string_view value, double before, double now) {
  return Worded({.kind = Kind::kValuesChanged, .severity = Severity::kWarning, .field = field},
                fmt::format("the mix of {} shifted: {} went from {} to {} of records", field.str(),
                            AsQuoted(value), AsPercent(before), AsPercent(now)),
                fmt::format("{} in {}", AsQuoted(value), AsPercent(before)),
                fmt::format("{} in {}", AsQuoted(value), AsPercent(now)));
}

bool IsCategory(const FieldHistory& history) {
  const profile::FieldProfile& all = history.all;
  if (all.values.empty() || all.MainClass() == profile::kTime || ChanceOfNewValue(all) > 0.02) return false;
  // A number that is the same throughout a batch is a date part or a run's number.
  const bool varies = std::any_of(history.recent.begin(), history.recent.end(),
                                  [](const FieldSummary& one) { return one.variety > 1.02; });
  if (all.numbers() * 2 < all.scalars()) return varies || all.values.size() == 1;
  const auto moved = std::count_if(history.recent.begin(), history.recent.end(),
                                   [](const FieldSummary& one) { return one.drift > 0.5; });
  return varies && moved == 0 && (all.zeros.count * 10 < all.numbers() * 8 || all.values.size() == 2) &&
         all.values.size() <= kMostNumericCategories;
}

}  // namespace weir::detect
