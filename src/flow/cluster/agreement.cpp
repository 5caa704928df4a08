#include "flow/cluster/agreement.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "base/error.h"
#include "flow/archive/catalogue.h"
#include "flow/cluster/placement.h"
#include "flow/cluster/roster.h"
#include "flow/engine.h"
#include "flow/kafka/topic_options.h"

namespace weir::flow {
namespace {

constexpr const char* kDecisionsLockName = "decisions";

std::atomic<int64_t> nanoseconds_deciding = 0;

class AgreedLock final : public store::Lock {
 public:
  AgreedLock(store::Database& database, std::string configuration)
      : database_(database), configuration_(std::move(configuration)) {}

  void lock() override { Confirm(std::unique_lock(lock_)); }
  bool try_lock() override { return Confirm(std::unique_lock(lock_, std::try_to_lock)); }
  void unlock() override {
    if (--depth_ == 0)
      nanoseconds_deciding += std::chrono::nanoseconds(std::chrono::steady_clock::now() - taken_at_).count();
    lock_.unlock();
  }

 private:
  bool Confirm(std::unique_lock<store::Lock> taken) {
    if (!taken) return false;
    if (depth_ == 0) {
      taken_at_ = std::chrono::steady_clock::now();
      RequireInForce(database_, configuration_);
    }
    ++depth_;
    static_cast<void>(taken.release());
    return true;
  }

  store::Database& database_;
  const std::string configuration_;
  store::Lock& lock_ = database_.NamedLock(kDecisionsLockName);
  int depth_ = 0;
  std::chrono::steady_clock::time_point taken_at_;
};

bool MayPutInForce(store::Database& database, const std::string& configuration, Occasion occasion) {
  const std::vector<Worker> workers = ListWorkers(database);
  if (occasion == Occasion::kCommand) return workers.empty();
  if (occasion == Occasion::kReload || IsInForce(database, configuration)) return true;
  return database.Query("SELECT 1 FROM configurations WHERE digest = ?", {configuration}).empty() ||
         std::ranges::none_of(workers, [&](const Worker& worker) {
           return worker.alive && IsInForce(database, worker.configuration);
         });
}

void PutInForce(Engine& engine) {
  store::Database& database = engine.ledger.database;
  database.Transaction([&] {
    const bool replaces =
        database.Execute("UPDATE configurations SET in_force = 0 WHERE in_force = 1 AND digest <> ?",
                         {engine.configuration}) > 0;
    database.Execute(
        "INSERT INTO configurations VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET in_force = 1",
        {engine.configuration});
    if (!replaces || ListWorkers(database).empty()) return;
    engine.Record({.type = "configuration_changed",
                   .message = fmt::format(
                       "Configuration {:.12}, from {}, is now in force. Workers with another one stand by",
                       engine.configuration, ThisHost())});
  });
}

}  // namespace

std::unique_ptr<store::Lock> DecisionsLock(store::Database& database, std::string configuration) {
  return std::make_unique<AgreedLock>(database, std::move(configuration));
}

double SecondsSpentDeciding() { return static_cast<double>(nanoseconds_deciding) / 1e9; }

bool IsInForce(store::Database& database, const std::string& configuration) {
  return !database.shared() ||
         database.Query("SELECT 1 FROM configurations WHERE in_force = 1 AND digest <> ?", {configuration})
             .empty();
}

void RequireInForce(store::Database& database, const std::string& configuration) {
  if (IsInForce(database, configuration)) return;
  Fail(ErrorCode::kRefused,
       "the workers run another configuration, so nothing can be decided under this one. Use the same file "
       "and environment as they do, or reach one of them with --server URL; `weir status` lists them");
}

void JoinWorkers(Engine& engine, Occasion occasion) {
  store::Database& database = engine.ledger.database;
  const auto recalled = RecallForReaders(engine);
  if (!database.shared()) return engine.Recover();
  if (!MayPutInForce(database, engine.configuration, occasion)) return engine.RecoverFolder();
  if (occasion != Occasion::kCommand && UsesEmbeddedLog(engine.options))
    TryToKeepLog(engine.files, engine.folder, database);
  const std::scoped_lock lock(database.NamedLock(kDecisionsLockName));
  PutInForce(engine);
  engine.Recover();
}

}  // namespace weir::flow
