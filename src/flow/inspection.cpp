#include "flow/inspection.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "flow/chronicle/chronicle.h"
#include "flow/cluster/placement.h"
#include "flow/containment.h"
#include "flow/kafka/topic_health.h"
#include "flow/new_names.h"
#include "flow/repair_checks.h"
#include "flow/sensitive.h"
#include "record/expected_schema.h"

namespace weir::flow {
namespace {

using control::Batch;

constexpr int64_t kBatchesPerCommit = 256;

// Inspection counts the records of a view; strays are kept by their index in the batch as it landed.
void TraceStrays(Engine& engine, const Batch& batch, const Chain& chain, std::vector<detect::Stray>& strays) {
  const std::unique_ptr<repair::Rows> rows = engine.views.Rows(batch, chain);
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
};

BatchResult InspectBatch(Engine& engine, detect::Baseline& baseline, const Batch& batch, ReadingNotes& notes,
                         RepairChecks& checks, std::vector<FeedTally>& tallies, ReadyProfiles* ready) {
  RepairChecks::Outcome checked = checks.Check(batch, baseline);
  const View view = engine.views.Get(batch, checked.chain, notes);
  const std::unique_ptr<record::Reader> reader = view.Read();
  detect::BatchRef ref = RefOf(batch, view);
  ref.known = std::move(checked.known);
  const ReadyProfiles::node_type prepared =
      ready != nullptr ? ready->extract(view.sha256) : ReadyProfiles::node_type();
  if (prepared && batch.offsets) {
    ref.profile = prepared.mapped().get();
    ref.lines = batch.offsets->end - batch.offsets->first;
  }
  detect::Inspection inspection =
      batch.recheck ? baseline.Reinspect(ref, *reader, *batch.recheck) : baseline.Inspect(ref, *reader);
  ExcuseNewNames(engine, batch, inspection);
  inspection.unreadable = std::max(inspection.unreadable, ref.unreadable_count);
  if (const auto profile = std::exchange(inspection.profile, nullptr); profile && !batch.recheck)
    tallies.push_back(TallyOf(ref, inspection, *profile));
  if (view.rewritten && !inspection.strays.empty())
    TraceStrays(engine, batch, checked.chain, inspection.strays);
  std::ranges::move(checked.news, std::back_inserter(inspection.findings));
  return {std::move(inspection), view.rewritten ? Json() : record::SaveSchema(reader->layout())};
}

// Remembers where in its partition each incident's change showed first.
void NoteBadOffsets(control::Ledger& ledger, const Batch& batch, const detect::Inspection& inspection) {
  for (const auto& [key, sighting] : inspection.shown) {
    const std::optional<control::StoredFinding> stored = ledger.findings.Latest(batch.feed, key);
    if (!stored || !stored->incident) continue;
    const control::Incident incident = ledger.incidents.Get(stored->incident);
    // It may have begun in an earlier piece, which retention may have removed.
    const bool elsewhere = sighting.sequence && sighting.sequence != batch.sequence;
    const std::optional<Batch> piece = elsewhere ? ledger.batches.FirstFrom(sighting.sequence) : batch;
    if (!piece || (elsewhere && piece->sequence != sighting.sequence)) continue;
    const std::optional<log::Offsets>& offsets = piece->offsets;
    if (!offsets || !IsOpen(incident.state) || incident.episode != stored->episode) continue;
    const int64_t line =
        std::clamp<int64_t>(static_cast<int64_t>(sighting.line), 1, offsets->end - offsets->first);
    ledger.partitions.NoteBad(incident, offsets->partition, offsets->first + line - 1);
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
void InspectGroup(Engine& engine, const std::vector<Batch>& batches, size_t& judged,
                  std::vector<detect::Finding>& found, ReadyProfiles* ready) {
  const std::string& feed = batches.front().feed;
  control::Ledger& ledger = engine.ledger;
  engine.WithBaseline(feed, [&](detect::Baseline& baseline) {
    std::vector<BatchResult> results;
    std::vector<FeedTally> tallies;
    ReadingNotes notes(ledger);
    RepairChecks checks(engine, feed);
    for (; judged < batches.size(); ++judged)
      results.push_back(InspectBatch(engine, baseline, batches[judged], notes, checks, tallies, ready));
    ledger.database.Transaction([&] {
      checks.Commit();
      for (size_t i = 0; i < batches.size(); ++i) {
        const detect::Inspection& inspection = results[i].inspection;
        ledger.batches.MarkInspected(batches[i].sequence, inspection);
        ledger.batches.AddStrays(batches[i].sequence, inspection.strays);
        ledger.batches.SetRecords(batches[i].sequence,
                                  static_cast<int64_t>(inspection.records - inspection.strays.size()));
        for (detect::Finding& finding : Contain(engine, feed, batches[i].from, inspection))
          found.push_back(std::move(finding));
        NoteBadOffsets(ledger, batches[i], inspection);
        if (!results[i].schema.is_null() && ledger.incidents.Open(feed).empty())
          ledger.feeds.SetUsualSchema(feed, results[i].schema);
      }
      Chronicle(ledger.database).Add(feed, std::move(tallies), SensitivePaths(engine, feed));
      engine.SaveBaseline(feed, baseline);
      ledger.feeds.SetInspected(feed, engine.clock.Now());
      if (ledger.feeds.Get(feed).stalled.empty()) return;
      ledger.feeds.SetStalled(feed, "");
      Withdraw(engine, feed, StallFinding(batches.front(), "Inspection runs again"));
    });
  });
}

void Stall(Engine& engine, const Batch& batch, const Error& error, std::vector<detect::Finding>& found) {
  const detect::Finding finding =
      StallFinding(batch, fmt::format("{} has landed but cannot be inspected, so the readers of {} wait: {}",
                                      batch.name, batch.feed, error.what()));
  if (engine.ledger.feeds.Get(batch.feed).stalled == finding.message) return;
  engine.ledger.database.Transaction([&] {
    engine.ledger.feeds.SetStalled(batch.feed, finding.message);
    if (Raise(engine, batch.feed, finding)) found.push_back(finding);
  });
}

void RefuseToLearnNow(Engine& engine, const std::string& feed) {
  if (const auto open = engine.ledger.incidents.Open(feed); !open.empty()) {
    Fail(ErrorCode::kRefused,
         "{0} has an open incident, and learning would settle it with no record. Settle it first: `weir "
         "incident show {1}`",
         feed, open.front().name());
  }
  for (const control::ApprovedRepair& approved : engine.ledger.repairs.Of(feed)) {
    if (approved.status() != "active") continue;
    Fail(ErrorCode::kRefused,
         "the baseline of {} describes repaired records, and these files would not be repaired. Retire the "
         "repair first: "
         "`weir repair retire {}`",
         feed, approved.id);
  }
}

}  // namespace

std::vector<detect::Finding> InspectFeed(Engine& engine, const std::string& feed, ReadyProfiles* ready) {
  std::vector<detect::Finding> found;
  if (!ReadsHere(engine, engine.options.Feed(feed))) return found;
  // Later arrivals wait for the next call, so that a busy feed cannot keep the caller for ever.
  const Sequence end = engine.ledger.batches.End().sequence;
  int64_t limit = kBatchesPerCommit;
  while (true) {
    const std::scoped_lock lock(engine.mutex);
    const std::vector<Batch> batches = engine.ledger.batches.Uninspected(feed, limit);
    if (batches.empty() || batches.front().sequence > end) return found;
    size_t judged = 0;
    try {
      InspectGroup(engine, batches, judged, found, ready);
      limit = kBatchesPerCommit;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kIo || judged == batches.size()) throw;
      if (judged == 0) {
        Stall(engine, batches.front(), error, found);
        return found;
      }
      limit = static_cast<int64_t>(judged);  // Those before the bad one go through by themselves.
    }
  }
}

void InspectFeedOrFail(Engine& engine, const std::string& feed) {
  InspectFeed(engine, engine.options.Feed(feed).name);
  const std::string stalled = engine.ledger.feeds.Get(feed).stalled;
  if (!stalled.empty()) throw Error(ErrorCode::kUnavailable, stalled);
}

void InspectPending(Engine& engine) {
  for (const FeedOptions& feed : engine.options.feeds) InspectFeed(engine, feed.name);
}

std::vector<detect::Finding> CheckClock(Engine& engine, const std::string& feed, Time now) {
  std::vector<detect::Finding> found;
  if (HasTopicTrouble(engine, engine.options.Feed(feed))) return found;
  engine.WithBaseline(feed, [&](detect::Baseline& baseline) {
    const detect::Inspection inspection{.findings = baseline.CheckClock(now)};
    if (inspection.findings.empty()) return;
    engine.ledger.database.Transaction([&] {
      found = Contain(engine, feed, {engine.ledger.batches.End().sequence.value + 1}, inspection);
      engine.SaveBaseline(feed, baseline);
    });
  });
  return found;
}

Learned Learn(Engine& engine, const std::string& feed, const std::vector<record::BatchFile>& history,
              bool reset) {
  const FeedOptions& options = engine.options.Feed(feed);
  std::vector<Lesson> lessons;
  for (const record::BatchFile& file : history) {
    const auto open = [&] { return record::OpenBatchFile(engine.files, file); };
    Lesson& lesson = lessons.emplace_back();
    lesson.ref = {.name = file.name, .date = file.date};
    lesson.read = [&, open] { return record::OpenReader(open(), file.name, options.read); };
    // A pipe can be read only once, so it has no digest and always counts.
    if (file.path != "-" && engine.files.Stat(file.path).value_or(FileInfo()).size > 0) lesson.open = open;
  }
  return Learn(engine, feed, lessons, reset);
}

Learned Learn(Engine& engine, const std::string& feed, const std::vector<Lesson>& history, bool reset) {
  Learned learned;
  const auto learn = [&](detect::Baseline& baseline) {
    RefuseToLearnNow(engine, feed);
    std::vector<std::pair<std::string, std::string>> digests;
    std::vector<FeedTally> tallies;
    Json schema;
    for (const Lesson& lesson : history) {
      const std::string sha256 = lesson.open ? Sha256Hex(*lesson.open()) : "";
      if (lesson.open && !reset && engine.ledger.feeds.HasLearned(feed, lesson.ref.name, sha256)) {
        ++learned.skipped;
        continue;
      }
      const std::unique_ptr<record::Reader> reader = lesson.read();
      detect::BatchRef ref = lesson.ref;
      ref.arrived = engine.clock.Now();
      detect::Inspection inspection = baseline.Learn(ref, *reader);
      if (inspection.profile) tallies.push_back(TallyOf(ref, inspection, *inspection.profile));
      ++learned.batches;
      learned.records += static_cast<int64_t>(inspection.records);
      for (detect::Finding& finding : inspection.findings) learned.findings.push_back(std::move(finding));
      digests.emplace_back(ref.name, sha256);
      schema = record::SaveSchema(reader->layout());
    }
    baseline.FinishLearning();
    engine.ledger.database.Transaction([&] {
      if (!schema.is_null()) engine.ledger.feeds.SetUsualSchema(feed, schema);
      if (reset) engine.ledger.feeds.ClearLearned(feed);
      Chronicle chronicle(engine.ledger.database);
      if (reset) chronicle.Clear(feed);
      chronicle.Add(feed, std::move(tallies), SensitivePaths(engine, feed));
      for (const auto& [name, sha256] : digests) engine.ledger.feeds.AddLearned(feed, name, sha256);
      engine.SaveBaseline(feed, baseline);
    });
  };
  engine.WithBaseline(feed, learn, reset);
  return learned;
}

}  // namespace weir::flow
