#include "report/status.h"

#include <algorithm>

#include "base/json_members.h"
#include "contain/containment.h"
#include "recover/retirement.h"
#include "report/foresight.h"
#include "report/gate.h"
#include "report/incidents.h"
#include "report/positions.h"
#include "report/waiting.h"

namespace weir::report {
namespace {

using control::Batch;
using control::Incident;

// The open incidents that would hold the product, but for observe mode.
std::vector<std::string> WouldHold(const view::Deps& deps, const config::ProductOptions& product) {
  std::vector<std::string> ids;
  for (const auto& [feed, use] : product.inputs) {
    if (!product.Observes(deps.options.Feed(feed))) continue;
    for (const auto& [incident, hold] : UnenforcedHolds(deps.tables, product, feed))
      ids.push_back(incident.name());
  }
  return ids;
}

// Its message has the age that the last batch had then.
std::string LatenessInWords(const detect::Finding& late) {
  if (!late.detail.last) return late.message;
  return fmt::format("the feed has stopped: its last batch is of {}, and Weir expects {}",
                     FormatDayOrTime(*late.detail.last), late.expected);
}

Json CalendarReport(const detect::ExcusedDays& excused, Time now) {
  constexpr size_t kRangesShown = 5;
  Json ranges = Json::Array();
  for (const DayRange& range : excused.From(now, kRangesShown)) {
    ranges.Push(Json::Object({{"first", FormatDate(range.first)},
                              {"last", FormatDate(range.last)},
                              {"name", TextOrNull(range.name)},
                              {"today", range.first <= now}}));
  }
  return ranges;
}

}  // namespace

Json ProductReport(const view::Deps& deps, const config::ProductOptions& product) {
  control::Tables& tables = deps.tables;
  control::Product position = tables.products.Get(product.name);
  Json checkpoints = Json::Object();
  Json inputs = Json::Array();
  int64_t backlog = 0;
  bool counted_all = true;
  std::optional<Time> oldest;
  for (const auto& [feed, use] : product.inputs) {
    const control::Checkpoint& checkpoint = position.checkpoints[feed];
    const auto [waiting, complete] = RecordsWaiting(deps, product, feed, checkpoint);
    counted_all &= complete;
    for (const Batch& next : tables.batches.After(feed, checkpoint.sequence, control::kEndOfLog, 1)) {
      oldest = std::min(oldest.value_or(next.arrived), next.arrived);
    }
    backlog += waiting;
    const bool from_kafka = deps.options.Feed(feed).topic != nullptr;
    Json& at = checkpoints.Set(
        feed, from_kafka ? NextOffsets(tables, feed, checkpoint) : Json(checkpoint.sequence.value));
    for (const control::SplitBatch& split :
         tables.splits.From(product.name, {checkpoint.sequence.value + 1})) {
      if (split.feed == feed && split.head_delivered) PassHead(tables, split, checkpoint, at);
    }
    Json fields = use.kind == lineage::Use::Kind::kEveryField ? Json("*") : Json();
    for (size_t i = 0; use.kind == lineage::Use::Kind::kFields && i < use.fields.size(); ++i)
      fields.Push(use.fields[i].str());
    inputs.Push(Json::Object({{"feed", feed},
                              {"fields", fields},
                              {"batch", BatchNameAt(deps.tables, checkpoint.sequence)},
                              {"delivered", checkpoint.records},
                              {"backlog", waiting}}));
  }
  const std::vector<control::Hold> holds = tables.incidents.EnforcedHolds(product.name);
  Json held_by = Json::Array();
  for (const control::Hold& hold : holds) held_by.Push(HoldReport(deps, hold, EscapesOf(deps, hold)));
  return Json::Object(
      {{"name", product.name},
       {"gate", holds.empty() ? "open" : "held"},
       {"backlog", backlog},
       {"backlog_at_least", !counted_all},
       {"checkpoints", checkpoints},
       {"owner", TextOrNull(product.owner)},
       {"generation", position.generation},
       {"oldest_waiting", TimeOrNull(oldest)},
       {"inputs", inputs},
       {"holds", held_by},
       {"would_hold", WouldHold(deps, product)},
       {"sink_error", TextOrNull(position.sink_error)},
       {"next", holds.empty()
                    ? Json()
                    : Json(NextCommand(deps.tables, tables.incidents.Get(holds.front().incident)))}});
}

Json BatchReport(const Batch& batch) {
  constexpr const char* kRoles[] = {"ordinary", "offered", "resend", "withdrawn"};
  return Json::Object({{"name", batch.name},
                       {"sequence", batch.sequence.value},
                       {"role", kRoles[static_cast<int>(batch.role)]},
                       {"time", FormatTime(batch.time)},
                       {"arrived", FormatTime(batch.arrived)},
                       {"bytes", batch.bytes},
                       {"sha256", batch.sha256},
                       {"inspected", batch.inspected},
                       {"records", batch.records},
                       {"unreadable", batch.unreadable},
                       {"expired", batch.expired},
                       {"archived", batch.archived}});
}

Json FeedReport(control::Tables& tables, const config::FeedOptions& feed, Time now) {
  const std::optional<control::StoredFinding> late = tables.findings.Lateness(feed.name);
  const control::Feed stored = tables.feeds.Get(feed.name);
  const std::vector<Batch> last = tables.batches.Latest(feed.name, 1);
  return Json::Object(
      {{"name", feed.name},
       {"owner", TextOrNull(feed.owner)},
       {"mode", feed.observe ? "observe" : "enforce"},
       {"last_batch", last.empty() ? Json() : BatchReport(last.front())},
       {"inspected_at", TimeOrNull(stored.inspected_at)},
       {"stalled", TextOrNull(stored.stalled)},
       {"source_problems", contain::SourceProblems(tables, feed.name)},
       {"late", late ? Json(LatenessInWords(late->finding)) : Json()},
       {"calendar", CalendarReport(feed.detect.excused, now)},
       {"baseline_batches", stored.summary["batches"].IntOr(0)},
       {"knowledge", stored.summary["knowledge"]},
       {"learning", stored.summary.is_null() ? Json::Array({"everything"}) : stored.summary["learning"]}});
}

Json RepairReport(const view::Deps& deps, const control::ApprovedRepair& approved) {
  const recover::RepairUsers users = recover::WhoNeeds(deps, approved);
  const std::vector<Batch> last =
      approved.through ? deps.tables.batches.Latest(approved.feed, 1, {approved.through->value + 1})
                       : std::vector<Batch>();
  return Json::Object(
      {{"id", std::to_string(approved.id)},
       {"feed", approved.feed},
       {"sha256", approved.sha256},
       {"status", approved.status()},
       {"incident", std::to_string(approved.incident.value)},
       {"from", BatchNameAt(deps.tables, approved.from)},
       {"through", last.empty() ? Json() : Json(last.front().name)},
       {"ended_because", TextOrNull(approved.ended_because)},
       {"idle_since", approved.idle && !approved.through ? Json(approved.idle->since) : Json()},
       {"evidence", MembersToJson(approved.evidence)},
       {"approved_by", approved.approved_by},
       {"approved_at", FormatTime(approved.approved_at)},
       {"needed_by", users.products},
       {"needed_by_settings", users.settings},
       {"can_retire", approved.status() == "active" && users.empty()},
       {"steps", deps.tables.repairs.Load(approved.sha256).DescribeSteps()}});
}

Json StatusReport(const view::Deps& deps, Time now) {
  constexpr int64_t kLatestShown = 20;
  Json products = Json::Array();
  for (const config::ProductOptions& product : deps.options.products)
    products.Push(ProductReport(deps, product));
  Json feeds = Json::Array();
  for (const config::FeedOptions& feed : deps.options.feeds) feeds.Push(FeedReport(deps.tables, feed, now));
  std::map<IncidentId, Incident> shown;
  for (const Incident& incident : deps.tables.incidents.Unresolved()) shown[incident.id] = incident;
  for (const Incident& incident : deps.tables.incidents.Latest(kLatestShown)) shown[incident.id] = incident;
  Json incidents = Json::Array();
  for (const auto& [id, incident] : shown)
    incidents.Push(IncidentSummary(deps.options, deps.tables, incident));
  return Json::Object({{"products", products},
                       {"incidents", incidents},
                       {"feeds", feeds},
                       {"snoozes", SnoozesReport(deps, deps.tables.snoozes.Unended(""), now)},
                       {"expectations", PendingExpectations(deps)}});
}

}  // namespace weir::report
