#include "base/error.h"
#include "base/hash.h"
#include "recover/drafting.h"
#include "recover/replay.h"
#include "recover/rollback.h"
#include "recover/shadow/resends.h"
#include "recover/shadow/shadow.h"
#include "recover/verify.h"
#include "report/incidents.h"
#include "report/status.h"
#include "service/outcome.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

const Parameter kRepairParameter{"repair", "Its id, or its SHA-256 or the first eight digits of that",
                                 Parameter::Type::kText, true};

Json DraftRepair(const Call& call) {
  const control::Incident incident = IncidentOf(call);
  const repair::Draft draft = recover::DraftFor(call.workspace.for_view(), incident);
  return Json::Object({{"incident", incident.name()},
                       {"feed", incident.feed},
                       {"text", draft.text},
                       {"sha256", Sha256Hex(draft.text)},
                       {"steps", draft.steps},
                       {"unrepaired", draft.unrepaired},
                       {"resend", report::ResendCommand(call.workspace.tables(), incident)}});
}

recover::Candidate CandidateFor(const Call& call, const control::Incident& incident) {
  if (const std::optional<recover::Candidate> resend =
          recover::FindResend(call.workspace.tables(), incident, call.Text("sha256")))
    return *resend;
  if (call.arguments["text"].is_null()) {
    Fail(ErrorCode::kInvalid,
         "that is neither a repair file nor a resend that has landed. To offer a resend: weir ingest {} FILE "
         "--replaces BATCH",
         incident.feed);
  }
  const repair::Repair repair = RepairOf(call);
  return {.sha256 = repair.sha256(), .repair = repair};
}

Json TestRepair(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::Incident incident = IncidentOf(call);
  Json report = ToJson(
      recover::Shadow(workspace.for_inspect(), incident.id, CandidateFor(call, incident), call.caller.name));
  report.Set("next", report::NextCommand(workspace.tables(), IncidentOf(call)));
  return report;
}

Json ListRepairs(const Call& call) {
  Workspace& workspace = call.workspace;
  Json repairs = Json::Array();
  for (const control::ApprovedRepair& approved : workspace.tables().repairs.Of(FeedIfAny(call)))
    repairs.Push(report::RepairReport(workspace.for_view(), approved));
  return Json::Object({{"repairs", repairs}});
}

Json ShowRepair(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::ApprovedRepair approved = recover::FindRepair(workspace.tables(), call.Text("repair"));
  Json report = report::RepairReport(workspace.for_view(), approved);
  report.Set("text", workspace.tables().repairs.FileBytes(approved.sha256));
  return report;
}

// The repair as it is now, and its incident, after the batches that it no longer covers are judged again.
Json AfterRepairChange(const Call& call, int64_t id) {
  Workspace& workspace = call.workspace;
  const control::ApprovedRepair approved = recover::FindRepair(workspace.tables(), std::to_string(id));
  Json result = report::RepairReport(workspace.for_view(), approved);
  AdvanceInto(result, workspace, approved.feed);
  Json& incidents = result.Set("incidents", Json::Array());
  for (const control::Incident& incident : workspace.tables().incidents.Open(approved.feed))
    incidents.Push(report::IncidentSummary(workspace.options(), workspace.tables(), incident));
  return result;
}

Json RetireRepair(const Call& call) {
  const int64_t id = recover::FindRepair(call.workspace.tables(), call.Text("repair")).id;
  recover::Retire(call.workspace.for_inspect(), call.Text("repair"), call.Text("after"), call.caller.name);
  return AfterRepairChange(call, id);
}

Json RollBackRepair(const Call& call) {
  const int64_t id = recover::FindRepair(call.workspace.tables(), call.Text("repair")).id;
  const std::vector<std::string> reached = recover::RollBack(
      call.workspace.for_contain(), call.Text("repair"), call.Text("reason"), call.caller.name);
  Json result = AfterRepairChange(call, id);
  result.Set("already_delivered", reached);
  return result;
}

Json ReplayProduct(const Call& call) {
  Workspace& workspace = call.workspace;
  const config::ProductOptions& product = workspace.options().Product(call.Text("product"));
  if (product.sink && product.sink->only_adds && !call.arguments["append"].BoolOr(false)) {
    Fail(ErrorCode::kRefused,
         "the sink of {} has no `key`, so a replay would add its rows a second time. Give it a `key`, or "
         "delete "
         "those rows and add --append",
         product.name);
  }
  recover::Rewind(workspace.for_contain(), product, call.Text("from"), call.caller.name);
  const deliver::Deliveries deliveries = deliver::DeliverEach(workspace.for_deliver(), {product.name});
  recover::VerifyReplays(workspace.for_contain());
  Json result = report::ProductReport(workspace.for_view(), product);
  // All of the new generation, since a server's threads and other workers deliver it too.
  const control::Product position = workspace.tables().products.Get(product.name);
  int64_t replayed = 0;
  for (const auto& [feed, use] : product.inputs) replayed += position.On(feed).records;
  result.Set("replayed", replayed);
  AddDeliveries(result, deliveries);
  return result;
}

const OperationRegistration kRepairOperations{
    {.name = "repair.draft",
     .summary = "The likely repair for an incident",
     .role = Role::kRead,
     .route = "GET /v1/incidents/{id}/draft",
     .parameters = {kIncidentParameter},
     .run = DraftRepair},
    {.name = "repair.test",
     .summary = "Run a repair, or a landed resend, over the backlog in shadow",
     .role = Role::kOperate,
     .route = "POST /v1/incidents/{id}/shadow",
     .parameters = {kIncidentParameter,
                    {"text", "The repair file"},
                    kRepairNameParameter,
                    kProgramsParameter,
                    {"sha256", "Instead of a repair, the resend with this digest"}},
     .run = TestRepair},
    {.name = "repair.list",
     .summary = "Approved repairs, in the order they apply, and who still needs each",
     .role = Role::kRead,
     .route = "GET /v1/repairs",
     .parameters = {{"feed", "Only this feed's"}},
     .run = ListRepairs},
    {.name = "repair.show",
     .summary = "An approved repair and its text",
     .role = Role::kRead,
     .route = "GET /v1/repairs/{repair}",
     .parameters = {kRepairParameter},
     .run = ShowRepair},
    {.name = "repair.retire",
     .summary = "Stop applying a repair to new batches",
     .role = Role::kApprove,
     .route = "POST /v1/repairs/{repair}/retire",
     .parameters = {kRepairParameter,
                    {"after", "The last batch that it still covers; by default the latest"}},
     .run = RetireRepair},
    {.name = "repair.rollback",
     .summary = "Take a repair back altogether, and reopen its incident",
     .role = Role::kApprove,
     .route = "POST /v1/repairs/{repair}/rollback",
     .parameters = {kRepairParameter, kReasonParameter},
     .run = RollBackRepair},
    {.name = "replay",
     .summary = "Deliver history to a product again, repaired, under a new generation",
     .role = Role::kApprove,
     .route = "POST /v1/products/{product}/replay",
     .parameters = {{"product", "The product", Parameter::Type::kText, true},
                    {"from", "`start`, a batch's name or an RFC 3339 time", Parameter::Type::kText, true},
                    {"append", "Go ahead although the sink only adds rows", Parameter::Type::kBool}},
     .run = ReplayProduct},
};

}  // namespace
}  // namespace weir::service
