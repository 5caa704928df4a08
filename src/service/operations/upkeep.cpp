#include "base/error.h"
#include "flow/archive/archiver.h"
#include "flow/cluster/program_outputs.h"
#include "flow/erase/erase.h"
#include "flow/kafka/topic_retention.h"
#include "flow/pruning.h"
#include "service/connections/doctor.h"
#include "service/operation.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

const KeyRegistration kRetentionKey(KeyRegistration::Level::kTop, "retention",
                                    [](const Setting& retention, const Config&) {
                                      flow::ParseRetentionOptions(retention);
                                    });

flow::RetentionOptions RetentionOf(const TaskRun& run) {
  return flow::ParseRetentionOptions(run.workspace.config().root["retention"]);
}

// Before retention, which then finds it done.
const TaskRegistration kArchiveTask({
    .name = "archive",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(2),
    .where = Task::Where::kEveryWorker,  // They take turns feed by feed.
    .run =
        [](const TaskRun& run) {
          const std::string failure = flow::RunArchiver(run.workspace.engine(), {run.once, &run.stop});
          if (run.once && !failure.empty()) throw Error(ErrorCode::kUnavailable, failure);
        },
});

const ProbeRegistration kArchiveProbe([](Workspace& workspace) {
  std::vector<Probe> probes;
  if (workspace.engine().options.archive)
    probes.push_back({"archive", [&workspace] { return flow::CheckArchive(workspace.engine()); }});
  return probes;
});

const TaskRegistration kRetentionTask({
    .name = "retention",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(10),
    .where = Task::Where::kLogKeeper,
    .run =
        [](const TaskRun& run) {
          flow::Engine& engine = run.workspace.engine();
          const flow::RetentionOptions options = RetentionOf(run);
          flow::ApplyRetention(engine, options);
          flow::WatchDisk(engine, options);
        },
});

const TaskRegistration kTopicRetentionTask({
    .name = "topic retention",
    .phase = Task::Phase::kCollect,
    .pause = std::chrono::minutes(1),
    .run = [](const TaskRun& run) { flow::ExpireTopicBatches(run.workspace.engine(), RetentionOf(run)); },
});

const TaskRegistration kPruningTask({
    .name = "pruning",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(10),
    .run = [](const TaskRun& run) { flow::PruneCatalogue(run.workspace.engine(), RetentionOf(run)); },
});

// Each worker has its own copies of them.
const TaskRegistration kProgramOutputsTask({
    .name = "program outputs",
    .pause = std::chrono::minutes(5),
    .where = Task::Where::kEveryWorker,
    .run =
        [](const TaskRun& run) {
          if (!run.workspace.database().shared()) return;
          flow::ForgetSharedOutputsOfExpiredBatches(run.workspace.database());
          flow::ForgetWhatExpired(run.workspace.engine(), run.workspace.ledger().batches.End().sequence);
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
