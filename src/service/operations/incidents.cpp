#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "contain/containment.h"
#include "contain/snoozing.h"
#include "recover/dismissal.h"
#include "recover/release.h"
#include "recover/shadow/resends.h"
#include "recover/shadow/shadow.h"
#include "recover/verify.h"
#include "report/escapes.h"
#include "report/incident_page.h"
#include "report/incidents.h"
#include "report/models.h"
#include "report/samples.h"
#include "report/uncorrected.h"
#include "service/outcome.h"
#include "service/topics/watching.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

Json ListIncidents(const Call& call) {
  Workspace& workspace = call.workspace;
  const bool only_open = call.arguments["open"].BoolOr(false);
  Json incidents = Json::Array();
  for (const control::Incident& incident :
       only_open ? workspace.tables().incidents.Unresolved()
                 : workspace.tables().incidents.Latest(call.arguments["limit"].IntOr(1000))) {
    incidents.Push(report::IncidentSummary(workspace.options(), workspace.tables(), incident));
  }
  if (!only_open) std::reverse(incidents.items().begin(), incidents.items().end());
  return Json::Object({{"incidents", incidents}});
}

Json ShowIncident(const Call& call) {
  const control::Incident incident = IncidentOf(call);
  Json report = report::IncidentReport(call.workspace.for_view(), incident);
  report.Set("uncorrected", report::UncorrectedProducts(call.workspace.for_view(), incident));
  report.Set("rebuilds", report::RebuildReport(call.workspace.for_view(), incident.id));
  report.Set("consumer_groups", GroupsInIncident(call.workspace, incident));
  return report;
}

Json ExportIncident(const Call& call) {
  const control::Incident incident = IncidentOf(call);
  const bool masked = !call.arguments["unmasked"].BoolOr(false);
  return Json::Object({{"id", incident.name()},
                       {"masked", masked},
                       {"html", report::IncidentPage(call.workspace.for_view(), incident, masked,
                                                     call.workspace.clock().Now())}});
}

Json ContainByHand(const Call& call) {
  Workspace& workspace = call.workspace;
  if (Trim(call.Text("reason")).empty())
    Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  detect::Finding finding{.kind = detect::Kind::kValuesChanged,
                          .severity = detect::Severity::kBreaking,
                          .subject = std::string(contain::kContainedByHand)};
  if (!call.Text("field").empty()) finding.field = FieldPath::Parse(call.Text("field"));
  finding.message = fmt::format("{} was contained by {}: {}",
                                finding.field ? "`" + finding.field->str() + "`" : call.Text("feed"),
                                call.caller.name, Shorten(call.Text("reason"), 500));
  contain::Raise(workspace.for_contain(), call.Text("feed"), finding, call.caller.name);
  const IncidentId id = workspace.tables().findings.Latest(call.Text("feed"), finding.Key())->incident;
  if (!id)
    Fail(ErrorCode::kRefused, "the feed's `severity` setting makes this a warning, so nothing is held");
  return report::IncidentSummary(workspace.options(), workspace.tables(),
                                 workspace.tables().incidents.Get(id));
}

Json AskForApproval(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::Incident incident = IncidentOf(call);
  const std::optional<control::ShadowRun> run = recover::ApprovableRun(workspace.tables(), incident);
  if (!run)
    Fail(ErrorCode::kRefused,
         "incident {} has no repair or resend that passed shadow, so there is nothing to approve",
         incident.name());
  workspace.tables().Record(
      {.feed = incident.feed,
       .incident = incident.id,
       .type = control::EventType::kApprovalRequested,
       .actor = call.caller.name,
       .message = fmt::format("Asks for approval of {:.12}{}", run->result.sha256,
                              call.Text("note").empty() ? "" : ": " + Shorten(call.Text("note"), 500)),
       .detail = control::details::Candidate{run->result.sha256, run->result.backlog}});
  return report::IncidentSummary(workspace.options(), workspace.tables(), incident);
}

// Lets later batches follow through inspection, then adds how the incident stands, and the feed's others.
Json Settled(const Call& call, IncidentId id, Json outcome) {
  Workspace& workspace = call.workspace;
  AdvanceInto(outcome, workspace, workspace.tables().incidents.Get(id).feed);
  const control::Incident incident = workspace.tables().incidents.Get(id);
  Json result = report::IncidentSummary(workspace.options(), workspace.tables(), incident);
  for (Json::Member& member : outcome.members()) result.Set(member.key, std::move(member.value));
  result.Set("uncorrected", report::UncorrectedProducts(workspace.for_view(), incident));
  result.Set("rebuilds", report::RebuildReport(workspace.for_view(), id));
  Json& others = result.Set("other_incidents", Json::Array());
  for (const control::Incident& other : workspace.tables().incidents.Unresolved()) {
    const Json summary = report::IncidentSummary(workspace.options(), workspace.tables(), other);
    if (other.id != id && (other.feed == incident.feed || !summary["held"].items().empty()))
      others.Push(summary);
  }
  return result;
}

