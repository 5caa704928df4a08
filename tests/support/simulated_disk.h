#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "base/file_system.h"

namespace weir::testing {

// A file system in memory that keeps only the promises FileSystem makes. It counts calls, fails a
// chosen one, and forgets what was not synced when the power goes.
class SimulatedDisk final : public FileSystem {
 public:
  enum class Fault {
    kErrorOnce,     // This call fails. A write leaves half its bytes; a sync drops its pages for good.
    kErrorLasting,  // This call and all later ones fail, until Heal.
    kFull,          // From this call on nothing can grow, until Heal.
    kStop,          // The process stops before this call: nothing more happens until Restart or CutPower.
  };

  SimulatedDisk();
  ~SimulatedDisk() override;
  // Another disk with the same content, synced and not, and no fault.
  std::unique_ptr<SimulatedDisk> Clone() const;

  // `call` counts from 1, starting now. Calls that would give nothing new do not count: for kFull
  // those that grow nothing, and for kStop those that only read.
  void Plan(Fault fault, int64_t call);
  void Heal();
  bool struck() const;              // Whether a call has failed since Plan.
  std::string struck_call() const;  // "Sync /state/log/1.log", for a failing test's message.
  int64_t calls() const;

  // As after kill -9: handles and locks are gone, the page cache is not. Heals.
  void Restart();
  // With seed 0, everything unsynced is lost. Another seed keeps, loses or tears each unsynced write,
  // and keeps or loses each unsynced change to a folder. Heals.
  void CutPower(uint64_t seed = 0);

  // Every file's path and bytes. Not counted, and never fails.
  std::map<std::string, std::string> Contents() const;

  std::unique_ptr<File> Open(const std::string& path, Mode mode) override;
  std::optional<FileInfo> Stat(const std::string& path) override;
  std::vector<std::string> List(const std::string& directory) override;
  void MakeDirectory(const std::string& path) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& path) override;
  void SyncDirectory(const std::string& path) override;
  DiskSpace Space(const std::string& path) override;
  std::unique_ptr<FileLock> TryLock(const std::string& path) override;

  static constexpr std::string_view kFullMessage = "No space left on device";

  struct Node;

 private:
  class Handle;
  class Lock;

  // Counts a call and throws if it is to fail, after running `partly`.
  void Enter(std::string_view call, const std::string& path, bool grows = false,
             const std::function<void()>& partly = nullptr);
  std::shared_ptr<Node> Find(const std::string& path) const;
  Node& RequireDirectory(const std::string& path) const;

  mutable std::recursive_mutex mutex_;
  std::shared_ptr<Node> root_;
  std::set<std::string> locks_;
  int64_t life_ = 0;  // Handles and locks of an earlier life are dead.
  int64_t calls_ = 0;
  std::optional<Fault> fault_;
  int64_t calls_to_fault_ = 0;
  std::string struck_call_;
};

std::string_view Name(SimulatedDisk::Fault fault);

}  // namespace weir::testing
