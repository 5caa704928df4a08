#include "flow/erase/erase.h"
#include "flow/retention.h"
#include "service/operation.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

const KeyRegistration kRetentionKey(KeyRegistration::Level::kTop, "retention",
                                    [](const Setting& retention, const Config&) {
                                      flow::ParseRetentionOptions(retention);
                                    });

const TaskRegistration kRetentionTask({
    .name = "retention",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(10),
    .run =
        [](const TaskRun& run) {
          flow::Engine& engine = run.workspace.engine();
          const flow::RetentionOptions options =
              flow::ParseRetentionOptions(run.workspace.config().root["retention"]);
          flow::ApplyRetention(engine, options);
          flow::WatchDisk(engine, options);
        },
});

Json EraseRecords(const Call& call) {
  return flow::Erase(call.workspace.engine(), {.feed = call.Text("feed"),
                                               .where = call.Text("where"),
                                               .unreadable_with = call.Text("unreadable_with"),
                                               .dry_run = call.arguments["dry_run"].BoolOr(false),
                                               .reason = call.Text("reason"),
                                               .by = call.caller.name});
}

const OperationRegistration kUpkeepOperations{
    {.name = "erase",
     .summary = "Remove matching records from the log, side streams and stored samples, for good",
     .role = Role::kApprove,
     .route = "POST /v1/feeds/{feed}/erase",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true},
                    {"where", "A SQL condition on a record, as it landed or as repaired",
                     Parameter::Type::kText, true},
                    {"unreadable_with", "Also erase the unreadable records that contain this text"},
                    {"reason", "For the audit trail, such as a ticket's number"},
                    {"dry_run", "Only count", Parameter::Type::kBool}},
     .run = EraseRecords},
};

}  // namespace
}  // namespace weir::service
