#pragma once

#include <memory>
#include <mutex>
#include <typeindex>

#include "flow/cluster/agreement.h"
#include "flow/engine.h"
#include "lineage/merged_lineage.h"
#include "service/config.h"

namespace weir::service {

// What a workspace runs on. Tests replace these.
struct Surroundings {
  FileSystem* files = &SystemFiles();
  const Clock* clock = &SystemClock();
  std::string sqlite_vfs;
};

// Throws Error(kInvalid) if the state folder was last used with the other kind of control store. Starting
// afresh would deliver its whole log again.
void RequireFolderFitsStore(const Config& config, FileSystem& files);

// A configuration and its open state folder: what every operation works on. Safe on any thread.
class Workspace {
 public:
  // The state folder's lock, which makes its holder the one writer. Null while another process has it.
  static std::shared_ptr<FileLock> TryLock(const Config& config, const Surroundings& surroundings = {});

  // With the lock it first recovers from any crash. Without, only operations that do not write may run.
  Workspace(Config config, std::shared_ptr<FileLock> lock, const Surroundings& surroundings = {},
            flow::Occasion occasion = flow::Occasion::kCommand);

  const Config& config() const { return config_; }
  const std::shared_ptr<FileLock>& lock() const { return lock_; }  // To hand on, when reloading.
  FileSystem& files() { return engine_.files; }
  const Clock& clock() { return engine_.clock; }
  store::Database& database() { return *database_; }
  flow::Engine& engine() { return engine_; }
  control::Ledger& ledger() { return engine_.ledger; }
  lineage::MergedLineage& atlas() { return *atlas_; }

  // The workspace's one T, made on first use as T(workspace): where an operation or a task keeps its
  // parsed options, connections and timers. Not to be called first inside a transaction.
  template <typename T>
  T& Part() {
    const std::scoped_lock lock(parts_mutex_);
    std::shared_ptr<void>& part = parts_[typeid(T)];
    if (!part) part = std::make_shared<T>(*this);
    return *static_cast<T*>(part.get());
  }

 private:
  Config config_;
  std::shared_ptr<FileLock> lock_;
  std::unique_ptr<store::Database> database_;
  flow::Engine engine_;
  lineage::MergedLineage* atlas_ = nullptr;  // The engine owns it.
  std::recursive_mutex parts_mutex_;
  std::map<std::type_index, std::shared_ptr<void>> parts_;
};

}  // namespace weir::service
