#include "base/error.h"
#include "contain/snoozing.h"
#include "report/foresight.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/workspace.h"
#include "time/zone.h"

namespace weir::service {
namespace {

std::optional<FieldPath> SnoozedField(const Call& call) {
  return call.Text("field").empty() ? std::nullopt : std::optional(FieldPath::Parse(call.Text("field")));
}

Time EndOfSnooze(const Call& call) {
  constexpr auto kLongestSnooze = std::chrono::days(366);
  if (call.Text("for").empty() == call.Text("until").empty())
    Fail(ErrorCode::kInvalid, "say how long, with one of --for 14d and --until 2026-01-31");
  const Time now = call.workspace.clock().Now();
  const std::optional<Duration> length = ParseDuration(call.Text("for"));
  if (!length && !call.Text("for").empty())
    Fail(ErrorCode::kInvalid, "--for takes a duration such as 6h or 14d, not '{}'", call.Text("for"));
  const std::optional<Time> until =
      length ? std::chrono::ceil<std::chrono::seconds>(now + *length) : ParseTimeInZone(call.Text("until"));
  if (!until)
    Fail(ErrorCode::kInvalid, "--until takes a date such as 2026-01-31, not '{}'", call.Text("until"));
  if (*until - now > kLongestSnooze)
    Fail(ErrorCode::kInvalid, "a snooze lasts a year at most. For good, set `severity` in the configuration");
  return *until;
}

Json OneSnooze(Workspace& workspace, const control::Snooze& snooze) {
  return report::SnoozesReport(workspace.for_view(), {snooze}, workspace.clock().Now()).At(0);
}

Json SnoozeFindings(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& feed = workspace.options().Feed(call.Text("feed")).name;
  const std::optional<FieldPath> field = SnoozedField(call);
  Json result =
      OneSnooze(workspace, contain::BeginSnooze(workspace.for_contain(), {.feed = feed,
                                                                          .field = field,
                                                                          .reason = call.Text("reason"),
                                                                          .by = call.caller.name,
                                                                          .until = EndOfSnooze(call)}));
  result.Set("note", field ? DoubtAboutField(workspace.for_view(), feed, *field) : Json());
  Json& open = result.Set("open_incidents", Json::Array());
  for (const control::Incident& incident : workspace.tables().incidents.Open(feed))
    open.Push(incident.name());
  return result;
}

Json Unsnooze(const Call& call) {
  return OneSnooze(call.workspace, contain::EndSnooze(call.workspace.for_contain(), call.Text("feed"),
                                                      SnoozedField(call), call.caller.name));
}

Json ListSnoozes(const Call& call) {
  Workspace& workspace = call.workspace;
  return Json::Object(
      {{"snoozes", report::SnoozesReport(workspace.for_view(), workspace.tables().snoozes.Of(FeedIfAny(call)),
                                         workspace.clock().Now())}});
}

const Parameter kSnoozedFieldParameter{"field", "Only this field and those below it"};

const OperationRegistration kSnoozeOperations{
    {.name = "snooze",
     .summary = "Lower a feed's or a field's new findings to info for a while",
     .role = Role::kApprove,
     .route = "POST /v1/feeds/{feed}/snooze",
     .parameters = {kFeedParameter,
                    kSnoozedFieldParameter,
                    {"for", "How long, as in 14d"},
                    {"until", "Or the date or time at which it ends"},
                    kReasonParameter},
     .run = SnoozeFindings},
    {.name = "unsnooze",
     .summary = "End a snooze now",
     .role = Role::kOperate,
     .route = "POST /v1/feeds/{feed}/unsnooze",
     .parameters = {kFeedParameter, kSnoozedFieldParameter},
     .run = Unsnooze},
    {.name = "snoozes",
     .summary = "Snoozes, oldest first, and what each hid",
     .role = Role::kRead,
     .route = "GET /v1/snoozes",
     .parameters = {{"feed", "Only this feed's"}},
     .run = ListSnoozes},
};

const TaskRegistration kSnoozesTask(
    {.name = "snoozes", .phase = Task::Phase::kPrepare, .run = [](const TaskRun& run) {
       contain::EndDueSnoozes(run.workspace.for_contain(), run.workspace.TimeForTasks());
     }});

}  // namespace
}  // namespace weir::service
