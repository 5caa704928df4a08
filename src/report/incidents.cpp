#include "report/incidents.h"

#include <algorithm>

#include "base/text.h"
#include "contain/situation.h"
#include "detect/checks/checks.h"
#include "incident/decide.h"
#include "recover/release.h"
#include "recover/verify.h"
#include "report/findings.h"
#include "report/positions.h"
#include "view/new_names.h"

namespace weir::report {
namespace {

using control::Batch;
using control::Incident;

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

}  // namespace weir::report
