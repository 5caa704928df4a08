#include "flow/samples.h"

#include <algorithm>

#include "base/text.h"
#include "flow/sensitive.h"

namespace weir::flow {
namespace {

// Up to `limit` of the batch's records that products would get, from `line` on.
std::vector<repair::Row> RowsFrom(Engine& engine, const control::Batch& batch, uint64_t line, size_t limit) {
  std::vector<repair::Row> rows;
  if (!batch.readable()) return rows;
  const std::unique_ptr<repair::Rows> all = engine.views.Rows(batch, engine.views.ChainFor(batch));
  for (repair::Row row; rows.size() < limit && all->Next(row);) {
    if (row.aside.empty() && row.line >= line) rows.push_back(row);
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

}  // namespace

Json IncidentSamples(Engine& engine, const control::Incident& incident, int64_t limit) {
  control::Batches& batches = engine.ledger.batches;
  const std::vector<FieldPath> sensitive = SensitivePaths(engine, incident.feed);
  const auto show = [&](const std::vector<control::Batch>& one, uint64_t line) {
    Json shown = Json::Array();
    for (const control::Batch& batch : one) {
      for (const repair::Row& row : RowsFrom(engine, batch, line, limit)) {
        shown.Push(Json::Object(
            {{"batch", batch.name}, {"line", row.line}, {"record", Masked(row.value, sensitive)}}));
      }
    }
    return shown;
  };
  const uint64_t line = FirstChangedLine(incident, Plain(engine.ledger.findings.Of(incident)));
  return Json::Object(
      {{"before", show(batches.Latest(incident.feed, 1, incident.began), 0)},
       {"after",
        show(batches.After(incident.feed, {incident.began.value - 1}, control::kEndOfLog, 1), line)}});
}

Json AsideRecords(Engine& engine, const std::string& feed, const std::string& stream, int64_t limit) {
  constexpr size_t kRawBytesShown = 4096;
  const std::vector<FieldPath> sensitive = SensitivePaths(engine, feed);
  Json streams = Json::Object();
  Json records = Json::Array();
  for (const control::Batch& batch :
       engine.ledger.batches.After(feed, engine.ledger.batches.LastExpired(feed))) {
    const Chain chain = engine.views.ChainFor(batch);
    if (!batch.inspected ||
        (chain.empty() && batch.unreadable == 0 && engine.ledger.batches.Strays(batch.sequence).empty()))
      continue;
    const std::unique_ptr<repair::Rows> rows = engine.views.Rows(batch, chain);
    for (repair::Row row; rows->Next(row);) {
      if (row.aside.empty() || (!stream.empty() && row.aside != stream)) continue;
      streams.Set(row.aside, streams[row.aside].IntOr(0) + 1);
      if (static_cast<int64_t>(records.items().size()) >= limit) continue;
      Json& shown = records.Push(Json::Object(
          {{"stream", row.aside}, {"batch", batch.name}, {"line", row.line}, {"reason", row.reason}}));
      if (row.aside != kUnreadableStream) {
        shown.Set("record", Masked(row.value, sensitive));
      } else if (sensitive.empty()) {  // Nothing says where in unreadable text a sensitive value is.
        shown.Set("raw", Shorten(row.raw, kRawBytesShown));
      }
    }
  }
  return Json::Object({{"streams", streams}, {"records", records}});
}

}  // namespace weir::flow
