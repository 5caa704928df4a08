#include "flow/reports.h"

#include <algorithm>

#include "base/text.h"
#include "detect/checks/checks.h"
#include "flow/advance.h"
#include "flow/backlog.h"
#include "flow/containment.h"
#include "flow/holds.h"
#include "flow/kafka/topic_health.h"
#include "flow/new_names.h"
#include "flow/release.h"
#include "flow/retirement.h"

namespace weir::flow {
namespace {

using control::Batch;
using control::Incident;

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json TimeOrNull(const std::optional<Time>& time) { return time ? Json(FormatTime(*time)) : Json(); }

Json BatchNameAt(Engine& engine, Sequence sequence) {
  const std::optional<Batch> batch = sequence ? engine.ledger.batches.FirstFrom(sequence) : std::nullopt;
  return batch ? Json(batch->name) : Json();
}

// For each partition, the first offset that a product lacks once it has all that came before `place`.
Json NextOffsets(Engine& engine, const std::string& feed, const control::Checkpoint& checkpoint,
                 Sequence place = {}) {
  std::map<Sequence, control::PartitionOffsets> known;
  const auto offsets_after = [&](Sequence through) -> const control::PartitionOffsets& {
    const Sequence from = std::max(place, Sequence{through.value + 1});
    if (!known.contains(from)) known[from] = engine.ledger.partitions.OffsetsAt(feed, from);
    return known[from];
  };
  Json offsets = Json::Object();
  for (const auto& [partition, offset] : offsets_after(checkpoint.sequence)) {
    const control::PartitionOffsets& ahead = offsets_after(checkpoint.At(partition));
    offsets.Set(std::to_string(partition), ahead.contains(partition) ? ahead.at(partition) : offset);
  }
  return offsets;
}

Json HoldOffsets(Engine& engine, const ProductOptions* product, const control::Hold& hold) {
  Json offsets = Json::Object();
  if (product == nullptr) return offsets;
  for (const auto& [feed, use] : product->inputs) {
    if (!engine.options.Feed(feed).topic) continue;
    const control::Checkpoint passed =
        hold.enforced ? engine.ledger.products.Get(hold.product).On(feed) : control::Checkpoint();
    offsets.Set(feed, NextOffsets(engine, feed, passed, hold.at));
  }
  return offsets;
}

Json HoldReport(Engine& engine, const control::Hold& hold) {
  const ProductOptions* product = engine.options.FindProduct(hold.product);
  return Json::Object({{"product", hold.product},
                       {"owner", TextOrNull(product != nullptr ? product->owner : "")},
                       {"incident", std::to_string(hold.incident.value)},
                       {"enforced", hold.enforced},
                       {"unknown_lineage", hold.unknown},
                       {"reason", hold.reason},
                       {"at", BatchNameAt(engine, hold.at)},
                       {"offsets", HoldOffsets(engine, product, hold)},
                       {"escaped", hold.escaped}});
}

Json ReplayProgress(Engine& engine, const Incident& incident, const std::vector<control::Event>& trail) {
  const auto approved = std::find_if(trail.rbegin(), trail.rend(),
                                     [](const control::Event& event) { return event.type == "approved"; });
  if (approved == trail.rend() || IsOpen(incident.state) || incident.resolution.starts_with("accepted"))
    return nullptr;
  Json progress = approved->detail;
  progress.Set("by", approved->actor);
  progress.Set("at", FormatTime(approved->at));
  progress.Set("replayed", Replayed(engine, incident.id));
  return progress;
}

}  // namespace

std::string ResendCommand(Engine& engine, const Incident& incident) {
  const std::vector<Batch> first =
      engine.ledger.batches.After(incident.feed, {incident.began.value - 1}, control::kEndOfLog, 1);
  const std::vector<Batch> last =
      engine.ledger.batches.Latest(incident.feed, 1, {incident.last_seen.value + 1});
  std::string range = first.empty() ? "BATCH" : first.front().name;
  if (!first.empty() && !last.empty() && last.front().sequence > first.front().through)
    range += ".." + last.front().name;
  return fmt::format("weir ingest {} CORRECTED_FILE --replaces {}", incident.feed, ShellQuote(range));
}

std::string NextCommand(Engine& engine, const Incident& incident) {
  if (incident.state == control::State::kResolved) return "";
  if (incident.state == control::State::kReplaying) return "weir resume " + incident.name();
  if (const std::optional<control::Trial> trial = ApprovableTrial(engine, incident)) {
    return fmt::format("weir approve {} --sha256 {} --budget {}", incident.name(), trial->sha256,
                       trial->report["backlog"].text());
  }
  const std::vector<control::StoredFinding> findings = engine.ledger.findings.Of(incident);
  const auto unreadable = [](const control::StoredFinding& stored) {
    return stored.finding.kind == detect::Kind::kUnreadable;
  };
  if (std::all_of(findings.begin(), findings.end(), unreadable)) return ResendCommand(engine, incident);
  return fmt::format("weir repair draft {0} -o repair-{0}.yaml", incident.name());
}

Json FindingReport(const control::StoredFinding& stored) {
  Json report = ToJson(stored.finding);
  report.Set("id", std::to_string(stored.id));
  report.Set("feed", stored.feed);
  report.Set("incident", stored.incident ? Json(std::to_string(stored.incident.value)) : Json());
  report.Set("at", FormatTime(stored.at));
  report.Set("batches", stored.batches);
  report.Set("over", stored.over);
  return report;
}

Json IncidentSummary(Engine& engine, const Incident& incident) {
  const HeldProducts products = WhoIsHeld(engine, incident);
  return Json::Object({{"id", incident.name()},
                       {"state", Name(incident.state)},
                       {"feed", incident.feed},
                       {"summary", Summarize(Plain(engine.ledger.findings.Of(incident)))},
                       {"began", BatchNameAt(engine, incident.began)},
                       {"opened_at", FormatTime(incident.opened_at)},
                       {"resolved_at", TimeOrNull(incident.resolved_at)},
                       {"resolution", TextOrNull(incident.resolution)},
                       {"episode", incident.episode},
                       {"change_ended", incident.change_ended},
                       {"held", products.held},
                       {"would_hold", products.would_hold},
                       {"running", products.running},
                       {"next", TextOrNull(NextCommand(engine, incident))}});
}

Json IncidentReport(Engine& engine, const Incident& incident) {
  control::Ledger& ledger = engine.ledger;
  Json report = IncidentSummary(engine, incident);
  const std::vector<control::StoredFinding> findings = ledger.findings.Of(incident);
  Json listed = Json::Array();
  for (const control::StoredFinding& stored : findings) listed.Push(FindingReport(stored));
  report.Set("findings", std::move(listed));
  report.Set("last_seen", BatchNameAt(engine, incident.last_seen));
  if (const control::PartitionOffsets first_bad = ledger.partitions.FirstBad(incident); !first_bad.empty()) {
    Json& offsets = report.Set("first_bad", Json::Object());
    for (const auto& [partition, offset] : first_bad) offsets.Set(std::to_string(partition), offset);
  }

  Json holds = Json::Array();
  int64_t escaped = 0;
  for (const control::Hold& hold : ledger.incidents.Holds(incident.id)) {
    holds.Push(HoldReport(engine, hold));
    escaped = std::max(escaped, hold.escaped);
  }
  report.Set("holds", std::move(holds));
  report.Set("escaped", escaped);

  const FeedOptions* feed = engine.options.FindFeed(incident.feed);
  const bool has_metrics = feed != nullptr && !feed->detect.metrics.empty();
  report.Set(
      "metrics",
      has_metrics
          ? engine.LoadBaseline(incident.feed).Distortion(Plain(findings), incident.began, incident.last_seen)
          : Json::Array());
  const std::optional<control::Trial> approvable = ApprovableTrial(engine, incident);
  const std::vector<control::Trial> trials = ledger.evidence.Trials(incident);
  report.Set("shadow", approvable ? approvable->report : (trials.empty() ? Json() : trials.front().report));
  const std::vector<control::Event> trail = ledger.events.Of(incident.id);
  report.Set("approval", ReplayProgress(engine, incident, trail));
  Json& audit = report.Set("audit", Json::Array());
  for (const control::Event& event : trail) audit.Push(ToJson(event));
  return report;
}

Json GoneFields(Engine& engine, const Incident& incident) {
  using detect::Kind;
  Json gone = Json::Array();
  for (const detect::Finding& finding : Plain(engine.ledger.findings.Of(incident))) {
    const bool vanished = finding.kind == Kind::kFieldRemoved || finding.kind == Kind::kFieldRenamed ||
                          finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale;
    if (!vanished || !finding.field) continue;
    std::vector<std::string> products;
    for (const ProductOptions* product : engine.options.Readers(incident.feed)) {
      if (engine.lineage->Assess(product->name, incident.feed, *finding.field).verdict !=
              lineage::Verdict::kUnaffected ||
          UnderNewNames(engine, *product, incident.feed, finding)) {
        products.push_back(product->name);
      }
    }
    const Json sql = detect::SqlUsersOf(engine.options.Feed(incident.feed).detect, *finding.field);
    gone.Push(Json::Object({{"field", finding.field->str()},
                            {"products", products},
                            {"rules", sql["rules"]},
                            {"metrics", sql["metrics"]}}));
  }
  return gone;
}

Json ProductReport(Engine& engine, const ProductOptions& product) {
  control::Ledger& ledger = engine.ledger;
  control::Product position = ledger.products.Get(product.name);
  Json checkpoints = Json::Object();
  Json inputs = Json::Array();
  int64_t backlog = 0;
  bool counted_all = true;
  std::optional<Time> oldest;
  for (const auto& [feed, use] : product.inputs) {
    const control::Checkpoint& checkpoint = position.checkpoints[feed];
    const auto [waiting, complete] = RecordsWaiting(engine, product, feed, checkpoint);
    counted_all &= complete;
    for (const Batch& next : ledger.batches.After(feed, checkpoint.sequence, control::kEndOfLog, 1)) {
      oldest = std::min(oldest.value_or(next.arrived), next.arrived);
    }
    backlog += waiting;
    const bool from_kafka = engine.options.Feed(feed).topic != nullptr;
    checkpoints.Set(feed,
                    from_kafka ? NextOffsets(engine, feed, checkpoint) : Json(checkpoint.sequence.value));
    Json fields = use.kind == lineage::Use::Kind::kEveryField ? Json("*") : Json();
    for (size_t i = 0; use.kind == lineage::Use::Kind::kFields && i < use.fields.size(); ++i)
      fields.Push(use.fields[i].str());
    inputs.Push(Json::Object({{"feed", feed},
                              {"fields", fields},
                              {"batch", BatchNameAt(engine, checkpoint.sequence)},
                              {"delivered", checkpoint.records},
                              {"backlog", waiting}}));
  }
  const std::vector<control::Hold> holds = ledger.incidents.EnforcedHolds(product.name);
  Json held_by = Json::Array();
  for (const control::Hold& hold : holds) held_by.Push(HoldReport(engine, hold));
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
       {"sink_error", TextOrNull(position.sink_error)},
       {"next",
        holds.empty() ? Json() : Json(NextCommand(engine, ledger.incidents.Get(holds.front().incident)))}});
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

