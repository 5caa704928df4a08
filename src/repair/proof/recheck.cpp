#include "repair/proof/recheck.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir::repair {
namespace {

using State = Standing::State;
using Digits = Conversion::Digits;

// The evidence, in nats, that overturns a proved repair. A stream is judged far more often than files come.
constexpr double kEvidenceInFile = 3.5;
constexpr double kEvidenceInPiece = 8;
constexpr double kEvidenceOfReturn = 14;
constexpr double kEvidenceOfOtherFactor = 20;
// Fewer values of a stream than this cannot show that every producer has gone back.
constexpr double kValuesToEndStream = 20;

std::optional<Rescaling> RescalingOf(const FieldTrial& trial) {
  return trial.numbers.empty() || !trial.model.numeric() ? std::nullopt : FindRescaling(trial.numbers);
}

double Total(const std::vector<Odds>& odds) {
  double total = 0;
  for (const Odds& one : odds) total += one.count;
  return total;
}

bool AllUnchanged(const std::vector<Odds>& odds, bool piece) {
  double against = 0;
  for (const Odds& one : odds) against -= one.count * one.changed;
  return against >= kClearMargin && EvidenceOfChanged(odds) < 1 &&
         (!piece || Total(odds) >= kValuesToEndStream);
}

// `odds` are those of the values that the repair touches, and of any that speak for them.
Standing JudgeOdds(const FieldTrial& trial, const std::vector<Odds>& odds, bool piece) {
  if (odds.empty() || EvidenceOfUnchanged(odds) < (piece ? kEvidenceInPiece : kEvidenceInFile))
    return {State::kNeeded};
  if (AllUnchanged(odds, piece))
    return {State::kOver, {}, fmt::format("{} is as it was before the change", trial.name())};
  return {State::kUnsafe,
          {},
          fmt::format("some values of {} look as they did before the change, and the repair would spoil them",
                      trial.name())};
}

Standing WouldRound(const FieldTrial& trial, const Rescaling& rescaling) {
  return {State::kUnsafe,
          {},
          fmt::format("{} has more digits than it had, and the repair would round {}", trial.name(),
                      Values(rescaling.rounded))};
}

Standing JudgeRescaling(const FieldTrial& trial, const Rescaling& rescaling, bool may_round, bool piece) {
  const NumberModel& model = trial.model.numbers;
  if (rescaling.factor == 1)
    return rescaling.rounded == 0 || may_round ? Standing{State::kNeeded} : WouldRound(trial, rescaling);
  const std::vector<Conversion> ranked = RankConversions(model, rescaling.sources, rescaling.factor, {});
  const Conversion& own = *std::ranges::find_if(ranked, [&](const Conversion& one) {
    return SameFactor(rescaling.factor, one.factor) &&
           (one.digits <= Digits::kRounded || may_round || model.is_clock());
  });
  std::vector<Odds> odds = OddsOfNumbers(trial, own);
  const bool by_value = !trial.subject.by_producer && !model.is_clock() &&
                        (trial.subject.by_value || !std::ranges::all_of(odds, &Odds::touched));
  std::erase_if(odds, [](const Odds& one) { return !one.touched; });
  Standing standing = JudgeOdds(trial, odds, piece);
  if (standing.ends()) return standing;
  if (by_value) {
    return {State::kUnsafe,
            {},
            fmt::format("{} has {} that the repair would convert for their size alone, which was proved only "
                        "for the held batches",
                        trial.name(), Values(Total(odds)))};
  }
  if (rescaling.rounded > 0 && own.digits == Digits::kExact && !may_round && !model.is_clock())
    return WouldRound(trial, rescaling);
  const Conversion& best = ranked.front();
  if (best.score - own.score < kEvidenceOfOtherFactor || best.digits > Digits::kRounded ||
      SameFactor(own.factor, best.factor))
    return standing;
  // A further step could not bring back what this one rounds away.
  return {rescaling.rounded == 0 ? State::kOutdone : State::kUnsafe,
          {},
          fmt::format("by their sizes and last digits the values of {} are {}, not {}", trial.name(),
                      Describe(best), Describe({own.factor}))};
}

// Whether the old names are back, and only some of the new ones are left. Those then mean something else.
bool NewNamesAreStale(const FieldTrial& trial) {
  constexpr double kSurelyComes = 5;
  std::map<std::string, double> counts;
  for (const Edit& edit : trial.subject.edits) counts[edit.source.text()] += edit.count;
  detect::Rate renamed;
  for (const auto& [name, old] : trial.subject.mapping)
    renamed = {renamed.hits + counts[name], renamed.total + counts[name] + counts[old]};
  return !trial.subject.by_producer && std::ranges::any_of(trial.subject.mapping, [&](const auto& pair) {
    return counts[pair.first] == 0 && counts[pair.second] * renamed.share() >= kSurelyComes;
  });
}

}  // namespace

