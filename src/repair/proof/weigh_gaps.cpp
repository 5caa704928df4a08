// Values that a repair takes away, makes up, writes over, or changes without need.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "repair/proof/values.h"
#include "repair/proof/weighing.h"
#include "time/calendar.h"

namespace weir::repair {
namespace {

// Such as "n/a" among numbers or dates.
bool IsWordForNothing(const FieldTrial& trial, const Json& value) {
  const profile::FieldProfile& all = trial.subject.history->all;
  return value.is_string() && all.scalars() != 0 && all.count(profile::kText) == 0 &&
         value.text().find_first_of("0123456789") == std::string::npos && all.count(profile::kBool) == 0;
}

// Whether the touched values differ by more than their spelling.
bool Vary(const std::vector<Edit>& edits, const Json Edit::* side) {
  const Json* first = nullptr;
  for (const Edit& edit : edits) {
    const Json& value = edit.*side;
    if (!edit.touched() || edit.result.is_null() || value.is_null()) continue;
    if (first == nullptr) first = &value;
    const bool same_words = !NumberIn(value) && !value.text().empty() &&
                            detect::Essence(value.text()) == detect::Essence(first->text());
    if (!same_words && !SameValue(*first, value)) return true;
  }
  return false;
}

}  // namespace

MaybeEvidence WeighVariety(const FieldTrial& trial) {
  const Subject& subject = trial.subject;
  const auto scalar = [](const Edit& edit) { return !edit.result.is_array() && !edit.result.is_object(); };
  if (Vary(subject.edits, &Edit::result) || !std::ranges::all_of(subject.edits, scalar)) return std::nullopt;
  const bool varied = subject.history->all.Distinct() > 1;
  // Times that were close fall together when they are put back in a coarser unit or format.
  const bool collapsed = trial.model.times.empty() && Vary(subject.edits, &Edit::source);
  const bool made_up =
      varied && !trial.filled.empty() && trial.filled.size() == subject.edits.size() && subject.values > 1;
  if (!collapsed && !made_up && !(subject.constant && varied)) return std::nullopt;
  return Against(fmt::format("the repair gives {} one constant value, where it used to vary", trial.name()));
}

MaybeEvidence WeighEmptied(const FieldTrial& trial) {
  const Subject& subject = trial.subject;
  Edits emptied;
  std::ranges::copy_if(trial.emptied, std::back_inserter(emptied), [&](const Edit* edit) {
    return !edit->source.is_null() && !(edit->touched() && IsWordForNothing(trial, edit->source));
  });
  if (emptied.empty()) {
    if (trial.emptied.empty() || subject.swapped) return std::nullopt;
    return Exact(
        fmt::format("the words that the repair takes out of {} say that there is no value", trial.name()));
  }
  const Json& marker = emptied.front()->source;
  const bool one_marker = std::ranges::all_of(
      emptied, [&](const Edit* edit) { return edit->touched() && SameValue(edit->source, marker); });
  const bool genuine =
      trial.model.Known(marker) != nullptr ||
      (NumberIn(marker) ? trial.model.numbers.HasHad(*NumberIn(marker)) : trial.model.Admits(marker));
  const double count = CountOf(emptied);
  if (!one_marker || genuine) {
    const std::string reason = fmt::format("{} is left without a value in {} that had one", trial.name(),
                                           Count(std::llround(count), "record"));
    return subject.lossy ? Unproved(reason, "Are those values worthless?") : Loss(reason);
  }
  std::vector<detect::Rate> rates;
  rates.reserve(subject.history->recent.size());
  for (const detect::FieldSummary& one : subject.history->recent) rates.push_back(detect::MissingRate(one));
  const profile::FieldProfile& all = subject.history->all;
  if (rates.empty()) rates.push_back(detect::RateOf(all.missing(), all.slots));
  const bool in_their_place =
      all.missing() != 0 && (subject.blanks == 0 || subject.by_producer) &&
      detect::BandOf(rates).Surprise({count, count + subject.values + subject.blanks}) < 4;
  if (in_their_place) {
    return Statistical(
        fmt::format("{} never had the value that the repair takes out, which has come just where its empty "
                    "values used to be",
                    trial.name()));
  }
  return Unproved(fmt::format("{} never had the value that the repair takes out, but that has not just taken "
                              "the place of empty ones",
                              trial.name()),
                  "Does it stand for no value?");
}

MaybeEvidence WeighFilled(const FieldTrial& trial) {
  if (trial.filled.empty()) return std::nullopt;
  return Unproved(fmt::format("the repair gives {} {} that it did not come with", trial.name(),
                              Values(CountOf(trial.filled))),
                  "What would they have been?");
}

MaybeEvidence WeighDisplaced(const FieldTrial& trial) {
  double overwritten = 0;
  for (const Edit* edit : trial.displaced)
    overwritten += trial.model.Admits(edit->stood) && !SameValue(edit->stood, edit->result) ? edit->count : 0;
  if (overwritten == 0 || trial.subject.lossy) return std::nullopt;
  return Loss(fmt::format("the repair overwrites {} of {} with those of `{}`",
                          Count(std::llround(overwritten), "good value"), trial.name(),
                          trial.subject.source.str()));
}

std::vector<Odds> OddsOfEdits(const FieldTrial& trial) {
  std::vector<Odds> odds;
  const FieldModel& model = trial.model;
  for (const Edit& edit : trial.subject.edits) {
    if (!edit.touched() || edit.stood.is_null() || edit.result.is_null() ||
        SameValue(edit.stood, edit.result))
      continue;
    if (edit.stood != edit.source && !trial.subject.swapped) continue;
    const bool could_be =
        trial.subject.swapped || model.Known(edit.stood) != nullptr ||
        (NumberIn(edit.stood) ? model.numeric() : !model.times.empty() && model.times.Read(edit.stood));
    // One that the field could not have had shows that the change goes on.
    odds.push_back(
        {could_be ? model.Chance(edit.result) - model.Chance(edit.stood) : kLongestOdds, edit.count, true});
  }
  // A time that only the old format reads shows an old producer, whose other times the repair misreads.
  for (size_t i = 0; trial.subject.retimed && !trial.subject.by_producer && i < trial.untouched.size(); ++i) {
    const std::optional<double> time =
        model.times.empty() ? std::nullopt : model.times.Read(trial.untouched[i]->stood);
    if (time && !WithDayForMonth(*time)) odds.push_back({-kLongestOdds, trial.untouched[i]->count, false});
  }
  return odds;
}

MaybeEvidence WeighNeed(const FieldTrial& trial) {
  const std::optional<Rescaling> rescaling =
      trial.numbers.empty() ? std::nullopt : FindRescaling(trial.numbers);
  const std::vector<Odds> odds = rescaling ? std::vector<Odds>() : OddsOfEdits(trial);
  if (odds.empty() || EvidenceOfUnchanged(odds) < 1) return std::nullopt;
  const Mixture mixture = FitMixture(odds);
  if (mixture.mistakes < 0.1) return std::nullopt;
  const std::string reason =
      fmt::format("some values of {} that the repair changes may be right as they came", trial.name());
  if (mixture.sure_mistakes > 0) return Against(reason);
  return Unproved(reason, "Which records have changed, and what field tells them from the others?");
}

}  // namespace weir::repair