Json FinishRelease(const Call& call, IncidentId id) {
  Workspace& workspace = call.workspace;
  const deliver::Deliveries deliveries = recover::DeliverPromised(workspace.for_deliver(), id);
  recover::VerifyReplays(workspace.for_contain());
  Json outcome = Json::Object({{"replayed", recover::Replayed(workspace.tables(), id)}});
  const control::Incident incident = workspace.tables().incidents.Get(id);
  outcome.Set("approval", report::ApprovalReport(workspace.tables(), incident));
  outcome.Set("escapes", report::EscapesByProduct(workspace.for_view(), incident));
  AddDeliveries(outcome, deliveries);
  // A backfill may have answered other incidents too. Each still needs its own approval.
  for (const control::Incident& other : workspace.tables().incidents.Open(incident.feed)) {
    const std::optional<control::Batch> resend = recover::ResendCovering(workspace.tables(), other);
    if (resend && other.state == control::State::kContained)
      recover::Shadow(workspace.for_inspect(), other.id, {.sha256 = resend->sha256}, "");
  }
  return Settled(call, id, std::move(outcome));
}

Json ApproveIncident(const Call& call) {
  Workspace& workspace = call.workspace;
  const IncidentId id = IncidentOf(call).id;
  recover::Approve(workspace.for_inspect(),
                   {id, ToLower(call.Text("sha256")), call.arguments["budget"].AsInt(), call.caller.name});
  if (!call.arguments["no_replay"].BoolOr(false)) return FinishRelease(call, id);
  Json result =
      report::IncidentSummary(workspace.options(), workspace.tables(), workspace.tables().incidents.Get(id));
  result.Set("replayed", recover::Replayed(workspace.tables(), id));
  return result;
}

Json ResumeIncident(const Call& call) {
  const control::Incident incident = IncidentOf(call);
  if (IsOpen(incident.state)) {
    Fail(ErrorCode::kRefused, "nobody has approved a release for incident {}. Next: {}", incident.name(),
         report::NextCommand(call.workspace.tables(), incident));
  }
  Json result = FinishRelease(call, incident.id);
  result.Set("was_resolved", incident.state == control::State::kResolved);
  return result;
}

Json AcceptIncident(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::Incident incident = IncidentOf(call);
  const recover::Acceptance acceptance{incident.id, call.Text("reason"), call.arguments["once"].BoolOr(false),
                                       call.arguments["false_alarm"].BoolOr(false), call.caller.name};
  Json result = Settled(call, incident.id,
                        Json::Object({{"released", recover::Accept(workspace.for_inspect(), acceptance)}}));
  Json& rules = result.Set("broken_rules", Json::Array());
  for (const detect::Finding& finding : Plain(workspace.tables().findings.Of(incident))) {
    if (finding.kind == detect::Kind::kRuleViolated && !acceptance.once) rules.Push(finding.subject);
  }
  result.Set("gone", acceptance.once ? Json::Array() : report::GoneFields(workspace.for_view(), incident));
  return result;
}

Json DismissUncorrected(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::Incident incident = IncidentOf(call);
  std::vector<std::string> products = report::UncorrectedProducts(workspace.for_view(), incident);
  const bool for_all = call.arguments["product"].is_null();
  if (!for_all) {
    const std::string& named = workspace.options().Product(call.Text("product")).name;
    std::erase_if(products, [&](const std::string& product) { return product != named; });
    control::Corrections& corrections = workspace.tables().corrections;
    const auto is_its = [&](const control::Rebuild& one) {
      return one.incident == incident.id && one.product == named;
    };
    if (std::ranges::any_of(corrections.Rebuilds(), is_its) ||
        (!IsOpen(incident.state) &&
         std::ranges::count(corrections.Of(named), incident.feed, &control::Correction::feed) != 0))
      products = {named};
  }
  if (products.empty()) {
    Fail(ErrorCode::kRefused,
         "incident {0} has left {1} nothing to dismiss; a hold ends only by `weir approve` or `weir accept`. "
         "Next: weir incident show {0}",
         incident.name(), for_all ? "its products" : call.Text("product"));
  }
  recover::Dismiss(workspace.for_contain(), incident, {products, call.Text("reason")}, !for_all,
                   call.caller.name);
  return Json::Object({{"id", incident.name()}, {"dismissed", products}});
}