Json FeedReport(Engine& engine, const FeedOptions& feed) {
  const control::Feed stored = engine.ledger.feeds.Get(feed.name);
  const std::vector<Batch> last = engine.ledger.batches.Latest(feed.name, 1);
  return Json::Object(
      {{"name", feed.name},
       {"owner", TextOrNull(feed.owner)},
       {"mode", feed.observe ? "observe" : "enforce"},
       {"last_batch", last.empty() ? Json() : BatchReport(last.front())},
       {"inspected_at", TimeOrNull(stored.inspected_at)},
       {"stalled", TextOrNull(stored.stalled)},
       {"source_problems", SourceProblems(engine, feed.name)},
       {"baseline_batches", stored.summary["batches"].IntOr(0)},
       {"learning", stored.summary.is_null() ? Json::Array({"everything"}) : stored.summary["learning"]}});
}

Json RepairReport(Engine& engine, const control::ApprovedRepair& approved) {
  const RepairUsers users = WhoNeeds(engine, approved);
  const std::vector<Batch> last =
      approved.through ? engine.ledger.batches.Latest(approved.feed, 1, {approved.through->value + 1})
                       : std::vector<Batch>();
  return Json::Object(
      {{"id", std::to_string(approved.id)},
       {"feed", approved.feed},
       {"sha256", approved.sha256},
       {"status", approved.status()},
       {"incident", std::to_string(approved.incident.value)},
       {"from", BatchNameAt(engine, approved.from)},
       {"through", last.empty() ? Json() : Json(last.front().name)},
       {"ended_because", TextOrNull(approved.ended_because)},
       {"idle_since", approved.idle && !approved.through ? Json(approved.idle->since) : Json()},
       {"evidence", approved.evidence},
       {"approved_by", approved.approved_by},
       {"approved_at", FormatTime(approved.approved_at)},
       {"needed_by", users.products},
       {"needed_by_settings", users.settings},
       {"can_retire", approved.status() == "active" && users.empty()},
       {"steps", engine.ledger.repairs.Load(approved.sha256).DescribeSteps()}});
}

Json StatusReport(Engine& engine) {
  constexpr int64_t kLatestShown = 20;
  Json products = Json::Array();
  for (const ProductOptions& product : engine.options.products) products.Push(ProductReport(engine, product));
  Json feeds = Json::Array();
  for (const FeedOptions& feed : engine.options.feeds) feeds.Push(FeedReport(engine, feed));
  std::map<IncidentId, Incident> shown;
  for (const Incident& incident : engine.ledger.incidents.Unresolved()) shown[incident.id] = incident;
  for (const Incident& incident : engine.ledger.incidents.Latest(kLatestShown)) shown[incident.id] = incident;
  Json incidents = Json::Array();
  for (const auto& [id, incident] : shown) incidents.Push(IncidentSummary(engine, incident));
  return Json::Object({{"products", products}, {"incidents", incidents}, {"feeds", feeds}});
}

}  // namespace weir::flow
