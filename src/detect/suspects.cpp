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

uint64_t SizedValues(const profile::FieldProfile& field) { return field.numbers() - field.zeros.count; }

// How many times larger these numbers are than any before, or smaller. Up to 1 within the field's range.
double StepOutside(const profile::Magnitude& one, const profile::FieldProfile& past) {
  const double low = std::ranges::min_element(past.magnitudes, {}, &profile::Magnitude::low)->low;
  const double high = std::ranges::max_element(past.magnitudes, {}, &profile::Magnitude::high)->high;
  return std::max(one.low / high, low / one.high);
}

// An id may jump anywhere.
bool IsCounter(const profile::FieldProfile& past) {
  size_t rises = 0;
  for (size_t i = 1; i < past.sample.size(); ++i)
    rises += past.sample[i].number > past.sample[i - 1].number ? 1 : 0;
  return past.decimals.high == 0 && Ratio(rises, past.sample.size()) >= kMost;
}

// Then people have been told of it, and no record waits.
bool HasOpenChange(const ChangeTracker& tracker, const FieldPath& path, bool of_presence) {
  return std::ranges::any_of(tracker.changes, [&](const TrackedChange& change) {
    const Kind kind = change.latest.kind;
    const bool alike =
        of_presence ? IsAboutPresence(change.latest) : kind == Kind::kUnitChanged || kind == Kind::kWentZero;
    return change.Freezes(path) && alike;
  });
}

bool IsHeld(const ChangeTracker& tracker, const FieldPath& path) {
  return std::ranges::any_of(tracker.changes, [&](const TrackedChange& change) {
    return change.breaking() && change.Freezes(path);
  });
}

}  // namespace

std::optional<Suspects::Run> Suspects::BeginUnit(const profile::FieldProfile& past,
                                                 const profile::FieldProfile& now) {
  if (SizedValues(past) < kValuesForRule || !HasRareNumber(past, now) || IsCounter(past)) return {};
  for (const Sign sign : {kLarger, kSmaller}) {
    const std::vector<UnitOdds> odds = OddsOfOtherUnit(past, now, sign == kLarger);
    const auto best = std::ranges::max_element(odds, {}, &UnitOdds::odds);
    const double step = StepOutside(now.magnitudes[best - odds.begin()], past);
    // A small step past the edge is growth that has reached a round number.
    if (best->odds >= kOddsToSuspect && (step <= 1 || step > 2))
      return Run{.sign = sign, .novel = true, .glaring = step > 2};
  }
  return {};
}