Recheck::Recheck(Grounds grounds, const std::vector<Repair>& repairs, std::vector<FieldPath> rounding)
    : grounds_(std::move(grounds)),
      rounding_(std::move(rounding)),
      steps_(StepsOf(repairs)),
      subjects_(SubjectsOf(grounds_.memory, grounds_.findings, steps_)),
      asides_(grounds_.memory, {}, steps_, grounds_.now) {}

std::vector<FieldPath> Recheck::Fields() const { return FieldsOf(subjects_, asides_); }

void Recheck::Add(const Row& before, const Row& after, uint64_t batch) {
  asides_.Add(before, after, batch);
  if (!after.aside.empty()) return;
  for (Subject& subject : subjects_) subject.Add(before, after);
}

bool Recheck::Take(Effects effects) {
  std::vector<Subject*> gathered;
  for (const Subject& subject : subjects_) {
    const auto found = std::ranges::find(effects.subjects_, subject.field, &Subject::field);
    if (found == effects.subjects_.end() || !subject.CanTakeEditsOf(*found)) return false;
    gathered.push_back(&*found);
  }
  for (size_t i = 0; i < subjects_.size(); ++i) subjects_[i].TakeEditsOf(std::move(*gathered[i]));
  asides_.TakeCountsOf(std::move(effects.asides_));
  return true;
}

Standing Recheck::JudgeField(const Subject& subject, bool piece) const {
  const FieldTrial trial(subject, grounds_);
  if (!subject.touched()) {
    // A condition on a value is true of good ones too, sooner or later.
    const bool numeric = trial.model.numeric() && !trial.model.numbers.is_clock();
    const bool blanks_are_back = subject.Found(detect::Kind::kUnitChanged) != nullptr || subject.blanks > 0;
    if (piece || !subject.by_value || !numeric || !blanks_are_back || trial.untouched.empty()) return {};
    return {State::kOver, {}, fmt::format("{} is as it was before the change", trial.name())};
  }
  if (const MaybeEvidence displaced = WeighDisplaced(trial)) return {State::kUnsafe, {}, displaced->reason};
  const MaybeEvidence emptied = WeighEmptied(trial);
  if (emptied && emptied->loss && std::ranges::any_of(trial.emptied, &Edit::touched))
    return {State::kUnsafe, {}, emptied->reason};
  if (emptied && !emptied->passes() && subject.because.empty() && !subject.lossy && subject.blanks > 0 &&
      subject.by_value) {
    return {State::kUnsafe,
            {},
            fmt::format("{} has empty values again, so those that the repair would take out may be true",
                        trial.name())};
  }
  if (const MaybeEvidence kept = WeighKept(trial); kept && kept->grade == Grade::kAgainst)
    return {State::kUnsafe, {}, kept->reason};
  if (const std::optional<Rescaling> rescaling = RescalingOf(trial))
    return JudgeRescaling(trial, *rescaling, subject.lossy || OverlapsAny(rounding_, subject.field), piece);
  const std::vector<Odds> odds = OddsOfEdits(trial);
  Standing standing = !odds.empty() && FitMixture(odds).mistakes >= 0.1 ? JudgeOdds(trial, odds, piece)
                                                                        : Standing{State::kNeeded};
  if (standing.ends()) return standing;
  if (const MaybeEvidence dates = WeighDates(trial); dates && dates->grade == Grade::kAgainst)
    return {State::kUnsafe, {}, dates->reason};
  if (NewNamesAreStale(trial))
    return {State::kUnsafe,
            {},
            fmt::format(
                "{} has its old values again, so those that the repair would map may mean something else now",
                trial.name())};
  const MaybeEvidence unmapped = WeighUnmapped(trial);
  return unmapped ? Standing{State::kOutdone, {}, unmapped->reason} : standing;
}

