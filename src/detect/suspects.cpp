#include "detect/suspects.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "detect/detectors/registry.h"
#include "detect/detectors/unit_evidence.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr uint64_t kValuesToSuspect = 100;  // Of history.
constexpr double kOddsToSuspect = 200;
constexpr double kOddsOfHit = 20;
constexpr double kEvidenceToWait = 4.6;  // A hundred to one.
constexpr double kMostEvidence = 15;     // So that ordinary values soon clear it.
constexpr uint64_t kLongestRun = 200;    // In values. By then the other detectors have had enough.
constexpr uint64_t kStreakToJudge = 5;
constexpr uint64_t kStreakToJudgeKnown = 30;  // Refunds, say, come several in a row.

uint64_t SizedValues(const profile::FieldProfile& field) { return field.numbers() - field.zeros.count; }

// How many times larger these numbers are than any before, or smaller. Up to 1 within the field's range.
double StepOutside(const profile::Magnitude& one, const profile::FieldProfile& past) {
  const double low = std::ranges::min_element(past.magnitudes, {}, &profile::Magnitude::low)->low;
  const double high = std::ranges::max_element(past.magnitudes, {}, &profile::Magnitude::high)->high;
  return std::max(one.low / high, low / one.high);
}

// Then people have been told of it.
bool HasOpenChange(const ChangeTracker& tracker, const FieldPath& path, bool of_presence) {
  return std::ranges::any_of(tracker.changes, [&](const TrackedChange& change) {
    const Kind kind = change.latest.kind;
    const bool alike =
        of_presence ? IsAboutPresence(change.latest) : kind == Kind::kUnitChanged || kind == Kind::kWentZero;
    return change.Freezes(path) && (change.breaking() || alike);
  });
}

}  // namespace

std::optional<Suspects::Run> Suspects::Begin(const profile::FieldProfile& past,
                                             const profile::FieldProfile& now) {
  if (past.filled() < kValuesToSuspect) return {};
  const auto counted = [](Sign sign, uint64_t before, uint64_t of) {
    return Run{.sign = sign,
               .rarity = (static_cast<double>(before) + 0.5) / (static_cast<double>(of) + 1),
               .novel = before == 0,
               .glaring = before == 0 && (sign == kNegative || sign == kPositive)};
  };
  if (now.missing() != 0 && past.missing() == 0) return counted(kEmpty, 0, past.slots);
  const uint64_t sized = SizedValues(past);
  if (sized < kValuesToSuspect) return {};
  if (now.zeros.count != 0 && past.zeros.count == 0) return counted(kZero, 0, sized);
  const uint64_t positives = sized - past.negatives.count;
  if (now.negatives.count != 0 && past.negatives.count * 20 < sized)
    return counted(kNegative, past.negatives.count, sized);
  if (SizedValues(now) > now.negatives.count && positives * 20 < sized)
    return counted(kPositive, positives, sized);
  if (!HasRareNumber(past, now)) return {};
  for (const Sign sign : {kLarger, kSmaller}) {
    const std::vector<UnitOdds> odds = OddsOfOtherUnit(past, now, sign == kLarger);
    const auto best = std::ranges::max_element(odds, {}, &UnitOdds::odds);
    const double step = StepOutside(now.magnitudes[best - odds.begin()], past);
    // A small step past the edge is a counter that has reached a round number.
    if (best->odds >= kOddsToSuspect && (step <= 1 || step > 2))
      return Run{.sign = sign, .novel = true, .glaring = step > 2};
  }
  return {};
}

Suspects::Weight Suspects::Weigh(const Run& run, const profile::FieldProfile& past,
                                 const profile::FieldProfile& now) {
  Weight weight;
  if (run.sign == kLarger || run.sign == kSmaller) {
    const std::vector<UnitOdds> odds = OddsOfOtherUnit(past, now, run.sign == kLarger);
    for (size_t i = 0; i < odds.size(); ++i) {
      const profile::Occurrences& these = now.magnitudes[i].occurrences;
      if (odds[i].odds < 0.2) {
        weight.ordinary += these.count;
        continue;
      }
      weight.nats += static_cast<double>(these.count) * std::log((1 + odds[i].odds) / 2);
      if (odds[i].odds < kOddsOfHit) continue;
      weight.power = odds[i].power;
      weight.hits = {weight.hits.count + these.count,
                     weight.hits.count == 0 ? these.line : std::min(weight.hits.line, these.line)};
    }
    return weight;
  }
  if (run.sign == kNegative) weight.hits = now.negatives;
  if (run.sign == kPositive) weight.hits = {SizedValues(now) - now.negatives.count, now.FirstLine()};
  if (run.sign == kEmpty) weight.hits = {now.missing(), now.FirstMissingLine()};
  if (run.sign == kZero) weight.hits = now.zeros;
  weight.ordinary = (run.sign == kEmpty  ? now.slots
                     : run.sign == kZero ? now.numbers()
                                         : SizedValues(now)) -
                    weight.hits.count;
  weight.nats = static_cast<double>(weight.hits.count) * std::log(0.5 / run.rarity);
  return weight;
}

