#include "flow/drafting.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "flow/sensitive.h"
#include "flow/shadow/difference.h"

namespace weir::flow {
namespace {

// Up to `limit` of the batch's records that products would get, from `line` on.
std::vector<repair::Row> HeldRowsFrom(Engine& engine, const control::Batch& batch, uint64_t line,
                                      size_t limit) {
  std::vector<repair::Row> rows;
  if (!batch.readable()) return rows;
  const std::unique_ptr<repair::Rows> all = engine.views.Rows(batch, engine.views.ChainFor(batch));
  for (repair::Row row; rows.size() < limit && all->Next(row);) {
    if (row.aside.empty() && row.line >= line) rows.push_back(row);
  }
  return rows;
}

// The line where the change first shows in the incident's first batch; 0 if no single record began it.
uint64_t FirstHeldLine(const control::Incident& incident, const std::vector<detect::Finding>& findings) {
  uint64_t line = UINT64_MAX;
  for (const detect::Finding& finding : findings) {
    if (finding.sequence == incident.began) line = std::min(line, finding.line);
  }
  return line == UINT64_MAX ? 0 : line;
}

// Whether any held value lies on the unchanged side of a unit change's threshold.
bool HoldsOldUnit(Engine& engine, const control::Incident& incident, const detect::Finding& finding) {
  const double threshold = finding.detail["threshold"].AsDouble();
  const bool changed_below = finding.detail["changed"].text() == "below";
  for (const control::Batch& batch : engine.ledger.batches.After(incident.feed, {incident.began.value - 1})) {
    const std::unique_ptr<repair::Rows> rows = engine.views.Rows(batch, engine.views.ChainFor(batch));
    for (repair::Row row; rows->Next(row);) {
      for (const Json* value : ValuesAt(row.value, *finding.field)) {
        const double size = std::abs(ParseDouble(value->text()).value_or(0));
        if (size != 0 && (size < threshold) != changed_below) return true;
      }
    }
  }
  return false;
}

// Adapts a finding to what the backlog looks like now.
void FitToBacklog(Engine& engine, const control::Incident& incident, const std::vector<Json>& samples,
                  detect::Finding& finding) {
  if (!finding.field) return;
  const bool renamed_by_another = finding.to && finding.kind != detect::Kind::kFieldRenamed &&
                                  finding.kind != detect::Kind::kShapeChanged;
  const auto has_new_name = [&](const Json& sample) { return !ValuesAt(sample, *finding.to).empty(); };
  const auto own = Plain(engine.ledger.findings.Of(incident));
  const auto renames_it = [&](const detect::Finding& one) {
    return one.kind == detect::Kind::kFieldRenamed && one.field == finding.field;
  };
  if (renamed_by_another && std::none_of(own.begin(), own.end(), renames_it) &&
      std::any_of(samples.begin(), samples.end(), has_new_name)) {
    finding.field = std::exchange(finding.to, std::nullopt);
  }
  // A threshold would leave a later small amount unconverted, and nothing could tell. Times have no small
  // values.
  const bool is_time = finding.detail["expected_unit"].text().ends_with("seconds");
  if (finding.kind == detect::Kind::kUnitChanged && finding.detail["threshold"].is_number() && !is_time &&
      finding.detail["share"].DoubleOr(1) >= 0.99 && !HoldsOldUnit(engine, incident, finding)) {
    finding.detail.Erase("threshold");
  }
}

}  // namespace

repair::Draft DraftFor(Engine& engine, const control::Incident& incident) {
  constexpr size_t kSamples = 200;
  repair::DraftRequest request{.feed = incident.feed,
                               .incident = incident.name(),
                               .findings = Plain(engine.ledger.findings.Of(incident)),
                               .keep = engine.options.Feed(incident.feed).detect.used,
                               .sensitive = SensitivePaths(engine, incident.feed)};
  uint64_t line = FirstHeldLine(incident, request.findings);
  for (const control::Batch& batch :
       engine.ledger.batches.After(incident.feed, {incident.began.value - 1}, incident.last_seen, kSamples)) {
    for (repair::Row& row :
         HeldRowsFrom(engine, batch, std::exchange(line, 0), kSamples - request.samples.size())) {
      request.from_csv = row.from_csv;
      request.samples.push_back(std::move(row.value));
    }
    if (request.samples.size() == kSamples) break;
  }
  for (detect::Finding& finding : request.findings) FitToBacklog(engine, incident, request.samples, finding);
  return repair::DraftRepair(request);
}

}  // namespace weir::flow
