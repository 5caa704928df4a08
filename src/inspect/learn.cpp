#include "inspect/learn.h"

#include "base/error.h"
#include "base/hash.h"
#include "inspect/charts/chart_store.h"
#include "record/expected_schema.h"
#include "view/sensitive.h"

namespace weir::inspect {
namespace {

void RefuseToLearnNow(control::Tables& tables, const std::string& feed) {
  if (const auto open = tables.incidents.Open(feed); !open.empty()) {
    Fail(ErrorCode::kRefused,
         "{0} has an open incident, and learning would settle it with no record. Settle it first: `weir "
         "incident show {1}`",
         feed, open.front().name());
  }
  for (const control::ApprovedRepair& approved : tables.repairs.Of(feed)) {
    if (approved.status() != "active") continue;
    Fail(ErrorCode::kRefused,
         "the baseline of {} describes repaired records, and these files would not be repaired. Retire the "
         "repair first: "
         "`weir repair retire {}`",
         feed, approved.id);
  }
}

}  // namespace

Learned Learn(const Deps& deps, const std::string& feed, const std::vector<record::BatchFile>& history,
              bool reset) {
  const config::FeedOptions& options = deps.options.Feed(feed);
  const record::ReadOptions read =
      record::AsFormerlyRead(options.read, deps.tables.feeds.FormerReading(feed));
  std::vector<PastBatch> past_batches;
  for (const record::BatchFile& file : history) {
    PastBatch& past = past_batches.emplace_back();
    past.ref = {.name = file.name, .date = file.date};
    past.read = [&] { return record::ReadBatchFile(deps.files, file, read); };
    // A pipe can be read only once, so it has no digest and always counts.
    if (record::CanReadTwice(deps.files, file))
      past.open = [&] { return record::OpenBatchFile(deps.files, file); };
  }
  return Learn(deps, feed, past_batches, reset);
}

Learned Learn(const Deps& deps, const std::string& feed, const std::vector<PastBatch>& history, bool reset) {
  const std::scoped_lock lock(deps.locks.Feed(deps.options.Feed(feed).name));
  Learned learned;
  const auto learn = [&](detect::Baseline& baseline) {
    RefuseToLearnNow(deps.tables, feed);
    std::vector<std::pair<std::string, std::string>> digests;
    std::vector<FeedPoint> points;
    Json schema;
    for (const PastBatch& past : history) {
      const std::string sha256 = past.open ? Sha256Hex(*past.open()) : "";
      if (past.open && !reset && deps.tables.feeds.HasLearned(feed, past.ref.name, sha256)) {
        ++learned.skipped;
        continue;
      }
      const std::unique_ptr<record::Reader> reader = past.read();
      detect::BatchRef ref = past.ref;
      ref.arrived = deps.clock.Now();
      detect::Inspection inspection = baseline.Learn(ref, baseline.Measure(*reader), &history.back() - &past);
      if (inspection.profile) points.push_back(PointOf(ref, inspection, *inspection.profile));
      ++learned.batches;
      learned.records += static_cast<int64_t>(inspection.records);
      for (detect::Finding& finding : inspection.findings) learned.findings.push_back(std::move(finding));
      digests.emplace_back(ref.name, sha256);
      schema = record::SaveSchema(reader->layout());
    }
    learned.not_adopted = baseline.FinishLearning();
    deps.locks.Decide([&] {
      if (!schema.is_null() && learned.not_adopted.empty()) deps.tables.feeds.SetUsualSchema(feed, schema);
      if (reset) deps.tables.feeds.ClearLearned(feed);
      if (reset) deps.tables.charts.Clear(feed);
      ChartStore(deps.tables)
          .Add(feed, std::move(points), view::SensitivePaths(deps.options, deps.tables, feed));
      for (const auto& [name, sha256] : digests) deps.tables.feeds.AddLearned(feed, name, sha256);
      deps.baselines.Save(feed, baseline);
    });
  };
  deps.baselines.Lend(feed, learn, reset);
  return learned;
}

}  // namespace weir::inspect
