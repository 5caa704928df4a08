#include <algorithm>

#include "base/text.h"
#include "deliver/pull.h"
#include "outbound/alerts/alerter.h"
#include "recover/verify.h"
#include "report/incidents.h"
#include "service/connections/doctor.h"
#include "service/outcome.h"

namespace weir::service {
namespace {

Json AcknowledgeAlert(const Call& call) {
  Workspace& workspace = call.workspace;
  const bool is_first = outbound::AcknowledgeIncident(workspace.tables(), call.Text("id"), call.caller.name,
                                                      Shorten(call.Text("note"), 500));
  Json result = report::IncidentSummary(workspace.options(), workspace.tables(), IncidentOf(call));
  result.Set("repeated", !is_first);
  return result;
}

Json PullPage(const Call& call) {
  constexpr int64_t kLargestPage = 100000;
  Workspace& workspace = call.workspace;
  const int64_t limit = call.arguments["limit"].IntOr(1000);
  if (limit < 1 || limit > kLargestPage)
    Fail(ErrorCode::kInvalid, "limit must be from 1 to {}", kLargestPage);
  return deliver::Pull(workspace.for_deliver(), workspace.options().Product(call.Text("product")), limit);
}

Json AcknowledgePage(const Call& call) {
  Workspace& workspace = call.workspace;
  const int64_t records = deliver::AcknowledgePull(
      workspace.for_deliver(), workspace.options().Product(call.Text("product")), call.Text("ack"));
  recover::VerifyReplays(workspace.for_contain());
  return Json::Object({{"product", call.Text("product")}, {"records", records}});
}

const OperationRegistration kConnectionOperations{
    {.name = "incident.ack",
     .summary = "Say that someone is on it, which stops reminders and releases nothing",
     .role = Role::kOperate,
     .route = "POST /v1/incidents/{id}/ack",
     .parameters = {kIncidentParameter, {"note", "For the incident's thread"}},
     .run = AcknowledgeAlert},
    {.name = "pull",
     .summary = "The next records of a product that is pulled. They come again until they are acknowledged",
     .role = Role::kRead,
     .route = "POST /v1/products/{product}/pull",
     .parameters = {{"product", "The product", Parameter::Type::kText, true},
                    {"limit", "The most records; 1000 unless given", Parameter::Type::kInteger}},
     .run = PullPage},
    {.name = "ack",
     .summary = "Move a pulled product's checkpoint past a page",
     .role = Role::kOperate,
     .route = "POST /v1/products/{product}/ack",
     .parameters = {{"product", "The product", Parameter::Type::kText, true},
                    {"ack", "The page's `ack`", Parameter::Type::kText, true}},
     .run = AcknowledgePage},
    {.name = "doctor",
     .summary = "Check the configuration, each connection, and that alerts would reach someone",
     .role = Role::kOperate,
     .route = "POST /v1/doctor",
     .parameters = {{"send_test", "Send every destination a test alert", Parameter::Type::kBool}},
     .run =
         [](const Call& call) {
           return Diagnose(call.workspace, call.arguments["send_test"].BoolOr(false));
         }},
};

}  // namespace
}  // namespace weir::service
