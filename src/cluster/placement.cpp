#include "cluster/placement.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "cluster/roster.h"
#include "config/topic_options.h"

namespace weir::cluster {
namespace {

constexpr std::string_view kLogPlace = "log";

}  // namespace

std::string LogKeeper(store::Database& database) { return ClaimOn(database, kLogPlace).worker; }

bool KeepsLog(FileSystem& files, const config::StateFolder& folder, store::Database& database) {
  return !database.shared() || LogKeeper(database) == WorkerId(files, folder);
}

void AppointLogKeeper(FileSystem& files, const config::StateFolder& folder, store::Database& database) {
  ClaimIfFree(files, folder, database, kLogPlace);
}

bool TryToKeepLog(FileSystem& files, const config::StateFolder& folder, store::Database& database) {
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

void RequireLog(FileSystem& files, const config::StateFolder& folder, store::Database& database) {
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

bool ReadsHere(FileSystem& files, const config::Options& options, control::Tables& tables,
               const config::FeedOptions& feed) {
  return config::IsLoggedInKafka(feed) || KeepsLog(files, options.state, tables.database);
}

PlaceClaim ClaimOn(store::Database& database, std::string_view place) {
  const auto rows = database.Query("SELECT worker, description, mark FROM places WHERE place = ?", {place});
  return rows.empty() ? PlaceClaim() : PlaceClaim{rows[0][0].text(), rows[0][1].text(), rows[0][2].text()};
}

void ClaimIfFree(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                 std::string_view place) {
  database.Execute(
      "INSERT INTO places VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
      {place, WorkerId(files, folder), fmt::format("{} on {}", AbsolutePath(folder.root), config::ThisHost()),
       ToHex(RandomBytes(12))});
}

}  // namespace weir::cluster