void Suspects::Follow(const ChangeTracker& tracker, const profile::Profile& piece,
                      std::pair<uint64_t, uint64_t> lines, const InspectionTask& task,
                      std::vector<Finding>& found) {
  for (const auto& [path, now] : piece.fields) {
    const auto known = tracker.memory.fields.find(path);
    if (known == tracker.memory.fields.end()) continue;
    const FieldHistory& history = known->second;
    auto at = runs_.find(path);
    const bool begins = at == runs_.end();
    if (begins) {
      std::optional<Run> run = Begin(history.all, now);
      if (!run || HasOpenChange(tracker, path, run->sign == kEmpty)) continue;
      at = runs_.emplace(path, std::move(*run)).first;
    }
    Run& run = at->second;
    const Weight weight = Weigh(run, history.all, now);
    uint64_t ordinary = weight.ordinary;
    if (begins) {
      run.sequence = task.batch.sequence;
      run.batch = task.batch.name;
      run.since = task.batch.arrived;
      const bool by_line = !path.repeats() && lines.second - lines.first >= piece.records &&
                           weight.hits.line > lines.first && weight.hits.line <= lines.second;
      // What came before the first hit says nothing against it.
      const uint64_t rest = by_line ? lines.second - weight.hits.line + 1 : UINT64_MAX;
      if (by_line) run.line = weight.hits.line - lines.first;
      ordinary = std::min(ordinary, rest - std::min(rest, weight.hits.count));
    }
    run.evidence = std::min(run.evidence + weight.nats - static_cast<double>(ordinary) * std::numbers::ln2,
                            kMostEvidence);
    run.values += weight.hits.count + ordinary;
    run.hits += weight.hits.count;
    run.streak = ordinary == 0 ? run.streak + weight.hits.count : 0;
    if (weight.power != 0) run.power = weight.power;
    if (run.evidence <= 0 || run.values > kLongestRun) {
      runs_.erase(at);
      continue;
    }
    if (weight.ordinary != 0) {
      run.alone = {};
      continue;
    }
    run.alone.Merge(now);
    if (run.streak < (run.novel ? kStreakToJudge : kStreakToJudgeKnown)) continue;
    const Kind kind = run.AsFinding(path).kind;
    for (Finding& finding : JudgeField(FieldCase(path, history, run.alone, task.context))) {
      if (finding.kind == kind && finding.severity == Severity::kBreaking)
        found.push_back(std::move(finding));
    }
  }
}

void Suspects::Conclude(std::vector<Finding>& found) {
  if (runs_.empty()) return;
  std::vector<FieldPath> concluded;
  for (Finding& finding : found) {
    const auto at =
        finding.field && finding.severity == Severity::kBreaking ? runs_.find(*finding.field) : runs_.end();
    if (at == runs_.end()) continue;
    const Run& run = at->second;
    if (!finding.sequence || (run.waits() && run.sequence < finding.sequence))
      std::tie(finding.batch, finding.sequence, finding.line) = std::tie(run.batch, run.sequence, run.line);
    concluded.push_back(at->first);
  }
  for (const FieldPath& path : concluded) runs_.erase(path);
}

std::vector<TrackedChange> Suspects::Expire(Time time) {
  std::vector<TrackedChange> changes;
  std::erase_if(runs_, [&](const auto& entry) {
    const auto& [path, run] = entry;
    if (run.since > time) return false;
    if (!run.waits() || !(run.streak >= 2 || (run.glaring && (run.streak == 1 || run.hits >= 2))))
      return true;
    const Finding finding = run.AsFinding(path);
    changes.push_back({.first = finding,
                       .latest = finding,
                       .series = kWindowSeries,
                       .first_size = run.values,
                       .began = run.since});
    if (run.alone.slots != 0) changes.back().candidate[path].LearnCounts(run.alone);
    return true;
  });
  return changes;
}

void Suspects::Forget(const FieldPath& path) {
  std::erase_if(runs_, [&](const auto& entry) { return path.Covers(entry.first); });
}

std::vector<Finding> Suspects::Waiting() const {
  std::vector<Finding> findings;
  for (const auto& [path, run] : runs_) {
    if (run.waits()) findings.push_back(run.AsFinding(path));
  }
  return findings;
}

bool Suspects::Run::waits() const { return novel && evidence >= kEvidenceToWait; }

Finding Suspects::Run::AsFinding(const FieldPath& path) const {
  Finding finding{
      .kind = sign == kEmpty ? Kind::kWentEmpty : (sign == kZero ? Kind::kWentZero : Kind::kUnitChanged),
      .severity = Severity::kBreaking,
      .field = path,
      .batch = batch,
      .sequence = sequence,
      .line = line,
      .detail = {.share = Ratio(hits, values)}};
  std::string what = sign == kEmpty ? "empty" : "0";
  if (sign == kLarger || sign == kSmaller) {
    finding.subject = fmt::format("1e{}", power);
    finding.detail.factor = std::pow(10.0, power);
    what = fmt::format("{} by {}", power > 0 ? "multiplied" : "divided",
                       AsFigure(std::pow(10.0, std::abs(power))));
  } else if (sign == kNegative || sign == kPositive) {
    finding.subject = "sign";
    finding.detail.factor = -1;
    what = sign == kNegative ? "negative" : "positive";
  }
  const std::string part =
      fmt::format("{} of the latest {}", hits, Count(static_cast<int64_t>(values), "value"));
  return Worded(std::move(finding),
                fmt::format("{} looks {} in {}, and too few have come since to tell", path.str(), what, part),
                "values like those before", fmt::format("{} in {}", what, part));
}

void Suspects::Run::Transfer(profile::Serializer& serializer) {
  serializer(1, sign);
  serializer(2, power);
  serializer(3, rarity);
  serializer(4, novel);
  serializer(5, glaring);
  serializer(6, evidence);
  serializer(7, values);
  serializer(8, hits);
  serializer(9, streak);
  serializer(10, alone);
  serializer(11, sequence.value);
  serializer(12, batch);
  serializer(13, line);
  serializer(14, since);
}

void Suspects::Transfer(profile::Serializer& serializer) { serializer(1, runs_); }

}  // namespace weir::detect
