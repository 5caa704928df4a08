#include "inspect/inspection.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "cluster/placement.h"
#include "contain/containment.h"
#include "contain/splitting.h"
#include "inspect/charts/chart_store.h"
#include "inspect/repair_checks.h"
#include "record/expected_schema.h"
#include "view/new_names.h"
#include "view/sensitive.h"

namespace weir::inspect {
namespace {

using control::Batch;

constexpr int64_t kBatchesPerCommit = 256;

// Inspection counts the records of a view; strays are kept by their index in the batch as it landed.
void TraceStrays(view::Views& views, const Batch& batch, const view::Chain& chain,
                 std::vector<detect::Stray>& strays) {
  const std::unique_ptr<repair::Rows> rows = views.Rows(batch, chain);
  std::map<uint64_t, detect::Stray*> by_index;
  for (detect::Stray& stray : strays) by_index[stray.index] = &stray;
  uint64_t index = 0;
  for (repair::Row row; rows->Next(row);) {
    if (!row.aside.empty()) continue;
    if (const auto found = by_index.find(index++); found != by_index.end()) {
      found->second->index = row.index;
      found->second->line = row.line;
    }
  }
}

struct BatchResult {
  detect::Inspection inspection;
  Json schema;  // The one that the batch came with, unless it was repaired.
  contain::FirstChangedRecords first_changed;
};

BatchResult InspectBatch(control::Tables& tables, view::Views& views, detect::Baseline& baseline,
                         const Batch& batch, view::ReadingNotes& notes, RepairChecks& checks,
                         std::vector<FeedPoint>& points, ReadyProfiles* ready) {
  RepairChecks::Outcome checked = checks.Check(batch, baseline);
  const view::View view = views.Get(batch, checked.chain, notes);
  const std::unique_ptr<record::Reader> reader = view.Read();
  detect::BatchRef ref = view::RefOf(batch, view);
  ref.known = std::move(checked.known);
  const ReadyProfiles::node_type prepared =
      ready != nullptr ? ready->extract(view.sha256) : ReadyProfiles::node_type();
  if (prepared && batch.offsets) {
    ref.profile = prepared.mapped().get();
    ref.lines = batch.offsets->end - batch.offsets->first;
  }
  detect::Inspection inspection =
      batch.recheck ? baseline.Reinspect(ref, *reader, *batch.recheck) : baseline.Inspect(ref, *reader);
  view::ExcuseNewNames(tables, views, batch, inspection);
  inspection.unreadable = std::max(inspection.unreadable, ref.unreadable_count);
  if (const auto profile = std::exchange(inspection.profile, nullptr); profile && !batch.recheck)
    points.push_back(PointOf(ref, inspection, *profile));
  if (view.rewritten && !inspection.strays.empty())
    TraceStrays(views, batch, checked.chain, inspection.strays);
  std::ranges::move(checked.news, std::back_inserter(inspection.findings));
  contain::FirstChangedRecords first_changed =
      contain::FindFirstChanged(views, batch, checked.chain, inspection);
  return {std::move(inspection), view.rewritten ? Json() : record::SaveSchema(reader->layout()),
          std::move(first_changed)};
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

// Judges the batches, then commits results and baseline together. `judged` says how far it got.
void InspectGroup(const Deps& deps, const std::vector<Batch>& batches, size_t& judged,
                  std::vector<detect::Finding>& found, ReadyProfiles* ready) {
  const std::string& feed = batches.front().feed;
  control::Tables& tables = deps.tables;
  deps.baselines.Lend(feed, [&](detect::Baseline& baseline) {
    std::vector<BatchResult> results;
    std::vector<FeedPoint> points;
    view::ReadingNotes notes(tables);
    RepairChecks checks(deps, feed);
    for (; judged < batches.size(); ++judged)
      results.push_back(
          InspectBatch(deps.tables, deps.views, baseline, batches[judged], notes, checks, points, ready));
    deps.locks.Decide([&] {
      checks.Commit();
      for (size_t i = 0; i < batches.size(); ++i) {
        const detect::Inspection& inspection = results[i].inspection;
        tables.batches.MarkInspected(batches[i].sequence, inspection);
        tables.batches.AddStrays(batches[i].sequence, inspection.strays);
        tables.batches.SetRecords(batches[i].sequence,
                                  static_cast<int64_t>(inspection.records - inspection.strays.size()));
        for (detect::Finding& finding : contain::Contain(deps, feed, batches[i].from, inspection))
          found.push_back(std::move(finding));
        contain::SplitAtChange(tables, batches[i], results[i].first_changed);
        NoteBadOffsets(tables, batches[i], inspection);
        if (!results[i].schema.is_null() && tables.incidents.Open(feed).empty())
          tables.feeds.SetUsualSchema(feed, results[i].schema);
      }
      ChartStore(tables).Add(feed, std::move(points), view::SensitivePaths(deps.options, deps.tables, feed));
      deps.baselines.Save(feed, baseline);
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

// Reads the batches through their repairs, which runs their programs, so that judging finds that done.
// Returns how many it could read, and sets `failure` if that is not all.
int64_t Prepare(control::Tables& tables, view::Views& views, const std::vector<Batch>& batches,
                std::optional<Error>& failure) {
  view::ReadingNotes notes(tables);
  int64_t prepared = 0;
  try {
    for (const Batch& batch : batches) {
      views.Get(batch, views.ChainFor(batch, notes), notes);
      ++prepared;
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kIo) throw;
    failure = error;
  }
  return prepared;
}

// Judges up to `limit` of the feed's next batches, under its lock. False once there is none, or one stalls.
bool JudgeNext(const Deps& deps, const std::string& feed, int64_t limit, ReadyProfiles& ready,
               std::vector<detect::Finding>& found) {
  for (std::vector<Batch> batches = deps.tables.batches.Uninspected(feed, limit); !batches.empty();) {
    size_t judged = 0;
    try {
      InspectGroup(deps, batches, judged, found, &ready);
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kIo || judged == batches.size()) throw;
      if (judged == 0) Stall(deps, batches.front(), error, found);
      batches.resize(judged);  // Those before the bad one go through by themselves.
    }
  }
  return false;
}

}  // namespace

std::vector<detect::Finding> InspectFeed(const Deps& deps, const std::string& feed) {
  std::vector<detect::Finding> found;
  if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(feed))) return found;
  // Later arrivals wait for the next call, so that a busy feed cannot keep the caller for ever.
  const Sequence end = deps.tables.batches.End().sequence;
  while (true) {
    const std::scoped_lock turn(deps.locks.InspectionTurn(feed));
    const std::vector<Batch> batches = deps.tables.batches.Uninspected(feed, kBatchesPerCommit);
    if (batches.empty() || batches.front().sequence > end) return found;
    const int64_t epoch = deps.tables.feeds.Get(feed).epoch;
    std::optional<Error> failure;
    const int64_t prepared = Prepare(deps.tables, deps.views, batches, failure);

    const std::scoped_lock lock(deps.locks.Feed(feed));
    if (ReadyProfiles ready; prepared > 0) {
      if (!JudgeNext(deps, feed, prepared, ready, found)) return found;
    } else if (deps.tables.feeds.Get(feed).epoch == epoch &&
               !deps.tables.batches.Get(batches.front().sequence).inspected) {
      Stall(deps, batches.front(), failure.value(), found);
      return found;
    }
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

std::vector<detect::Finding> JudgeLanded(const Deps& deps, const std::string& feed, ReadyProfiles ready) {
  std::vector<detect::Finding> found;
  if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(feed))) return found;
  const Sequence end = deps.tables.batches.End().sequence;
  const auto any_waits = [&] {
    const std::vector<Batch> next = deps.tables.batches.Uninspected(feed, 1);
    return !next.empty() && next.front().sequence <= end;
  };
  while (JudgeNext(deps, feed, kBatchesPerCommit, ready, found) && any_waits()) {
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
    const detect::Inspection inspection{.findings = baseline.CheckClock(now)};
    if (inspection.findings.empty()) return;
    deps.locks.Decide([&] {
      found = contain::Contain(deps, feed, {deps.tables.batches.End().sequence.value + 1}, inspection);
      deps.baselines.Save(feed, baseline);
    });
  });
  return found;
}

}  // namespace weir::inspect
