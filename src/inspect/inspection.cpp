#include "inspect/inspection.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "cluster/placement.h"
#include "contain/containment.h"
#include "contain/splitting.h"
#include "inspect/charts/chart_store.h"
#include "inspect/repair_checks.h"
#include "view/new_names.h"
#include "view/sensitive.h"

namespace weir::inspect {
namespace {

using control::Batch;

constexpr int64_t kBatchesPerCommit = 256;

// Where a group's measurements come from.
struct Supply {
  ReadAhead* ahead = nullptr;
  // Whether the caller will read ahead again. Then a group ends before a batch that is not measured as it
  // must be, unless that is its first.
  bool renewable = false;
};

struct BatchResult {
  detect::Inspection inspection;
  Json schema;  // The one that the batch came with, unless it was repaired.
  contain::FirstChangedRecords first_changed;
};

// The batch as it was read ahead, if reading it now would give the same.
std::optional<MeasuredBatch> TakeIfCurrent(ReadAhead* ahead, const detect::Baseline& baseline,
                                           const Batch& batch, view::ReadingNotes& notes,
                                           RepairChecks& checks) {
  std::optional<MeasuredBatch> measured = ahead != nullptr ? ahead->Take(batch) : std::nullopt;
  if (measured && (measured->basis != BasisOf(batch, checks.ChainOf(batch), notes) ||
                   !baseline.IsCurrent(measured->measurement)))
    measured.reset();
  return measured;
}

// For the findings that detect::TraceBack has given only a place.
void NameFirstBatches(control::Tables& tables, const Batch& batch, detect::Inspection& inspection) {
  for (detect::Finding& finding : inspection.findings) {
    if (!finding.batch.empty() || !finding.sequence) continue;
    const std::vector<Batch> first =
        tables.batches.After(batch.feed, {finding.sequence.value - 1}, batch.through, 1);
    finding.batch = (first.empty() ? batch : first.front()).name;
    finding.sequence = (first.empty() ? batch : first.front()).from;
  }
}

BatchResult InspectBatch(const Deps& deps, detect::Baseline& baseline, const Batch& batch,
                         std::optional<MeasuredBatch> measured, view::ReadingNotes& notes,
                         RepairChecks& checks, std::vector<FeedPoint>& points) {
  RepairChecks::Outcome checked =
      checks.Check(batch, baseline, measured ? std::move(measured->effects) : std::vector<GatheredEffects>());
  // The batch may just have ended a repair.
  if (!measured || measured->basis.chain != DigestsOf(checked.chain))
    measured = MeasureBatch(deps, batch, checked.chain, notes, baseline.assumptions());
  detect::BatchRef ref = view::RefOf(batch, measured->view);
  ref.known = std::move(checked.known);
  detect::Inspection inspection =
      batch.recheck ? baseline.Reinspect(ref, std::move(measured->measurement), *batch.recheck)
                    : baseline.Inspect(ref, std::move(measured->measurement));
  NameFirstBatches(deps.tables, batch, inspection);
  view::ExcuseNewNames(deps.tables, deps.views, batch, inspection);
  inspection.unreadable = std::max(inspection.unreadable, ref.unreadable_count);
  if (const auto profile = std::exchange(inspection.profile, nullptr); profile && !batch.recheck)
    points.push_back(PointOf(ref, inspection, *profile));
  for (detect::Stray& stray : inspection.strays) {
    const auto landed = measured->landed_places.find(stray.index);
    if (landed != measured->landed_places.end()) std::tie(stray.index, stray.line) = landed->second;
  }
  std::ranges::move(checked.news, std::back_inserter(inspection.findings));
  contain::FirstChangedRecords first_changed =
      contain::FindFirstChanged(deps.views, batch, checked.chain, inspection);
  return {std::move(inspection), std::move(measured->schema), std::move(first_changed)};
}

// Remembers where in its partition each incident's change showed first.
void NoteBadOffsets(control::Tables& tables, const Batch& batch, const detect::Inspection& inspection) {
  for (const auto& [key, sighting] : inspection.shown) {
    const std::optional<control::StoredFinding> stored = tables.findings.Latest(batch.feed, key);
    if (!stored || !stored->incident) continue;
    const control::Incident incident = tables.incidents.Get(stored->incident);
    // It may have begun in an earlier piece, which retention may have removed.
    const bool elsewhere = sighting.sequence && sighting.sequence != batch.sequence;
    const std::optional<Batch> piece = elsewhere ? tables.batches.FirstFrom(sighting.sequence) : batch;
    if (!piece || (elsewhere && piece->sequence != sighting.sequence)) continue;
    const std::optional<log::Offsets>& offsets = piece->offsets;
    if (!offsets || !IsOpen(incident.state) || incident.episode != stored->episode) continue;
    const int64_t line =
        std::clamp<int64_t>(static_cast<int64_t>(sighting.line), 1, offsets->end - offsets->first);
    tables.partitions.NoteBad(incident, offsets->partition, offsets->first + line - 1);
  }
}

detect::Finding StallFinding(const Batch& batch, std::string message) {
  return {.kind = detect::Kind::kCheckFailed,
          .severity = detect::Severity::kWarning,
          .subject = "inspection",
          .batch = batch.name,
          .sequence = batch.from,
          .message = std::move(message)};
}

// Judges the batches, then commits results and baseline together. `judged` says how far it got. Those that it
// leaves for another group are taken off `batches`.
void InspectGroup(const Deps& deps, std::vector<Batch>& batches, size_t& judged,
                  std::vector<detect::Finding>& found, const Supply& supply) {
  const std::string& feed = batches.front().feed;
  control::Tables& tables = deps.tables;
  deps.baselines.Lend(feed, [&](detect::Baseline& baseline) {
    const bool suspected = !baseline.Suspected().empty();
    std::vector<BatchResult> results;
    std::vector<FeedPoint> points;
    view::ReadingNotes notes(tables);
    RepairChecks checks(deps, feed);
    for (; judged < batches.size(); ++judged) {
      const Batch& batch = batches[judged];
      std::optional<MeasuredBatch> measured = TakeIfCurrent(supply.ahead, baseline, batch, notes, checks);
      if (!measured && supply.renewable && judged > 0 && !supply.ahead->IsDeferred(batch)) break;
      results.push_back(InspectBatch(deps, baseline, batch, std::move(measured), notes, checks, points));
    }
    batches.resize(judged);
    deps.locks.Decide([&] {
      checks.Commit();
      deps.baselines.Save(feed, baseline);  // Containment asks it which fields have arrived.
      for (size_t i = 0; i < batches.size(); ++i) {
        const detect::Inspection& inspection = results[i].inspection;
        tables.batches.MarkInspected(batches[i].sequence, inspection);
        tables.batches.AddStrays(batches[i].sequence, inspection.strays);
        tables.batches.SetRecords(batches[i].sequence,
                                  static_cast<int64_t>(inspection.records - inspection.strays.size()));
        for (detect::Finding& finding : contain::Contain(deps, feed, batches[i].from, inspection))
          found.push_back(std::move(finding));
        contain::SplitAtChange(deps.options, tables, batches[i], results[i].first_changed);
        NoteBadOffsets(tables, batches[i], inspection);
        if (!results[i].schema.is_null() && tables.incidents.Open(feed).empty())
          tables.feeds.SetUsualSchema(feed, results[i].schema);
      }
      ChartStore(tables).Add(feed, std::move(points), view::SensitivePaths(deps.options, deps.tables, feed));
      if (const auto now_suspected = baseline.Suspected(); suspected || !now_suspected.empty())
        contain::AwaitEvidence(deps, feed, now_suspected);
      tables.feeds.SetInspected(feed, deps.clock.Now());
      if (tables.feeds.Get(feed).stalled.empty()) return;
      tables.feeds.SetStalled(feed, "");
      contain::Withdraw(deps, feed, StallFinding(batches.front(), "Inspection runs again"));
    });
  });
}

void Stall(const contain::Deps& deps, const Batch& batch, const Error& error,
           std::vector<detect::Finding>& found) {
  const detect::Finding finding =
      StallFinding(batch, fmt::format("{} has landed but cannot be inspected, so the readers of {} wait: {}",
                                      batch.name, batch.feed, error.what()));
  if (deps.tables.feeds.Get(batch.feed).stalled == finding.message) return;
  deps.locks.Decide([&] {
    deps.tables.feeds.SetStalled(batch.feed, finding.message);
    if (contain::Raise(deps, batch.feed, finding)) found.push_back(finding);
  });
}

// A topic's reader lands and judges its batches in one hold of the feed's lock. Whoever looked meanwhile
// would fetch and measure them in vain.
std::vector<Batch> LeftToInspect(const Deps& deps, const std::string& feed, int64_t limit) {
  std::unique_lock no_reader(deps.locks.Feed(feed), std::defer_lock);
  if (deps.options.Feed(feed).topic) no_reader.lock();
  return deps.tables.batches.Uninspected(feed, limit);
}

// Returns how many of the batches it has measured or deferred, and sets `failure` if the next could not be.
int64_t MeasureAhead(const Deps& deps, ReadAhead& ahead, const std::vector<Batch>& batches,
                     std::optional<Error>& failure) {
  std::unique_lock programs(deps.locks.Programs(batches.front().feed), std::defer_lock);
  int64_t measured = 0;
  try {
    for (const Batch& batch : batches) {
      if (!ahead.full()) {
        if (!programs && ahead.RunsPrograms(batch)) programs.lock();
        ahead.Measure(batch);
      } else if (!ahead.Defer(batch)) {
        break;
      }
      ++measured;
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kIo) throw;
    failure = error;
  }
  return measured;
}

// Judges some or all of the feed's next batches, under its lock. Returns how many: none if the first stalls.
int64_t JudgeNext(const Deps& deps, std::vector<Batch> batches, const Supply& supply,
                  std::vector<detect::Finding>& found) {
  while (!batches.empty()) {
    size_t judged = 0;
    try {
      InspectGroup(deps, batches, judged, found, supply);
      break;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kIo || judged == batches.size()) throw;
      if (judged == 0) Stall(deps, batches.front(), error, found);
      batches.resize(judged);  // Those before the bad one go through by themselves.
    }
  }
  return std::ssize(batches);
}

}  // namespace

