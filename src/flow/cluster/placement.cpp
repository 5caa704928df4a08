#include "flow/cluster/placement.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "flow/cluster/roster.h"
#include "flow/delivery.h"
#include "flow/kafka/topic_options.h"
#include "flow/sinks/fallback.h"

namespace weir::flow {
namespace {

constexpr std::string_view kLogPlace = "log";

struct PlaceClaim {
  std::string worker;  // Empty while there is none.
  std::string description;
  std::string mark;
};

PlaceClaim ClaimOn(store::Database& database, std::string_view place) {
  const auto rows = database.Query("SELECT worker, description, mark FROM places WHERE place = ?", {place});
  return rows.empty() ? PlaceClaim() : PlaceClaim{rows[0][0].text(), rows[0][1].text(), rows[0][2].text()};
}

void ClaimIfFree(FileSystem& files, const StateFolder& folder, store::Database& database,
                 std::string_view place) {
  database.Execute("INSERT INTO places VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                   {place, WorkerId(files, folder),
                    fmt::format("{} on {}", AbsolutePath(folder.root), ThisHost()), ToHex(RandomBytes(12))});
}

// A product that no running worker can deliver must not wait in silence.
void ReportIfForsaken(Engine& engine, const std::string& cursor, const PlaceClaim& claim,
                      const std::string& mark) {
  const std::vector<Worker> workers = ListWorkers(engine.ledger.database);
  const auto runs = [&](const std::string& id) {
    return std::ranges::any_of(workers,
                               [&](const Worker& worker) { return worker.id == id && worker.alive; });
  };
  const control::Product before = engine.ledger.products.Get(cursor);
  if (runs(claim.worker) || !runs(WorkerId(engine.files, engine.folder)) ||
      engine.clock.Now() < before.retry_at)
    return;
  NoteSinkHealth(engine, cursor, before,
                 Error(ErrorCode::kUnavailable,
                       fmt::format("its directory belongs to the worker of {}, which is not running. Start "
                                   "that, or move the directory to {} "
                                   "with its hidden files; if it is lost, create the file {} there",
                                   claim.description, ThisHost(), mark)));
}

// A file that is staged on one disk can be given its name only there.
bool ReachesDirectory(Engine& engine, const std::string& cursor, const Setting& sink,
                      const std::string& directory) {
  store::Database& database = engine.ledger.database;
  // As written, since a relative path differs from worker to worker.
  const std::string place = fmt::format("sink {} {:x}", cursor, Hash64(sink["directory"].AsJson().Dump()));
  PlaceClaim claim = ClaimOn(database, place);
  if (claim.worker.empty()) {
    ClaimIfFree(engine.files, engine.folder, database, place);
    claim = ClaimOn(database, place);
  }
  const std::string mark = JoinPath(directory, ".weir-" + claim.mark);
  const bool ours = claim.worker == WorkerId(engine.files, engine.folder);
  try {
    if (engine.files.Stat(mark)) return true;
    if (ours) {
      MakeDirectories(engine.files, directory);
      WriteFile(engine.files, mark, "Weir's workers deliver here if they can see this file.\n");
    }
  } catch (const Error&) {
    return ours;  // Its delivery reports the trouble.
  }
  if (!ours) ReportIfForsaken(engine, cursor, claim, mark);
  return ours;
}

}  // namespace

std::string LogKeeper(store::Database& database) { return ClaimOn(database, kLogPlace).worker; }

bool KeepsLog(FileSystem& files, const StateFolder& folder, store::Database& database) {
  return !database.shared() || LogKeeper(database) == WorkerId(files, folder);
}

void AppointLogKeeper(FileSystem& files, const StateFolder& folder, store::Database& database) {
  ClaimIfFree(files, folder, database, kLogPlace);
}

bool TryToKeepLog(FileSystem& files, const StateFolder& folder, store::Database& database) {
  if (database.shared() && LogKeeper(database).empty()) {
    // Its batches would be taken for new ones, and delivered again.
    if (files.Stat(folder.log())) {
      Fail(ErrorCode::kInvalid,
           "{} holds a log that this PostgreSQL database knows nothing of. Check `control`, or start with an "
           "empty state folder",
           folder.root);
    }
    AppointLogKeeper(files, folder, database);
  }
  return KeepsLog(files, folder, database);
}

void RequireLog(FileSystem& files, const StateFolder& folder, store::Database& database) {
  if (TryToKeepLog(files, folder, database)) return;
  const PlaceClaim claim = ClaimOn(database, kLogPlace);
  const std::vector<Worker> workers = ListWorkers(database);
  const auto keeper = std::ranges::find(workers, claim.worker, &Worker::id);
  Fail(ErrorCode::kRefused, "this needs the embedded log, which another worker keeps in {}. {}",
       claim.description,
       keeper != workers.end() && keeper->alive
           ? fmt::format("Send it to that worker: --server {}", keeper->url)
           : "That worker is not running: start it, or run this there");
}

bool ReadsHere(Engine& engine, const FeedOptions& feed) {
  return IsLoggedInKafka(feed) || KeepsLog(engine.files, engine.folder, engine.ledger.database);
}

bool DeliversHere(Engine& engine, const ProductOptions& product, const Sink* sink) {
  if (!engine.ledger.database.shared()) return true;
  bool only_here = false;
  for (const auto& [name, use] : product.inputs) {
    if (!ReadsHere(engine, engine.options.Feed(name))) return false;
    only_here |= !IsLoggedInKafka(engine.options.Feed(name));
  }
  const std::string place = sink == nullptr ? "" : sink->ExclusivePlace();
  if (only_here || !place.starts_with('/')) return true;
  if (sink == product.sink.get())
    return ReachesDirectory(engine, product.name, product.setting["sink"], place);
  return ReachesDirectory(engine, FallbackName(product.name), product.setting["fallback"]["sink"], place);
}

}  // namespace weir::flow
