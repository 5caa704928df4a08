#include <algorithm>
#include <cmath>

#include "detect/detectors/registry.h"
#include "detect/week_schedule.h"

namespace weir::detect {
namespace {

// The runs of batches without a value that lay between two with one.
std::vector<size_t> PastPauses(const std::vector<const FieldSummary*>& past) {
  std::vector<size_t> pauses;
  std::optional<size_t> last;
  for (size_t i = 0; i < past.size(); ++i) {
    if (past[i]->filled() == 0) continue;
    if (last) pauses.push_back(i - *last - 1);
    last = i;
  }
  return pauses;
}

// Nothing while the pause is an ordinary one.
std::optional<Severity> JudgePause(const std::vector<size_t>& pauses, size_t pause) {
  if (pauses.size() < 2) return std::nullopt;
  const auto [shortest, longest] = std::minmax_element(pauses.begin(), pauses.end());
  if (Ratio(*shortest, *longest) >= kMost) {
    if (pause > 2 * *longest + 1) return Severity::kBreaking;
    return pause > *longest +
                       std::max<size_t>(1, static_cast<size_t>(kQuarter * static_cast<double>(*longest)))
               ? std::optional(Severity::kWarning)
               : std::nullopt;
  }
  double empty = 0;
  for (const size_t one : pauses) empty += static_cast<double>(one);
  const double chance =
      std::pow((empty + 1) / (empty + static_cast<double>(pauses.size()) + 2), static_cast<double>(pause));
  if (pause <= 2 * *longest || chance > kChanceOfFirstTime) return std::nullopt;
  return BreakingIf(*longest <= 1 && chance < kChanceToHold);
}

MaybeFinding DetectStale(const FieldCase& c) {
  if (c.now.filled() != 0 || c.context.extent == Extent::kPiece) return std::nullopt;
  std::vector<const FieldSummary*> past;
  for (const FieldSummary& one : c.history.recent) {
    if (one.slots != 0) past.push_back(&one);
  }
  const auto last =
      std::find_if(past.rbegin(), past.rend(), [](const FieldSummary* one) { return one->filled() != 0; });
  if (last == past.rend() || c.context.at.time < (*last)->at.time) return std::nullopt;
  const Moment& seen = (*last)->at;

  std::vector<Time> filled;
  Rate fill;
  for (const FieldSummary* one : past) {
    if (one->filled() == 0) continue;
    filled.push_back(one->at.time);
    fill = {fill.hits + one->filled(), fill.total + one->slots};
  }
  const ExcusedDays& excused = *c.context.excused;
  const bool by_day = c.context.at.dated && c.context.extent == Extent::kBatch;
  // A field that few records have may miss some batches by chance.
  const bool sparse =
      fill.share() < kMany && fill.hits < kValuesForShape * static_cast<double>(filled.size());
  const size_t pause = static_cast<size_t>(last - past.rbegin()) + 1 + c.unlearned_batches;
  const std::optional<WeekSchedule> schedule =
      by_day && !sparse ? WeekSchedule::Learn(filled, excused) : std::nullopt;
  // Where only some rows have it, enough of them must have been due. A snapshot's come again, and count once.
  const double due =
      c.context.arrives == Arrives::kSnapshots
          ? std::min<double>((*last)->filled(), fill.share() * static_cast<double>(c.now.slots))
          : fill.share() * static_cast<double>(pause * c.now.slots);
  if (due < kFewValues &&
      (fill.share() < kHalf || (fill.share() < kNearlyAll && !ComesInEveryBatch(c, &FieldSummary::filled))))
    return std::nullopt;
  std::optional<Severity> severity;
  if (schedule) {
    // A day's grace, for a value that comes a little late. Days without a batch are not the field's to miss.
    if (pause > 1 &&
        schedule->Missed(seen.time, excused.Before(c.context.at.time, std::chrono::days(1)), excused) > 0) {
      severity = BreakingIf(schedule->Missed(seen.time, c.context.at.time, excused) > 1);
    }
  } else {
    severity = JudgePause(PastPauses(past), pause);
    // Batches too small to prove anything by themselves add up, once the pause is longer than a weekend.
    const bool unbroken =
        filled.size() >= 2 && filled.size() == static_cast<size_t>(past.rend() - last) && fill.share() == 1;
    const double chance = ChanceOfRun(fill.hits, static_cast<double>(pause * c.now.slots));
    if (unbroken && pause >= kBatchesOfHabit && chance <= kChanceOnShortHistory)
      severity = BreakingIf(chance <= kChanceToWarn || pause >= kBatchesToLearn);
    if (sparse && severity)
      severity = pause >= (fill.hits < kFewValues * static_cast<double>(filled.size()) ? kBatchesToLearn
                                                                                       : kBatchesOfHabit)
                     ? std::optional(Severity::kWarning)
                     : std::nullopt;
  }
  if (!severity) return std::nullopt;

  Finding finding = c.Found(Kind::kStale, *severity, 0);
  if (seen.time != Time()) finding.detail.last = seen.time;
  const std::string usual = schedule
                                ? schedule->Describe()
                                : fmt::format("in {} of the last {} batches", filled.size(), past.size());
  const std::string when = by_day ? "on " + FormatDate(seen.time) : fmt::format("{} batches ago", pause);
  return Worded(
      std::move(finding),
      fmt::format("{} last had a value {}, though rows keep coming; it had values {}", c.name(), when, usual),
      "values " + usual, "the last " + when);
}

const FieldDetectorRegistration kStaleDetector(FieldGroup::kPresence, 30, DetectStale);

}  // namespace
}  // namespace weir::detect
