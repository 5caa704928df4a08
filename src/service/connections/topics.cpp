#include "cluster/placement.h"
#include "config/topic_options.h"
#include "service/connections/side_by_side.h"
#include "service/workspace.h"
#include "sources/kafka/reader.h"

namespace weir::service {
namespace {

void ReadTopics(const TaskRun& run) {
  Workspace& workspace = run.workspace;
  // If any feed needs the embedded log, every batch takes its sequence from there.
  if (config::UsesEmbeddedLog(workspace.options()) &&
      !cluster::TryToKeepLog(workspace.files(), workspace.options().state, workspace.tables()))
    return;
  Wakeups& wakeups = workspace.wakeups();
  std::atomic<bool> failed = false;  // Then all start again together.
  std::vector<std::function<void()>> jobs;
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (!feed.topic) continue;
    jobs.emplace_back([&] {
      if (run.once) return sources::CatchUpWithTopic(workspace.for_sources(), feed);
      try {
        sources::FollowTopic(
            workspace.for_sources(), feed, [&] { return run.stop || failed; },
            [&] { wakeups.inspected.Send(); });
      } catch (...) {
        failed = true;
        throw;
      }
    });
  }
  RunSideBySide(run, jobs);
}

const TaskRegistration kTopicsTask({.name = "topics",
                                    .phase = Task::Phase::kCollect,
                                    .where = Task::Where::kEveryWorker,
                                    .run = ReadTopics});

}  // namespace
}  // namespace weir::service
