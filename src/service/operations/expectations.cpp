#include "recover/expectations.h"

#include "base/text.h"
#include "report/foresight.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

// The deliveries that the feed's latest batch made, as a measure for a budget. Null without one.
Json DeliveriesOfLatestBatch(Workspace& workspace, const std::string& feed) {
  const std::vector<control::Batch> latest = workspace.tables().batches.Latest(feed, 1);
  if (latest.empty() || latest.front().stream) return nullptr;
  return latest.front().records * std::ssize(workspace.options().Readers(feed));
}

Json ExpectationInFull(Workspace& workspace, const control::Expectation& expectation) {
  Json report = report::ExpectationReport(workspace.tables(), expectation);
  report.Set("text", workspace.tables().repairs.FileBytes(expectation.sha256));
  report.Set("latest_deliveries", DeliveriesOfLatestBatch(workspace, expectation.feed));
  return report;
}

Json ExpectChange(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& feed = workspace.options().Feed(call.Text("feed")).name;
  const repair::Repair repair = RepairOf(call);
  Json result = ExpectationInFull(workspace, recover::Expect(workspace.for_inspect(), feed, repair,
                                                             call.Text("reason"), call.caller.name));
  // A repair gives products what they have now, so something that it names must be there.
  Json note;
  for (const FieldPath& field : repair.Touches()) {
    note = DoubtAboutField(workspace.for_view(), feed, field);
    if (note.is_null()) break;
  }
  result.Set("note",
             note.is_null() ? note : Json("None of the fields that it names is in the baseline of " + feed));
  return result;
}

Json ApproveBeforehand(const Call& call) {
  Workspace& workspace = call.workspace;
  const control::Expectation approved =
      recover::ApproveExpectation(workspace.for_contain(), call.Text("id"), ToLower(call.Text("sha256")),
                                  call.arguments["budget"].AsInt(), call.caller.name);
  Json deliveries = Json::Object();
  AdvanceInto(deliveries, workspace, approved.feed);  // The change may have come already.
  Json result = ExpectationInFull(workspace, workspace.tables().expectations.Get(call.Text("id")));
  for (Json::Member& member : deliveries.members()) result.Set(member.key, std::move(member.value));
  return result;
}

Json ListExpectations(const Call& call) {
  Json listed = Json::Array();
  for (const control::Expectation& expectation : call.workspace.tables().expectations.Of(FeedIfAny(call)))
    listed.Push(report::ExpectationReport(call.workspace.tables(), expectation));
  return Json::Object({{"expectations", listed}});
}

void MeetExpectations(const TaskRun& run) {
  Json unread = Json::Object();
  if (!recover::MeetExpectations(run.workspace.for_inspect(), "").empty() && run.once)
    AdvanceInto(unread, run.workspace);
}

const Parameter kExpectationParameter{"id", "The expectation", Parameter::Type::kText, true};

const OperationRegistration kExpectationOperations{
    {.name = "expect",
     .summary = "Register the repair for an announced change",
     .role = Role::kOperate,
     .route = "POST /v1/feeds/{feed}/expect",
     .parameters = {kFeedParameter,
                    {"text", "The repair file", Parameter::Type::kText, true},
                    kRepairNameParameter,
                    kProgramsParameter,
                    kReasonParameter},
     .run = ExpectChange},
    {.name = "expectation.approve",
     .summary = "Approve an expected change's repair and budget beforehand",
     .role = Role::kApprove,
     .route = "POST /v1/expectations/{id}/approve",
     .parameters = {kExpectationParameter,
                    {"sha256", "The whole digest of its repair", Parameter::Type::kText, true},
                    {"budget", "The most deliveries that the replay may make", Parameter::Type::kInteger,
                     true}},
     .run = ApproveBeforehand},
    {.name = "expectation.withdraw",
     .summary = "Stop expecting a change",
     .role = Role::kOperate,
     .route = "POST /v1/expectations/{id}/withdraw",
     .parameters = {kExpectationParameter, kReasonParameter},
     .run =
         [](const Call& call) {
           return report::ExpectationReport(
               call.workspace.tables(),
               recover::WithdrawExpectation(call.workspace.for_contain(), call.Text("id"),
                                            call.Text("reason"), call.caller.name));
         }},
    {.name = "expectation.list",
     .summary = "Expected changes, oldest first",
     .role = Role::kRead,
     .route = "GET /v1/expectations",
     .parameters = {{"feed", "Only this feed's"}},
     .run = ListExpectations},
    {.name = "expectation.show",
     .summary = "An expected change and its repair's text",
     .role = Role::kRead,
     .route = "GET /v1/expectations/{id}",
     .parameters = {kExpectationParameter},
     .run =
         [](const Call& call) {
           return ExpectationInFull(call.workspace,
                                    call.workspace.tables().expectations.Get(call.Text("id")));
         }},
};

const TaskRegistration kExpectationsTask({.name = "expectations",
                                          .phase = Task::Phase::kFollowUp,
                                          .pause = Duration(500),
                                          .where = Task::Where::kEveryWorker,
                                          .run = MeetExpectations});

}  // namespace
}  // namespace weir::service