std::vector<detect::Finding> InspectFeed(const Deps& deps, const std::string& feed) {
  std::vector<detect::Finding> found;
  if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(feed))) return found;
  // Later arrivals wait for the next call, so that a busy feed cannot keep the caller for ever.
  const Sequence end = deps.tables.batches.End().sequence;
  for (int64_t limit = kBatchesPerCommit;;) {
    const std::scoped_lock turn(deps.locks.InspectionTurn(feed));
    std::vector<Batch> batches = LeftToInspect(deps, feed, limit);
    if (batches.empty() || batches.front().sequence > end) return found;
    const Batch first = batches.front();
    const auto state = deps.tables.feeds.Get(feed);
    // A young baseline often changes its assumptions, which wastes all that was measured on them.
    batches.resize(std::clamp<int64_t>(state.summary["batches"].IntOr(0), 1, std::ssize(batches)));
    ReadAhead ahead(deps, feed);
    std::optional<Error> failure;
    const int64_t measured = MeasureAhead(deps, ahead, batches, failure);

    const std::scoped_lock lock(deps.locks.Feed(feed));
    batches = deps.tables.batches.Uninspected(feed, std::max<int64_t>(measured, 1));
    if (batches.empty() || batches.front().sequence != first.sequence ||
        deps.tables.feeds.Get(feed).epoch != state.epoch)
      continue;
    // Any other failure is tried again under the lock, since erasure may have been moving the bytes.
    if (measured == 0 && failure.value().code() == ErrorCode::kUnavailable) {
      Stall(deps, first, *failure, found);
      return found;
    }
    const int64_t judged = JudgeNext(deps, std::move(batches), {&ahead, /*renewable=*/true}, found);
    if (judged == 0) return found;
    limit = judged < measured ? judged : std::min(2 * limit, kBatchesPerCommit);
  }
}

