#include "flow/cluster/placement.h"
#include "flow/kafka/topic_options.h"
#include "flow/kafka/topic_reader.h"
#include "service/connections/side_by_side.h"
#include "service/serve/workers.h"

namespace weir::service {
namespace {

void ReadTopics(const TaskRun& run) {
  flow::Engine& engine = run.workspace.engine();
  // If any feed needs the embedded log, every batch takes its sequence from there.
  if (flow::UsesEmbeddedLog(engine.options) &&
      !flow::TryToKeepLog(engine.files, engine.folder, engine.ledger.database))
    return;
  Bells& bells = run.workspace.Part<Bells>();
  std::atomic<bool> failed = false;  // Then all start again together.
  std::vector<std::function<void()>> jobs;
  for (const flow::FeedOptions& feed : engine.options.feeds) {
    if (!feed.topic) continue;
    jobs.emplace_back([&] {
      if (run.once) return flow::CatchUpWithTopic(engine, feed);
      try {
        flow::FollowTopic(engine, feed, [&] { return run.stop || failed; }, [&] { bells.inspected.Ring(); });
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
