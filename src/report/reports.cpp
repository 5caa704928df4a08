#include "report/reports.h"

#include <algorithm>

#include "base/json_members.h"
#include "base/text.h"
#include "contain/containment.h"
#include "contain/situation.h"
#include "detect/checks/checks.h"
#include "incident/decide.h"
#include "recover/release.h"
#include "recover/retirement.h"
#include "recover/verify.h"
#include "report/escapes.h"
#include "report/findings.h"
#include "report/foresight.h"
#include "report/gate.h"
#include "report/waiting.h"
#include "view/new_names.h"

namespace weir::report {
namespace {

using control::Batch;
using control::Incident;

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json TimeOrNull(const std::optional<Time>& time) { return time ? Json(FormatTime(*time)) : Json(); }

Json BatchNameAt(control::Tables& tables, Sequence sequence) {
  const std::optional<Batch> batch = sequence ? tables.batches.FirstFrom(sequence) : std::nullopt;
  return batch ? Json(batch->name) : Json();
}

// For each partition, the first offset that a product lacks once it has all that came before `place`.
Json NextOffsets(control::Tables& tables, const std::string& feed, const control::Checkpoint& checkpoint,
                 Sequence place = {}) {
  std::map<Sequence, control::PartitionOffsets> known;
  const auto offsets_after = [&](Sequence through) -> const control::PartitionOffsets& {
    const Sequence from = std::max(place, Sequence{through.value + 1});
    if (!known.contains(from)) known[from] = tables.partitions.OffsetsAt(feed, from);
    return known[from];
  };
  Json offsets = Json::Object();
  for (const auto& [partition, offset] : offsets_after(checkpoint.sequence)) {
    const control::PartitionOffsets& ahead = offsets_after(checkpoint.At(partition));
    offsets.Set(std::to_string(partition), ahead.contains(partition) ? ahead.at(partition) : offset);
  }
  return offsets;
}

// Moves the offset of a split batch's partition up to where its tail begins.
void PassHead(control::Tables& tables, const control::SplitBatch& split,
              const control::Checkpoint& checkpoint, Json& offsets) {
  const control::Batch batch = tables.batches.Get(split.batch);
  if (!batch.offsets || checkpoint.Has(batch)) return;
  offsets.Set(std::to_string(batch.offsets->partition),
              batch.offsets->first + static_cast<int64_t>(split.record) - 1);
}

Json HoldOffsets(const config::Options& options, control::Tables& tables,
                 const config::ProductOptions* product, const control::Hold& hold) {
  Json offsets = Json::Object();
  if (product == nullptr) return offsets;
  for (const auto& [feed, use] : product->inputs) {
    if (!options.Feed(feed).topic) continue;
    const control::Checkpoint passed =
        hold.enforced ? tables.products.Get(hold.product).On(feed) : control::Checkpoint();
    Json& next = offsets.Set(feed, NextOffsets(tables, feed, passed, hold.at));
    if (const auto split = tables.splits.Find(hold.product, hold.at); split && split->feed == feed)
      PassHead(tables, *split, passed, next);
  }
  return offsets;
}

Json HoldReport(const view::Deps& deps, const control::Hold& hold, Escapes escapes) {
  const config::Options& options = deps.options;
  control::Tables& tables = deps.tables;
  const config::ProductOptions* product = options.FindProduct(hold.product);
  return Json::Object({{"product", hold.product},
                       {"owner", TextOrNull(product != nullptr ? product->owner : "")},
                       {"incident", std::to_string(hold.incident.value)},
                       {"enforced", hold.enforced},
                       {"unknown_lineage", hold.unknown},
                       {"reason", hold.reason},
                       {"at", BatchNameAt(tables, hold.at)},
                       {"offsets", HoldOffsets(options, tables, product, hold)},
                       {"escaped", escapes.records},
                       {"escaped_exact", escapes.exact}});
}

Json ApprovableReport(const view::Deps& deps, const Incident& incident, const control::ShadowResult& pass) {
  const bool is_repair = pass.kind == control::Resolution::kRepair;
  return Json::Object({{"sha256", pass.sha256},
                       {"text", is_repair ? Json(deps.tables.repairs.FileBytes(pass.sha256)) : Json()},
                       {"later", recover::DeliveriesAfter(deps.options, deps.tables, incident, pass.pin)}});
}

// The other incidents that held one of this one's products while it replayed.
Json AlsoHolding(control::Tables& tables, const Incident& incident, const std::vector<control::Event>& trail,
                 Time approved_at) {
  const std::vector<std::string> held = ProductsEverHeld(trail);
  Json others = Json::Array();
  for (const Incident& other : tables.incidents.Latest(INT64_MAX)) {
    if (other.id == incident.id || other.resolved_at.value_or(Time::max()) < approved_at ||
        other.opened_at > incident.resolved_at.value_or(Time::max()))
      continue;
    const std::vector<std::string> theirs = ProductsEverHeld(tables.events.Of(other.id));
    if (std::ranges::find_first_of(held, theirs) != held.end())
      others.Push(Json::Object({{"id", other.name()}, {"state", Name(other.state)}}));
  }
  return others;
}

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

std::vector<std::string> WithholdingLoaders(const config::Options& options, const Incident& incident,
                                            const control::details::WhoIsHeld& products) {
  const auto is_held_model = [&](size_t place) {
    return std::ranges::count(products.held, options.products[place].name) != 0;
  };
  std::vector<std::string> loaders;
  for (const config::ProductOptions* loader : options.Loaders(incident.feed)) {
    if (std::ranges::count(products.running, loader->name) != 0 &&
        std::ranges::any_of(options.models, is_held_model))
      loaders.push_back(loader->name);
  }
  return loaders;
}

Json ApprovalReport(control::Tables& tables, const Incident& incident) {
  const std::vector<control::Event> trail = tables.events.Of(incident.id);
  const control::Event* approved = ApprovalIn(trail);
  if (approved == nullptr || !IsApproved(incident.resolution)) return nullptr;
  Json progress = control::ToJson(approved->detail);
  progress.Set("by", approved->actor);
  progress.Set("at", FormatTime(approved->at));
  const int64_t replayed = recover::Replayed(tables, incident.id);
  progress.Set("replayed", replayed);
  progress.Set("also_holding", replayed < progress["backlog"].AsInt()
                                   ? AlsoHolding(tables, incident, trail, approved->at)
                                   : Json::Array());
  return progress;
}

std::string ResendCommand(control::Tables& tables, const Incident& incident) {
  const std::vector<Batch> first =
      tables.batches.After(incident.feed, {incident.began.value - 1}, control::kEndOfLog, 1);
  const std::vector<Batch> last = tables.batches.Latest(incident.feed, 1, {incident.last_seen.value + 1});
  std::string range = first.empty() ? "BATCH" : first.front().name;
  if (!first.empty() && !last.empty() && last.front().sequence > first.front().through)
    range += ".." + last.front().name;
  return fmt::format("weir ingest {} CORRECTED_FILE --replaces {}", incident.feed, ShellQuote(range));
}

std::string NextCommand(control::Tables& tables, const Incident& incident) {
  if (incident.state == control::State::kResolved) return "";
  if (incident.state == control::State::kReplaying) return "weir resume " + incident.name();
  if (const std::optional<control::ShadowRun> run = recover::ApprovableRun(tables, incident)) {
    return fmt::format("weir approve {} --sha256 {} --budget {}", incident.name(), run->result.sha256,
                       run->result.backlog);
  }
  const std::vector<control::StoredFinding> findings = tables.findings.Of(incident);
  const auto unreadable = [](const control::StoredFinding& stored) {
    return stored.finding.kind == detect::Kind::kUnreadable;
  };
  if (std::all_of(findings.begin(), findings.end(), unreadable)) return ResendCommand(tables, incident);
  return fmt::format("weir repair draft {0} -o repair-{0}.yaml", incident.name());
}

Json IncidentSummary(const config::Options& options, control::Tables& tables, const Incident& incident) {
  const control::details::WhoIsHeld products = contain::WhoIsHeld(options, tables, incident);
  return Json::Object(
      {{"id", incident.name()},
       {"state", Name(incident.state)},
       {"feed", incident.feed},
       {"summary", incident::Summarize(Discretion(options, tables).Shown(tables.findings.Of(incident)))},
       {"began", BatchNameAt(tables, incident.began)},
       {"opened_at", FormatTime(incident.opened_at)},
       {"resolved_at", TimeOrNull(incident.resolved_at)},
       {"resolution", ToJson(incident.resolution)},
       {"false_alarm", IsAccepted(incident.resolution) && EndedAsFalseAlarm(tables.events.Of(incident.id))},
       {"episode", incident.episode},
       {"change_ended", incident.change_ended},
       {"held", products.held},
       {"would_hold", products.would_hold},
       {"running", products.running},
       {"withheld_by", WithholdingLoaders(options, incident, products)},
       {"next", TextOrNull(NextCommand(tables, incident))}});
}

Json IncidentMetrics(const config::Options& options, control::Tables& tables, const Incident& incident) {
  const config::FeedOptions* feed = options.FindFeed(incident.feed);
  if (feed == nullptr || feed->detect.metrics.empty()) return Json::Array();
  return inspect::LoadBaseline(options, tables, incident.feed)
      .Distortion(Plain(tables.findings.Of(incident)), incident.began, incident.last_seen);
}

Json IncidentReport(const view::Deps& deps, const Incident& incident) {
  const config::Options& options = deps.options;
  control::Tables& tables = deps.tables;
  Json report = IncidentSummary(options, tables, incident);
  Discretion discretion(options, tables);
  report.Set("findings", discretion.Report(tables.findings.Of(incident)));
  report.Set("last_seen", BatchNameAt(tables, incident.last_seen));
  if (const control::PartitionOffsets first_bad = tables.partitions.FirstBad(incident); !first_bad.empty()) {
    Json& offsets = report.Set("first_bad", Json::Object());
    for (const auto& [partition, offset] : first_bad) offsets.Set(std::to_string(partition), offset);
  }

  const Json escapes = EscapesByProduct(deps, incident);
  std::map<std::string, Escapes> by_product;
  int64_t escaped = 0;
  bool exact = true;
  for (const Json& product : escapes.items()) {
    const Escapes own = by_product[product["product"].text()] = Escapes::From(product);
    escaped = std::max(escaped, own.records);
    exact &= own.exact;
  }
  Json& holds = report.Set("holds", Json::Array());
  for (const control::Hold& hold : tables.incidents.Holds(incident.id))
    holds.Push(HoldReport(deps, hold, by_product[hold.product]));
  report.Set("escaped", escaped);
  report.Set("escaped_exact", exact);
  report.Set("escapes", escapes);

  report.Set("metrics", IncidentMetrics(options, tables, incident));
  const std::optional<control::ShadowRun> approvable = recover::ApprovableRun(tables, incident);
  const std::vector<control::ShadowRun> runs = tables.evidence.ShadowRuns(incident);
  report.Set("shadow",
             approvable ? ToJson(approvable->result) : (runs.empty() ? Json() : ToJson(runs.front().result)));
  report.Set("approval", ApprovalReport(tables, incident));
  report.Set("approvable", approvable ? ApprovableReport(deps, incident, approvable->result) : Json());
  report.Set("gone", incident.resolution == control::Resolution::kAccepted ? GoneFields(deps, incident)
                                                                           : Json::Array());
  report.Set("audit", discretion.Report(tables.events.Of(incident.id)));
  return report;
}

Json GoneFields(const view::Deps& deps, const Incident& incident) {
  using detect::Kind;
  Json gone = Json::Array();
  for (const detect::Finding& finding : Plain(deps.tables.findings.Of(incident))) {
    const bool vanished = finding.kind == Kind::kFieldRemoved || finding.kind == Kind::kFieldRenamed ||
                          finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale;
    if (!vanished || !finding.field) continue;
    std::vector<std::string> products;
    for (const config::ProductOptions* product : deps.options.Readers(incident.feed)) {
      if (deps.lineage.Assess(product->name, incident.feed, *finding.field).verdict !=
              lineage::Verdict::kUnaffected ||
          view::UnderNewNames(deps, *product, incident.feed, finding)) {
        products.push_back(product->name);
      }
    }
    const Json sql = detect::SqlUsersOf(deps.options.Feed(incident.feed).detect, *finding.field);
    gone.Push(Json::Object({{"field", finding.field->str()},
                            {"products", products},
                            {"rules", sql["rules"]},
                            {"metrics", sql["metrics"]}}));
  }
  return gone;
}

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