std::optional<Suspects::Run> Suspects::BeginCounted(const profile::FieldProfile& past,
                                                    const profile::FieldProfile& now) {
  const uint64_t sized = SizedValues(past);
  const struct {
    Sign sign;
    uint64_t now;
    uint64_t before;
    uint64_t of;
    double rarest;  // Beyond this share the rate trackers follow it. None of them knows signs.
  } kinds[] = {
      {kEmpty, now.missing(), past.missing(), past.slots, kHardlyAny},
      {kZero, now.zeros.count, past.zeros.count, past.numbers(), kHardlyAny},
      {kNegative, now.negatives.count, past.negatives.count, sized, kRarestSign},
      {kPositive, SizedValues(now) - now.negatives.count, sized - past.negatives.count, sized, kRarestSign}};
  for (const auto& kind : kinds) {
    if (kind.now == 0 || kind.of < kValuesForRule || Ratio(kind.before, kind.of) >= kind.rarest) continue;
    return Run{.sign = kind.sign,
               .rarity = (static_cast<double>(kind.before) + kHalf) / (static_cast<double>(kind.of) + 1),
               .novel = kind.before == 0,
               .glaring = kind.before == 0 && (kind.sign == kNegative || kind.sign == kPositive)};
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
      if (odds[i].odds < kOddsOfOrdinary) {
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
  weight.nats = static_cast<double>(weight.hits.count) * std::log(kHalf / run.rarity);
  return weight;
}

void Suspects::Follow(const ChangeTracker& tracker, const profile::Profile& piece,
                      std::pair<uint64_t, uint64_t> lines, const InspectionTask& task,
                      std::vector<Finding>& found) {
  for (const auto& [path, now] : piece.fields) {
    const auto known = tracker.memory.fields.find(path);
    if (known == tracker.memory.fields.end() || tracker.memory.knowledge.IsBookkeeping(path)) continue;
    const FieldHistory& history = known->second;
    auto at = runs_.find(path);
    // A field has one run, and one that keeps nothing back gives way to a unit.
    std::optional<Run> fresh =
        at == runs_.end() || at->second.rarity > kHardlyAny ? BeginUnit(history.all, now) : std::nullopt;
    if (!fresh && at == runs_.end()) fresh = BeginCounted(history.all, now);
    const bool begins = fresh.has_value();
    if (begins) {
      if (IsHeld(tracker, path)) continue;
      fresh->told = HasOpenChange(tracker, path, fresh->sign == kEmpty);
      at = runs_.insert_or_assign(path, std::move(*fresh)).first;
    }
    if (at == runs_.end()) continue;
    Run& run = at->second;
    const Weight weight = Weigh(run, history.all, now);
    uint64_t ordinary = weight.ordinary;
    if (begins) {
      run.sequence = task.batch.sequence;
      run.batch = task.batch.name;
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
    if (!run.since && weight.hits.count != 0) run.since = task.batch.arrived;
    if (weight.power != 0) run.power = weight.power;
    if (run.evidence <= 0 || run.values > kLongestRun) {
      runs_.erase(at);
      continue;
    }
    run.lately = {run.lately.hits + static_cast<double>(weight.hits.count),
                  run.lately.total + static_cast<double>(weight.hits.count + weight.ordinary)};
    if (weight.ordinary != 0 && run.lately.share() < kHitsOfRun) {
      run.lately = {};
      run.alone = {};
      continue;
    }
    run.alone.Merge(now);
    if (run.lately.hits <
        (run.novel && !run.told ? kFewValues : (run.rarity < kHardlyAny ? kValuesForShape : kValuesForHabit)))
      continue;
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
    if (!finding.sequence || (run.evidence >= kEvidenceToWait && run.sequence < finding.sequence))
      std::tie(finding.batch, finding.sequence, finding.line) = std::tie(run.batch, run.sequence, run.line);
    concluded.push_back(at->first);
  }
  for (const FieldPath& path : concluded) runs_.erase(path);
}

std::vector<TrackedChange> Suspects::Expire(Time time) {
  std::vector<TrackedChange> changes;
  for (auto& [path, run] : runs_) {
    if (!run.since || *run.since > time) continue;
    if (run.IsProvedBySilence()) {
      const Finding finding = run.AsFinding(path);
      changes.push_back({.first = finding,
                         .latest = finding,
                         .series = kWindowSeries,
                         .first_size = run.values,
                         .began = *run.since});
      if (run.alone.slots != 0) changes.back().candidate[path].LearnCounts(run.alone);
    }
    run.since.reset();
  }
  for (const TrackedChange& change : changes) runs_.erase(change.first.field.value());
  return changes;
}

void Suspects::Forget(const FieldPath& path) {
  std::erase_if(runs_, [&](const auto& entry) { return path.Covers(entry.first); });
}

bool Suspects::AnyIsStrong() const {
  return std::ranges::any_of(runs_, [](const auto& entry) {
    return !entry.second.told && entry.second.evidence >= kEvidenceToWait;
  });
}

std::vector<Finding> Suspects::Waiting() const {
  std::vector<Finding> findings;
  for (const auto& [path, run] : runs_) {
    if (run.waits()) findings.push_back(run.AsFinding(path));
  }
  return findings;
}

bool Suspects::Run::waits() const {
  return since && !told && rarity < kHardlyAny && evidence >= kEvidenceToWait;
}

// The world makes a few empties or zeros in a row, and more of what it has made before.
bool Suspects::Run::IsProvedBySilence() const {
  const uint64_t enough =
      !novel ? kValuesForShare : (sign == kEmpty || sign == kZero ? kSeveral : (glaring ? 1 : 2));
  return waits() && (streak >= enough || (glaring && hits >= kSeveral));
}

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
    if (novel) finding.detail.expected_rate = sign == kNegative ? 0 : 1;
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
  serializer(15, told);
  serializer(16, lately.hits);
  serializer(17, lately.total);
}

void Suspects::Transfer(profile::Serializer& serializer) { serializer(1, runs_); }

}  // namespace weir::detect