void InspectFeeds(const Deps& deps, const std::vector<std::string>& feeds) {
  constexpr size_t kFeedsAtOnce = 8;
  ForEachInParallel(feeds.size(), kFeedsAtOnce, [&](size_t i) { InspectFeed(deps, feeds[i]); });
}

void InspectPending(const Deps& deps) {
  std::vector<std::string> feeds = deps.tables.batches.FeedsAwaitingInspection();
  std::erase_if(feeds, [&](const std::string& feed) { return deps.options.FindFeed(feed) == nullptr; });
  InspectFeeds(deps, feeds);
}

std::vector<detect::Finding> JudgeLanded(const Deps& deps, const std::string& feed, ReadAhead* ahead) {
  std::vector<detect::Finding> found;
  if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(feed))) return found;
  const Sequence end = deps.tables.batches.End().sequence;
  while (true) {
    std::vector<Batch> batches = deps.tables.batches.Uninspected(feed, kBatchesPerCommit);
    if (batches.empty() || batches.front().sequence > end) break;
    if (JudgeNext(deps, std::move(batches), {ahead}, found) == 0) break;
  }
  return found;
}

std::unique_lock<store::Lock> InspectAndLock(const Deps& deps, const std::string& feed) {
  InspectFeed(deps, feed);
  std::unique_lock lock(deps.locks.Feed(feed));
  if (deps.tables.feeds.Get(feed).stalled.empty()) JudgeLanded(deps, feed);
  return lock;
}

void RequireNotStalled(control::Tables& tables, const std::string& feed) {
  const std::string stalled = tables.feeds.Get(feed).stalled;
  if (!stalled.empty()) throw Error(ErrorCode::kUnavailable, stalled);
}

std::vector<detect::Finding> CheckClock(const Deps& deps, const std::string& feed, Time now) {
  std::vector<detect::Finding> found;
  if (contain::HasTopicTrouble(deps.tables, deps.options.Feed(feed))) return found;
  const std::scoped_lock lock(deps.locks.Feed(feed));
  deps.baselines.Lend(feed, [&](detect::Baseline& baseline) {
    const size_t suspected = baseline.Suspected().size();
    const detect::Inspection inspection{.findings = baseline.CheckClock(now)};
    if (inspection.findings.empty() && baseline.Suspected().size() == suspected &&
        (suspected != 0 || !deps.tables.waits.AnyOn(feed)))
      return;
    deps.locks.Decide([&] {
      found = contain::Contain(deps, feed, {deps.tables.batches.End().sequence.value + 1}, inspection);
      contain::AwaitEvidence(deps, feed, baseline.Suspected());
      deps.baselines.Save(feed, baseline);
    });
  });
  return found;
}

}  // namespace weir::inspect
