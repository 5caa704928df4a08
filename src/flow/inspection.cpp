#include "flow/inspection.h"

#include "base/error.h"
#include "base/hash.h"
#include "flow/chronicle/chronicle.h"
#include "flow/containment.h"
#include "flow/sensitive.h"
#include "record/expected_schema.h"

namespace weir::flow {
namespace {

using control::Batch;

constexpr int64_t kBatchesPerCommit = 256;

// Inspection counts the records of a view; strays are kept by their index in the batch as it landed.
void TraceStrays(Engine& engine, const Batch& batch, std::vector<detect::Stray>& strays) {
  const std::unique_ptr<repair::Rows> rows = engine.views.Rows(batch, engine.views.ChainFor(batch));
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

BatchResult InspectBatch(Engine& engine, detect::Baseline& baseline, const Batch& batch,
                         std::vector<FeedTally>& tallies) {
  const View view = engine.views.Current(batch);
  const std::unique_ptr<record::Reader> reader = view.Read();
  const detect::BatchRef ref = RefOf(batch, view);
  detect::Inspection inspection =
      batch.recheck ? baseline.Reinspect(ref, *reader, *batch.recheck) : baseline.Inspect(ref, *reader);
  inspection.unreadable = std::max(inspection.unreadable, ref.unreadable_count);
  if (const auto profile = std::exchange(inspection.profile, nullptr); profile && !batch.recheck)
    tallies.push_back(TallyOf(ref, inspection, *profile));
  if (view.rewritten && !inspection.strays.empty()) TraceStrays(engine, batch, inspection.strays);
  return {std::move(inspection), view.rewritten ? Json() : record::SaveSchema(reader->layout())};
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
                  std::vector<detect::Finding>& found) {
  const std::string& feed = batches.front().feed;
  control::Ledger& ledger = engine.ledger;
  engine.WithBaseline(feed, [&](detect::Baseline& baseline) {
    std::vector<BatchResult> results;
    std::vector<FeedTally> tallies;
    for (; judged < batches.size(); ++judged)
      results.push_back(InspectBatch(engine, baseline, batches[judged], tallies));
    ledger.database.Transaction([&] {
      for (size_t i = 0; i < batches.size(); ++i) {
        const detect::Inspection& inspection = results[i].inspection;
        ledger.batches.MarkInspected(batches[i].sequence, inspection);
        ledger.batches.AddStrays(batches[i].sequence, inspection.strays);
        ledger.batches.SetRecords(batches[i].sequence,
                                  static_cast<int64_t>(inspection.records - inspection.strays.size()));
        for (detect::Finding& finding : Contain(engine, feed, batches[i].from, inspection))
          found.push_back(std::move(finding));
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

std::vector<detect::Finding> InspectFeed(Engine& engine, const std::string& feed) {
  std::vector<detect::Finding> found;
  // Later arrivals wait for the next call, so that a busy feed cannot keep the caller for ever.
  const Sequence end = engine.ledger.batches.End().sequence;
  int64_t limit = kBatchesPerCommit;
  while (true) {
    const std::scoped_lock lock(engine.mutex);
    const std::vector<Batch> batches = engine.ledger.batches.Uninspected(feed, limit);
    if (batches.empty() || batches.front().sequence > end) return found;
    size_t judged = 0;
    try {
      InspectGroup(engine, batches, judged, found);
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
  Learned learned;
  engine.WithBaseline(feed, [&](detect::Baseline& baseline) {
    RefuseToLearnNow(engine, feed);
    if (reset) baseline = detect::Baseline(options.detect);
    std::vector<std::pair<std::string, std::string>> digests;
    std::vector<FeedTally> tallies;
    Json schema;
    for (const record::BatchFile& file : history) {
      // A pipe can be read only once, so it has no digest and always counts.
      const bool regular = file.path != "-" && engine.files.Stat(file.path).value_or(FileInfo()).size > 0;
      const std::string sha256 = regular ? Sha256Hex(*record::OpenBatchFile(engine.files, file)) : "";
      if (regular && !reset && engine.ledger.feeds.HasLearned(feed, file.name, sha256)) {
        ++learned.skipped;
        continue;
      }
      const auto reader =
          record::OpenReader(record::OpenBatchFile(engine.files, file), file.name, options.read);
      const detect::BatchRef ref{.name = file.name, .date = file.date, .arrived = engine.clock.Now()};
      detect::Inspection inspection = baseline.Learn(ref, *reader);
      if (inspection.profile) tallies.push_back(TallyOf(ref, inspection, *inspection.profile));
      ++learned.batches;
      learned.records += static_cast<int64_t>(inspection.records);
      for (detect::Finding& finding : inspection.findings) learned.findings.push_back(std::move(finding));
      digests.emplace_back(file.name, sha256);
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
  });
  return learned;
}

}  // namespace weir::flow
