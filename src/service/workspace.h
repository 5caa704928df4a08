#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "cluster/agreement.h"
#include "deliver/deps.h"
#include "ingest/pushes.h"
#include "lineage/merged_lineage.h"
#include "log/embedded/segment_log.h"
#include "outbound/catalog/write_back.h"
#include "outbound/gates/outside_gates.h"
#include "service/config.h"
#include "service/wakeup.h"
#include "sources/deps.h"
#include "sources/kafka/producer.h"
#include "sources/kafka/watch.h"
#include "upkeep/deps.h"

namespace weir::service {

// What a workspace runs on. Tests replace these.
struct Surroundings {
  FileSystem* files = &SystemFiles();
  const Clock* clock = &SystemClock();
  std::string sqlite_vfs;
  log::Options segments;
};

// Throws Error(kInvalid) if the state folder was last used with the other kind of control store. Starting
// afresh would deliver its whole log again.
void RequireFolderFitsStore(const Config& config, FileSystem& files);

outbound::OutsideGates::ByProduct OutsideGatesOf(const Config& config);

// A configuration and its open state folder. It makes the parts and hands each what it needs; only
// operations and tasks see it. Safe on any thread.
class Workspace {
 public:
  // The state folder's lock, which makes its holder the one writer. Null while another process has it.
  static std::shared_ptr<FileLock> TryLock(const Config& config, const Surroundings& surroundings = {});

  // With the lock it first recovers from any crash. Without, only operations that do not write may run.
  Workspace(Config config, std::shared_ptr<FileLock> lock, const Surroundings& surroundings = {},
            cluster::StartReason reason = cluster::StartReason::kCommand);

  const Config& config() const { return config_; }
  const std::shared_ptr<FileLock>& lock() const { return lock_; }  // To hand on, when reloading.
  const config::Options& options() const { return config_.options; }
  FileSystem& files() { return files_; }
  const Clock& clock() { return clock_; }
  store::Database& database() { return *database_; }
  control::Tables& tables() { return tables_; }
  lineage::MergedLineage& lineage() { return lineage_; }
  cluster::Locks& locks() { return locks_; }
  view::Views& views() { return views_; }
  ingest::Intake& intake() { return intake_; }
  deliver::Outputs& outputs() { return outputs_; }

  const view::Deps& for_view() const { return for_view_; }
  const contain::Deps& for_contain() const { return for_contain_; }
  const inspect::Deps& for_inspect() const { return for_inspect_; }
  const deliver::Deps& for_deliver() const { return for_deliver_; }
  const sources::Deps& for_sources() const { return for_sources_; }
  const upkeep::Deps& for_upkeep() const { return for_upkeep_; }

  ingest::Pushes& pushes() { return pushes_; }
  sources::TopicProducer& topic_producer() { return topic_producer_; }
  sources::TopicWatch& topic_watch() { return topic_watch_; }
  outbound::OutsideGates& outside_gates() { return outside_gates_; }
  outbound::WriteBack& write_back() { return write_back_; }
  Wakeups& wakeups() { return wakeups_; }

  bool serving() const { return serving_; }  // Whether `serve` is running its tasks.
  void BeginServing() { serving_ = true; }

  // Carries `check --now` to the tasks which that command runs. Never under `serve`.
  void SetTimeForTasks(Time now) { as_of_ = now; }
  Time TimeForTasks() const { return as_of_.value_or(clock_.Now()); }

 private:
  const Config config_;
  std::shared_ptr<FileLock> lock_;
  FileSystem& files_;
  const Clock& clock_;
  std::unique_ptr<store::Database> database_;
  control::Tables tables_{*database_, clock_};
  lineage::MergedLineage lineage_;
  cluster::Locks locks_{tables_, config_.digest};
  cluster::Ownership ownership_;
  log::Originals originals_{files_, options(), tables_};
  view::Views views_{files_, options(), tables_, originals_};
  ingest::Intake intake_;
  inspect::Baselines baselines_{options(), tables_};
  deliver::Outputs outputs_{options(), database_->shared()};

  const view::Deps for_view_{options(), tables_, lineage_, views_};
  const contain::Deps for_contain_{for_view_, clock_, locks_};
  const inspect::Deps for_inspect_{for_contain_, files_, baselines_};
  const deliver::Deps for_deliver_{for_view_, files_, clock_, locks_, ownership_, outputs_};
  const sources::Deps for_sources_{for_inspect_, intake_, originals_, ownership_};
  const upkeep::Deps for_upkeep_{for_inspect_, intake_, originals_};

  ingest::Pushes pushes_;
  sources::TopicProducer topic_producer_{files_, options(), tables_};
  sources::TopicWatch topic_watch_{for_contain_};
  outbound::OutsideGates outside_gates_{OutsideGatesOf(config_), tables_, clock_};
  outbound::WriteBack write_back_{tables_, lineage_, clock_};
  Wakeups wakeups_;

  std::atomic<bool> serving_ = false;
  std::optional<Time> as_of_;
};

}  // namespace weir::service