const OperationRegistration kIncidentOperations{
    {.name = "incident.list",
     .summary = "Incidents, oldest first",
     .role = Role::kRead,
     .route = "GET /v1/incidents",
     .parameters = {{"open", "Only those not resolved", Parameter::Type::kBool},
                    {"limit", "Only the latest so many", Parameter::Type::kInteger}},
     .run = ListIncidents},
    {.name = "incident.show",
     .summary = "One incident: findings, holds, evidence and audit trail",
     .role = Role::kRead,
     .route = "GET /v1/incidents/{id}",
     .parameters = {kIncidentParameter},
     .run = ShowIncident},
    {.name = "incident.samples",
     .summary = "Records from before and after the change",
     .role = Role::kRead,
     .route = "GET /v1/incidents/{id}/samples",
     .parameters = {kIncidentParameter, {"limit", "How many of each, up to 100", Parameter::Type::kInteger}},
     .run =
         [](const Call& call) {
           return report::IncidentSamples(call.workspace.for_view(), IncidentOf(call),
                                          std::min<int64_t>(call.arguments["limit"].IntOr(3), 100));
         }},
    {.name = "incident.escaped",
     .summary = "The changed records that products got",
     .role = Role::kRead,
     .route = "GET /v1/incidents/{id}/escaped",
     .parameters = {kIncidentParameter,
                    {"limit", "How many to list; 100000 by default", Parameter::Type::kInteger}},
     .run =
         [](const Call& call) {
           return report::EscapedRecords(call.workspace.for_view(), IncidentOf(call),
                                         call.arguments["limit"].IntOr(100'000));
         }},
    {.name = "incident.export",
     .summary = "One self-contained page for the vendor or the post-mortem",
     .role = Role::kRead,
     .route = "GET /v1/incidents/{id}/export",
     .parameters = {kIncidentParameter,
                    {"unmasked", "Show real values, except those of sensitive fields",
                     Parameter::Type::kBool}},
     .run = ExportIncident},
    {.name = "incident.contain",
     .summary = "Open an incident by hand, holding the users of a field from now on",
     .role = Role::kOperate,
     .route = "POST /v1/feeds/{feed}/contain",
     .parameters = {kFeedParameter,
                    {"field", "The field in doubt; without it, every reader is held"},
                    kReasonParameter},
     .run = ContainByHand},
    {.name = "incident.request_approval",
     .summary = "Ask a person to approve what passed shadow",
     .role = Role::kOperate,
     .route = "POST /v1/incidents/{id}/request-approval",
     .parameters = {kIncidentParameter, {"note", "For the approver"}},
     .run = AskForApproval},
    {.name = "incident.dismiss",
     .summary = "Say that the changed records which products got are corrected, or do not matter",
     .role = Role::kApprove,
     .route = "POST /v1/incidents/{id}/dismiss",
     .parameters = {kIncidentParameter,
                    {"product", "Only this product; without it, all whose gates are shut for that"},
                    kReasonParameter},
     .run = DismissUncorrected},
    {.name = "approve",
     .summary = "Promote what passed shadow, replay the backlog, verify it and resolve",
     .role = Role::kApprove,
     .route = "POST /v1/incidents/{id}/approve",
     .parameters = {kIncidentParameter,
                    {"sha256", "The whole digest of the file that passed", Parameter::Type::kText, true},
                    {"budget", "The most deliveries that the replay may make", Parameter::Type::kInteger,
                     true},
                    {"no_replay", "Return once it is approved; `resume`, or the next delivery, replays",
                     Parameter::Type::kBool}},
     .run = ApproveIncident},
    {.name = "resume",
     .summary = "Carry out a release that a person has approved",
     .role = Role::kOperate,
     .route = "POST /v1/incidents/{id}/resume",
     .parameters = {kIncidentParameter},
     .run = ResumeIncident},
    {.name = "accept",
     .summary = "Release without a repair",
     .role = Role::kApprove,
     .route = "POST /v1/incidents/{id}/accept",
     .parameters = {kIncidentParameter,
                    kReasonParameter,
                    {"once", "Let the held data through and learn nothing from it", Parameter::Type::kBool},
                    {"false_alarm", "Count the hold as false", Parameter::Type::kBool}},
     .run = AcceptIncident},
};

}  // namespace
}  // namespace weir::service