bool Recheck::touched() const {
  return asides_.count() > 0 || std::ranges::any_of(subjects_, &Subject::touched);
}

std::vector<FieldPath> Recheck::MissingNewNames() const {
  std::vector<FieldPath> names;
  for (const Subject& subject : subjects_) {
    const auto in_place = [](const Edit& edit) { return !edit.stood.is_null() && edit.stood == edit.source; };
    if (subject.source != subject.field && std::ranges::any_of(subject.edits, in_place))
      names.push_back(subject.source);
  }
  return names;
}

std::vector<FieldPath> Recheck::ChangedAgain() const {
  std::vector<FieldPath> fields;
  for (const Subject& subject : subjects_) {
    const FieldTrial trial(subject, grounds_);
    const std::optional<Rescaling> rescaling = RescalingOf(trial);
    const std::vector<Odds> odds = rescaling ? OddsOfNumbers(trial, {rescaling->factor}) : OddsOfEdits(trial);
    if (!odds.empty() && EvidenceOfChanged(odds) >= kEvidenceOfReturn) fields.push_back(subject.field);
  }
  return fields;
}

Standing Recheck::JudgeCopies(bool piece) const {
  const double usual = UsualShareOfCopies(grounds_.memory);
  if (!asides_.dedupes() || usual == 0) return {};
  const MaybeEvidence copies = asides_.WeighCopies();
  if (copies && !copies->loss) return {State::kNeeded};
  if (asides_.share() <= 2 * usual + 0.02 && !piece)
    return {State::kOver, {}, "records no longer come more often than they used to"};
  return copies ? Standing{State::kUnsafe, {}, copies->reason} : Standing();
}

Standing Recheck::Judge(const Repair& repair, bool piece) const {
  const std::vector<StepOutline> steps = repair.Outline();
  const auto has = [&](std::string_view kind) {
    return std::ranges::find(steps, kind, &StepOutline::kind) != steps.end();
  };
  const std::vector<FieldPath> written = has("program") ? std::vector{FieldPath()} : repair.Writes();
  Standing worst = has("dedupe") ? JudgeCopies(piece) : Standing();
  std::vector<FieldPath> in_doubt;
  bool followed = has("route") || has("dedupe");
  for (const Subject& subject : subjects_) {
    if (!OverlapsAny(written, subject.field) && !(subject.alias && OverlapsAny(written, *subject.alias)))
      continue;
    followed = true;
    Standing standing = JudgeField(subject, piece);
    if (standing.state != State::kIdle && standing.state != State::kOver) in_doubt.push_back(subject.field);
    if (standing.state == State::kOutdone) standing.fields = {subject.field};
    if (standing.state > worst.state) worst = std::move(standing);
  }
  if (worst.state == State::kOver && !in_doubt.empty()) {
    worst.state = State::kUnsafe;
    worst.reason += fmt::format(", but `{}` still needs repairing", in_doubt.front().str());
  }
  if (worst.state == State::kUnsafe) worst.fields = std::move(in_doubt);
  // Some steps work on more than the fields that are followed here.
  const bool busy = !followed || has("drop") || has("layout") || has("program") ||
                    ((has("route") || has("dedupe")) && asides_.count() > 0);
  if (worst.state == State::kIdle && busy) worst.state = State::kNeeded;
  return worst;
}

}  // namespace weir::repair
