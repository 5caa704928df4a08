// Numbers that a repair rescales: against other factors, against only some having changed, and against a
// change of meaning.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "detect/detectors/detectors.h"
#include "profile/number.h"
#include "repair/proof/weighing.h"

namespace weir::repair {
namespace {

using Digits = Conversion::Digits;

constexpr double kMostUnlike = 0.25;
constexpr double kMostSurprise = 6;
// The evidence, in nats, that some values are on the wrong side of a repair: to doubt it, and to be sure.
constexpr double kEvidenceToDoubt = 1;
constexpr double kEvidenceToRefute = 8;
constexpr double kMistakesToRisk = 0.02;

// A number out of its dress is taken as the repair reads it.
double SourceOf(const Edit& edit) {
  return NumberIn(edit.source).value_or(NumberIn(edit.result).value_or(0));
}

// How far, in all, the results lie from the sources divided by this factor. Nothing if rounding cannot
// explain it.
std::optional<double> Misfit(const Edits& edits, double factor, double unit) {
  double misfit = 0;
  for (const Edit* edit : edits) {
    const double result = *NumberIn(edit->result);
    const double gap = std::fabs(SourceOf(*edit) / factor - result);
    const double noise = 1e-12 * std::fabs(result);
    if (gap > noise && (gap >= unit + noise || IsMultiple(SourceOf(*edit) / factor, unit)))
      return std::nullopt;
    misfit += gap;
  }
  return misfit;
}

// Whether different numbers all move by one amount. Among large ones, a rounded factor near 1 would do the
// same.
bool IsShift(const Edits& edits, double unit) {
  const auto moved = [](const Edit* edit) { return *NumberIn(edit->result) - SourceOf(*edit); };
  const Edit* first = edits.front();
  return std::ranges::any_of(edits, [&](const Edit* edit) { return SourceOf(*edit) != SourceOf(*first); }) &&
         std::ranges::all_of(
             edits, [&](const Edit* edit) { return std::fabs(moved(edit) - moved(first)) < unit / 10; });
}

// Whether history has had numbers like one that the repair converts, or like what one that it leaves would
// be. Round numbers are commoner than any sample shows, so here no odds are long enough.
bool OldAndNewMeet(const FieldTrial& trial, const Conversion& conversion) {
  const NumberModel& model = trial.model.numbers;
  const auto could_be = [&](double number) {
    return number != 0 && model.HasHad(number) && model.HasDigitsOf(Figure(number));
  };
  return std::ranges::any_of(trial.numbers, [&](const Edit* edit) { return could_be(SourceOf(*edit)); }) ||
         std::ranges::any_of(trial.untouched, [&](const Edit* edit) {
           return could_be(NumberIn(edit->source).value_or(0) / conversion.factor);
         });
}

MaybeEvidence WeighShares(const FieldTrial& trial, const Conversion& conversion, const Testimony& testimony) {
  std::vector<Odds> touched = OddsOfNumbers(trial, conversion);
  const std::string change = Describe(conversion);
  const std::string question = fmt::format(
      "Which records have {} {}, and what field tells them from the others?", trial.name(), change);
  const auto untouched_from =
      std::stable_partition(touched.begin(), touched.end(), [](const Odds& one) { return one.touched; });
  if (untouched_from != touched.end() && !trial.subject.by_producer) {
    const Mixture mixture = FitMixture(touched);
    if (mixture.sure_mistakes > 0) {
      return Against(fmt::format("only some values of {} were {}, and the repair puts {} on the wrong side",
                                 trial.name(), change, Values(mixture.sure_mistakes)));
    }
    if (testimony.on_each_row || (mixture.mistakes <= kMistakesToRisk && !OldAndNewMeet(trial, conversion)))
      return std::nullopt;
    return Unproved(fmt::format("only some values of {} seem to be {}, and some could be either old or new",
                                trial.name(), change),
                    question);
  }
  const std::vector<Odds> untouched(untouched_from, touched.end());
  touched.erase(untouched_from, touched.end());
  const double spared = untouched.empty() ? 0 : EvidenceOfChanged(untouched);
  const double needless = EvidenceOfUnchanged(touched);
  const double doubt = std::max(spared, needless);
  if (doubt < (testimony.on_each_row ? kEvidenceToRefute : kEvidenceToDoubt)) return std::nullopt;
  const char* what = needless > spared ? "that the repair converts look right as they came"
                                       : "that it leaves alone look changed too";
  const std::string reason =
      fmt::format("not all values of {} seem to be {}: some {}", trial.name(), change, what);
  return doubt >= kEvidenceToRefute ? Against(reason) : Unproved(reason, question);
}

MaybeEvidence WeighLevel(const FieldTrial& trial, const Rescaling& rescaling) {
  detect::Rate level;
  for (const Counted& one : rescaling.sources)
    level = {level.hits + one.count * std::log10(std::fabs(one.number.value / rescaling.factor)),
             level.total + one.count};
  const double independent = std::min(level.total, 3.0 * static_cast<double>(rescaling.sources.size()));
  if (trial.unsettled || !trial.model.numbers.HasLeftLevel(level.share(), independent)) return std::nullopt;
  const double ratio = std::pow(10.0, level.share() - trial.model.numbers.Level(independent).center);
  return Unproved(fmt::format("after the repair the values of {} are about {:.2f} times their usual size, "
                              "which no batch has been",
                              trial.name(), ratio),
                  fmt::format("Does {} still mean the same?", trial.name()));
}

// Numbers that are only moved or cast need no unit proved. It is enough that no change of unit fits better.
MaybeEvidence WeighUnscaled(const FieldTrial& trial, const std::vector<Conversion>& ranked,
                            const Conversion& own) {
  const Conversion& best = ranked.front();
  const bool meaning = best.factor == 0 || best.digits == Digits::kFiner;
  const bool rounded = best.factor == 1 && best.digits == Digits::kCoarser;
  const double margin =
      best.score - (rounded ? std::ranges::find_if(ranked,
                                                   [](const Conversion& one) {
                                                     return one.factor == 1 && one.digits == Digits::kExact;
                                                   })
                                  ->score
                            : own.score);
  if (margin < (meaning || rounded ? kClearMargin : kClearMargin / 2)) return std::nullopt;
  const std::string reason = fmt::format("the values of {} look {} as well", trial.name(), Describe(best));
  if (margin >= 2 * kClearMargin && best.digits <= Digits::kRounded) return Against(reason);
  return Unproved(reason,
                  fmt::format("Has the unit, the precision or the meaning of {} changed?", trial.name()));
}

// Whether numbers that used to be written in full are now cut at some decimal. Their digits are too many
// for the ranking of factors to weigh.
bool CutShort(const FieldTrial& trial, double factor) {
  const auto decimals_of = [](std::string_view text) {
    profile::Number number;
    return profile::ReadNumber(text, number) ? number.decimals : 0;
  };
  std::map<int, double> by_decimals;
  for (const Edit* edit : trial.numbers) by_decimals[decimals_of(edit->source.text())] += edit->count;
  const auto [decimals, longest] = *by_decimals.rbegin();
  // Where most values end at one place, that is a format and no accident.
  const double finer_to_miss = 2 * longest > CountOf(trial.numbers) ? 0.5 : 3;
  const double resolved = decimals + std::log10(std::fabs(factor)) + 0.5;
  const profile::FieldProfile& all = trial.subject.history->all;
  const std::vector<double>& latest = all.SortedNumbers();
  const auto finer = std::ranges::count_if(
      latest, [&](double number) { return decimals_of(fmt::format("{}", number)) > resolved; });
  const double rare =
      trial.model.numbers.step() != 0 && all.decimals.high > resolved ? trial.model.numbers.long_share() : 0;
  const double share =
      std::max(detect::Ratio(static_cast<double>(finer), static_cast<double>(latest.size())), rare);
  return trial.model.numbers.long_share() > 0 && all.decimals.high != 0 &&
         share * CountOf(trial.numbers) >= finer_to_miss;
}

Evidence WeighFactor(const FieldTrial& trial, const RecordSample& sample,
                     const std::vector<Conversion>& ranked, const Conversion& own) {
  const Conversion& rival = *std::ranges::find_if(
      ranked, [&](const Conversion& one) { return !SameFactor(own.factor, one.factor); });
  const std::string question =
      fmt::format("What is the unit of {} now, and does it still mean the same?", trial.name());
  if (rival.score - own.score >= kClearMargin && rival.digits <= Digits::kRounded &&
      rival.surprise < kMostSurprise) {
    return Against(fmt::format("by their sizes and last digits the values of {} were {}, not {}",
                               trial.name(), Describe(rival), Describe({own.factor})));
  }
  if (own.score - rival.score < kClearMargin) {
    return Unproved(
        fmt::format("the values of {} may have been {}, or {}", trial.name(), Describe(own), Describe(rival)),
        question);
  }
  if (own.digits == Digits::kCoarser) {
    return Unproved(
        fmt::format("the values of {} were {}, so their last digits are gone", trial.name(), Describe(own)),
        "Can they send all digits again?");
  }
  const Conversion& nearest = *std::ranges::find_if(ranked, [&](const Conversion& one) {
    return !SameFactor(std::fabs(own.factor), std::fabs(one.factor));
  });
  if (trial.model.numbers.is_clock() && own.surprise < kMostSurprise)
    return Exact(fmt::format("{} was {}; no other factor gives times near the usual ones", trial.name(),
                             Describe(own)));
  const profile::FieldProfile* repaired = sample.after_profile.Find(trial.subject.field);
  if (own.surprise >= kMostSurprise ||
      (repaired != nullptr && detect::Unlikeness(*trial.subject.history, *repaired) > kMostUnlike)) {
    return Unproved(fmt::format("even after the repair, the values of {} are spread otherwise than they were",
                                trial.name()),
                    question);
  }
  return Statistical(
      fmt::format("{} was {}: repaired, it fits its history in size, spread and last digits, and clearly "
                  "better than if it was {}",
                  trial.name(), Describe(own), Describe(nearest)));
}

// `evidence` is that for the factor.
Evidence WeighRounding(const FieldTrial& trial, const Rescaling& rescaling, const Conversion& own,
                       Evidence evidence) {
  const double usual = std::pow(10.0, -trial.model.numbers.decimals());
  if (rescaling.rounded == 0) {
    if (own.digits == Digits::kExact || own.digits == Digits::kCoarser || !evidence.proved() ||
        rescaling.unit >= usual)
      return evidence;
    return Unproved(fmt::format("the repair leaves {} with more decimals than it ever had", trial.name()),
                    "Are the further digits real?");
  }
  const bool to_usual = trial.model.numbers.step() != 0 && rescaling.unit < usual * 1.01;
  if (evidence.grade == Grade::kAgainst || (own.digits == Digits::kRounded && to_usual)) return evidence;
  const bool finer = own.digits == Digits::kFiner || trial.model.numbers.is_clock();
  if (rescaling.factor != 1 && finer && evidence.proved() &&
      (to_usual || (trial.model.numbers.is_clock() && usual == 1))) {
    evidence.rounds = true;
    evidence.reason +=
        fmt::format(". It rounds {} to the resolution that the field always had", Values(rescaling.rounded));
    return evidence;
  }
  if (trial.subject.lossy) return evidence;
  return Loss(fmt::format("{} loses digits in {}{}", trial.name(), Values(rescaling.rounded),
                          evidence.proved() ? "" : ", and " + evidence.reason));
}

}  // namespace

std::optional<Rescaling> FindRescaling(const Edits& edits) {
  Rescaling rescaling;
  std::vector<double> ratios;
  for (const Edit* edit : edits) {
    const double source = SourceOf(*edit);
    const Figure result(*NumberIn(edit->result));
    if (source != 0) rescaling.sources.push_back({Figure(source), edit->count});
    if (source != 0)
      rescaling.source_unit =
          std::min(rescaling.source_unit, std::pow(10.0, rescaling.sources.back().number.grain));
    if (result.digits == 0) continue;
    ratios.push_back(source / result.value);
    rescaling.unit = std::min(rescaling.unit, std::pow(10.0, std::max(result.grain, result.decade() - 11)));
  }
  const double median = detect::Median(ratios);
  if (median == 0 || rescaling.sources.empty()) return std::nullopt;
  std::vector<double> factors = {1};
  factors.insert(factors.end(), UsualFactors().begin(), UsualFactors().end());
  for (int digits = 1; digits <= 10; ++digits) {
    factors.push_back(std::stod(fmt::format("{:.{}g}", median, digits)));
    factors.push_back(1 / std::stod(fmt::format("{:.{}g}", 1 / median, digits)));
  }
  std::optional<double> least;
  for (const double factor : factors) {
    const std::optional<double> misfit = Misfit(edits, factor, rescaling.unit);
    // A plainer factor stands until another fits far better.
    if (misfit && (!least || *misfit + 1e-6 * rescaling.unit < *least / 4))
      std::tie(least, rescaling.factor) = std::pair(misfit, factor);
  }
  if (!least || (rescaling.factor != 1 && IsShift(edits, rescaling.unit))) return std::nullopt;
  for (const Edit* edit : edits) {
    const double result = *NumberIn(edit->result);
    // What a 32-bit float adds to a number is no digit of it.
    const double noise =
        std::max(std::min(2e-7 * std::fabs(result), rescaling.unit / 2000), 2e-14 * std::fabs(result));
    rescaling.rounded += std::fabs(SourceOf(*edit) / rescaling.factor - result) > noise ? edit->count : 0;
  }
  return rescaling;
}

std::vector<Odds> OddsOfNumbers(const FieldTrial& trial, const Conversion& conversion) {
  std::vector<Odds> odds;
  for (const Edits* edits : {&trial.numbers, &trial.kept, &trial.untouched}) {
    for (const Edit* edit : *edits) {
      const Figure number(NumberIn(edit->source).value_or(0));
      if (number.digits == 0) continue;
      odds.push_back(
          {OddsOfConversion(trial.model.numbers, conversion, number), edit->count, edits == &trial.numbers});
    }
  }
  return odds;
}

MaybeEvidence WeighNumbers(const FieldTrial& trial, const RecordSample& sample, const Testimony& testimony) {
  Edits edits = trial.numbers;
  std::optional<Rescaling> rescaling = FindRescaling(edits);
  if (edits.empty() || (rescaling && rescaling->factor == 1)) {
    const auto numeric = [](const Edit* edit) { return NumberIn(edit->source) && NumberIn(edit->result); };
    std::ranges::copy_if(trial.kept, std::back_inserter(edits), numeric);
    // A step that touches only short numbers, say, has no fair sample of them.
    if (!edits.empty() && !trial.subject.by_producer && trial.subject.source == trial.subject.field)
      std::ranges::copy_if(trial.untouched, std::back_inserter(edits), numeric);
    rescaling = FindRescaling(edits);
  }
  const bool witnessed = testimony.evidence && testimony.evidence->proved();
  if (!rescaling || !trial.model.numeric()) {
    if (trial.numbers.empty() || witnessed) return std::nullopt;
    return Unproved(
        fmt::format("the repair computes new numbers for {}, and history cannot tell whether they are right",
                    trial.name()),
        fmt::format("How do they compute {} now?", trial.name()));
  }
  const std::vector<Conversion> ranked =
      RankConversions(trial.model.numbers, rescaling->sources, rescaling->factor);
  const Conversion& own = *std::ranges::find_if(
      ranked, [&](const Conversion& one) { return SameFactor(rescaling->factor, one.factor); });
  if (rescaling->factor == 1) {
    MaybeEvidence doubt = witnessed || trial.unsettled ? std::nullopt : WeighUnscaled(trial, ranked, own);
    if (!doubt && !witnessed) doubt = WeighLevel(trial, *rescaling);
    if (trial.numbers.empty()) return doubt;
    const Evidence undressed =
        Exact(fmt::format("{} keeps the digits of each value, as a plain number", trial.name()));
    return WeighRounding(trial, *rescaling, {}, doubt.value_or(undressed));
  }
  Evidence evidence = witnessed ? *testimony.evidence : WeighFactor(trial, sample, ranked, own);
  // Digits that only this factor explains outweigh an odd day. A rounded conversion's fit any factor.
  const bool by_digits =
      own.digits == Digits::kRounded ||
      !SameNumber(trial.model.numbers.step() * std::fabs(own.factor), rescaling->source_unit);
  if (evidence.grade == Grade::kStatistical && !by_digits && trial.untouched.empty())
    evidence = WeighLevel(trial, *rescaling).value_or(evidence);
  if (evidence.proved() && CutShort(trial, own.factor)) {
    evidence = Unproved(fmt::format("the values of {} were {}, and have fewer decimals than that would give",
                                    trial.name(), Describe(own)),
                        "Can they send all digits again, or do the last ones not matter?");
  }
  // Digits that the conversion does not explain may be those of unchanged values, so that rival is heard
  // first.
  Conversion strict = own;
  if (own.digits == Digits::kFiner && !evidence.proved()) strict.digits = Digits::kExact;
  const MaybeEvidence doubt = WeighShares(trial, strict, testimony);
  const bool in_part = !trial.untouched.empty() && !trial.subject.by_producer;
  if (doubt && (evidence.proved() || in_part || doubt->grade == Grade::kAgainst) &&
      evidence.grade != Grade::kAgainst)
    evidence = *doubt;
  evidence = WeighRounding(trial, *rescaling, own, std::move(evidence));
  if (evidence.proved() && trial.subject.by_value && !trial.model.numbers.is_clock())
    evidence.reason += ". Its condition goes by the value, so it holds for the backlog alone";
  return evidence;
}

}  // namespace weir::repair
