#include "base/error.h"
#include "service/connections/doctor.h"
#include "service/operation.h"
#include "service/task.h"
#include "service/workspace.h"
#include "upkeep/archiver.h"
#include "upkeep/erase/erase.h"
#include "upkeep/pruning.h"
#include "upkeep/topic_retention.h"

namespace weir::service {
namespace {

const KeyRegistration kRetentionKey(KeyRegistration::Level::kTop, "retention",
                                    [](const Setting& retention, const Config&) {
                                      upkeep::ParseRetentionOptions(retention);
                                    });

upkeep::RetentionOptions RetentionOf(const TaskRun& run) {
  return upkeep::ParseRetentionOptions(run.workspace.config().root["retention"]);
}

// Before retention, which then finds it done.
const TaskRegistration kArchiveTask({
    .name = "archive",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(2),
    .where = Task::Where::kEveryWorker,  // They take turns feed by feed.
    .run =
        [](const TaskRun& run) {
          const std::string failure = upkeep::RunArchiver(run.workspace.for_upkeep(), {run.once, &run.stop});
          if (run.once && !failure.empty()) throw Error(ErrorCode::kUnavailable, failure);
        },
});

const ProbeRegistration kArchiveProbe([](Workspace& workspace) {
  std::vector<Probe> probes;
  if (workspace.options().archive)
    probes.push_back(
        {"archive", [&workspace] { return upkeep::CheckArchive(workspace.options(), workspace.tables()); }});
  return probes;
});

const TaskRegistration kRetentionTask({
    .name = "retention",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(10),
    .where = Task::Where::kLogKeeper,
    .run =
        [](const TaskRun& run) {
          Workspace& workspace = run.workspace;
          const upkeep::RetentionOptions options = RetentionOf(run);
          upkeep::ApplyRetention(workspace.for_upkeep(), options);
          upkeep::CheckDisk(workspace.files(), workspace.options(), workspace.tables(), options);
        },
});

const TaskRegistration kTopicRetentionTask({
    .name = "topic retention",
    .phase = Task::Phase::kCollect,
    .pause = std::chrono::minutes(1),
    .run =
        [](const TaskRun& run) { upkeep::ExpireTopicBatches(run.workspace.for_inspect(), RetentionOf(run)); },
});

const TaskRegistration kPruningTask({
    .name = "pruning",
    .phase = Task::Phase::kFollowUp,
    .pause = std::chrono::seconds(10),
    .run = [](const TaskRun& run) { upkeep::PruneCatalogue(run.workspace.for_contain(), RetentionOf(run)); },
});

// Each worker has its own copies of them.
const TaskRegistration kProgramOutputsTask({
    .name = "program outputs",
    .pause = std::chrono::minutes(5),
    .where = Task::Where::kEveryWorker,
    .run =
        [](const TaskRun& run) {
          if (!run.workspace.database().shared()) return;
          run.workspace.tables().program_outputs.ForgetThoseOfExpiredBatches();
          upkeep::ForgetWhatExpired(run.workspace.files(), run.workspace.options(), run.workspace.tables(),
                                    run.workspace.tables().batches.End().sequence);
        },
});

Json EraseRecords(const Call& call) {
  return upkeep::Erase(call.workspace.for_upkeep(), {.feed = call.Text("feed"),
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
