#include "report/samples.h"

#include <algorithm>

#include "detect/detectors/detectors.h"
#include "view/sensitive.h"

namespace weir::report {
namespace {

using control::Batch;

// Up to `limit` of the batch's readable records after `chain`, from `line` on.
std::vector<repair::Row> RowsFrom(view::Views& views, const Batch& batch, const view::Chain& chain,
                                  uint64_t line, size_t limit) {
  std::vector<repair::Row> rows;
  if (!batch.readable()) return rows;
  const std::unique_ptr<repair::Rows> all = views.Rows(batch, chain);
  for (repair::Row row; rows.size() < limit && all->Next(row);) {
    if (!row.value.is_null() && row.aside != view::kStrayStream && row.line >= line) rows.push_back(row);
  }
  return rows;
}

// The line where the change first shows in the incident's first batch; 0 if no single record began it.
uint64_t FirstChangedLine(const control::Incident& incident, const std::vector<detect::Finding>& findings) {
  uint64_t line = UINT64_MAX;
  for (const detect::Finding& finding : findings) {
    if (finding.sequence == incident.began) line = std::min(line, finding.line);
  }
  return line == UINT64_MAX ? 0 : line;
}

// What the producer first sent, if `batch` is a resend that answered the incident.
Batch AsFirstSent(control::Tables& tables, const control::Incident& incident, const Batch& batch) {
  if (batch.role != Batch::Role::kResend || batch.arrived < incident.opened_at) return batch;
  const std::optional<Batch> first = tables.batches.FirstFrom(std::max(incident.began, batch.from));
  return first && first->feed == batch.feed ? *first : batch;
}

// A repair may fill a sensitive field from one that is not marked so.
std::vector<FieldPath> SensitiveBeforeRepairs(const view::Deps& deps, const std::string& feed) {
  std::vector<FieldPath> paths = view::SensitivePaths(deps.options, deps.tables, feed);
  std::vector<control::ApprovedRepair> repairs = deps.tables.repairs.Of(feed);
  for (; !paths.empty() && !repairs.empty(); repairs.pop_back()) {
    std::vector<repair::StepOutline> steps = deps.tables.repairs.Load(repairs.back().sha256).Outline();
    const repair::Change change = deps.views.changes.Of(repairs.back());
    for (; !steps.empty(); steps.pop_back()) {
      const bool program = steps.back().kind == "program";
      const auto is_sensitive = [&](const FieldPath& field) { return OverlapsAny(paths, field); };
      if (std::ranges::any_of(program ? change.fields : steps.back().writes, is_sensitive))
        std::ranges::copy(program ? change.arrived : steps.back().reads, std::back_inserter(paths));
    }
  }
  return paths;
}

}  // namespace

Json IncidentSamples(const view::Deps& deps, const control::Incident& incident, int64_t limit) {
  control::Batches& batches = deps.tables.batches;
  std::vector<FieldPath> sensitive = SensitiveBeforeRepairs(deps, incident.feed);
  // Without a header nothing says which column is the sensitive one.
  for (const detect::Finding& finding : Plain(deps.tables.findings.Of(incident))) {
    if (!sensitive.empty() && !finding.field && finding.subject == detect::kLostHeader)
      sensitive = {FieldPath()};
  }
  Json before = Json::Array();
  Json after = Json::Array();
  Json repaired = Json::Array();
  const auto shown = [&](const Batch& batch, const repair::Row& row) {
    return Json::Object(
        {{"batch", batch.name}, {"line", row.line}, {"record", view::Masked(row.value, sensitive)}});
  };
  for (const Batch& batch : batches.Latest(incident.feed, 1, incident.began)) {
    for (const repair::Row& row : RowsFrom(deps.views, batch, {}, 0, limit)) before.Push(shown(batch, row));
  }
  const uint64_t line = FirstChangedLine(incident, Plain(deps.tables.findings.Of(incident)));
  for (const Batch& found : batches.After(incident.feed, {incident.began.value - 1}, control::kEndOfLog, 1)) {
    const Batch batch = AsFirstSent(deps.tables, incident, found);
    const std::vector<repair::Row> sent = RowsFrom(deps.views, batch, {}, line, limit);
    for (const repair::Row& row : sent) after.Push(shown(batch, row));
    const view::Chain chain = deps.views.ChainFor(batch);
    if (chain.empty() || batch.sequence != found.sequence) continue;
    const std::vector<repair::Row> mended = RowsFrom(deps.views, batch, chain, line, limit);
    for (size_t i = 0; i < std::min(sent.size(), mended.size()); ++i) {
      if (mended[i].value == sent[i].value && mended[i].aside.empty()) continue;
      Json& sample = repaired.Push(shown(batch, mended[i]));
      if (!mended[i].aside.empty()) sample.Set("aside", mended[i].aside);
    }
  }
  return Json::Object({{"before", before}, {"after", after}, {"repaired", repaired}});
}

}  // namespace weir::report
