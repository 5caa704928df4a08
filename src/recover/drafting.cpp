#include "recover/drafting.h"

#include <algorithm>

#include "inspect/baselines.h"
#include "recover/grounds.h"
#include "view/sensitive.h"

namespace weir::recover {
namespace {

// The first records are all taken if they fit, since a stream's change begins among them.
constexpr int64_t kFirstRecords = 1000;
constexpr int64_t kMostRecordsRead = 100'000;

uint32_t CopiesIn(view::Views& views, const control::Batch& batch) {
  repair::CopyCounter counter;
  const std::unique_ptr<repair::Rows> rows = views.Rows(batch, views.ChainFor(batch));
  for (repair::Row row; rows->Next(row);) {
    if (row.aside.empty()) counter.Add(row, true);
  }
  return counter.CommonCopies();
}

void SampleBacklog(view::Views& views, const std::vector<control::Batch>& batches,
                   repair::DraftRequest& request) {
  std::array<repair::RecordSampler, 2> samplers;
  std::array<std::vector<Json>, 2> samples;
  int64_t read = 0;
  for (size_t i = 0; i < batches.size() && read < kMostRecordsRead; ++i) {
    if (!batches[i].readable()) continue;
    const int64_t until = read + std::max(kMostRecordsRead / std::ssize(batches), kFirstRecords);
    const std::unique_ptr<repair::Rows> rows = views.Rows(batches[i], views.ChainFor(batches[i]));
    for (repair::Row row; read < until && rows->Next(row);) {
      if (!row.aside.empty()) continue;
      const size_t part = read++ < kFirstRecords ? 0 : 1;
      request.from_csv = row.from_csv;
      if (!samplers[part].Wants()) continue;
      samples[part].push_back(std::move(row.value));
      samplers[part].Added({&samples[part]});
    }
  }
  request.samples = std::move(samples[0]);
  std::ranges::move(samples[1], std::back_inserter(request.samples));
}

}  // namespace

repair::Draft DraftFor(const view::Deps& deps, const control::Incident& incident) {
  const detect::Baseline baseline = inspect::LoadBaseline(deps.options, deps.tables, incident.feed);
  repair::DraftRequest request{.feed = incident.feed,
                               .incident = incident.name(),
                               .grounds = GroundsFor(deps.tables, incident, baseline),
                               .sensitive = view::SensitivePaths(deps.options, deps.tables, incident.feed)};
  const std::vector<control::Batch> batches = deps.tables.batches.After(
      incident.feed, {incident.began.value - 1}, incident.last_seen, kMostRecordsRead);
  SampleBacklog(deps.views, batches, request);
  const auto about_copies = [](const detect::Finding& finding) {
    return finding.kind == detect::Kind::kDuplicates;
  };
  if (!batches.empty() && batches.front().readable() &&
      std::ranges::any_of(request.grounds.findings, about_copies))
    request.copies = CopiesIn(deps.views, batches.front());
  return repair::DraftRepair(std::move(request));
}

}  // namespace weir::recover
