#include "cluster/placement.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "cluster/worker_id.h"
#include "config/topic_options.h"

namespace weir::cluster {
namespace {

constexpr std::string_view kLogPlace = "log";

}  // namespace

std::string LogKeeper(control::Tables& tables) { return tables.places.ClaimOn(kLogPlace).worker; }

bool KeepsLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables) {
  return !tables.database.shared() || LogKeeper(tables) == WorkerId(files, folder);
}

void AppointLogKeeper(FileSystem& files, const config::StateFolder& folder, control::Places& places) {
  ClaimIfFree(files, folder, places, kLogPlace);
}

bool TryToKeepLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables) {
  if (tables.database.shared() && LogKeeper(tables).empty()) {
    // Its batches would be taken for new ones, and delivered again.
    if (files.Stat(folder.log())) {
      Fail(ErrorCode::kInvalid,
           "{} holds a log that this PostgreSQL database knows nothing of. Check `control`, or start with an "
           "empty state folder",
           folder.root);
    }
    AppointLogKeeper(files, folder, tables.places);
  }
  return KeepsLog(files, folder, tables);
}

void RequireLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables) {
  if (TryToKeepLog(files, folder, tables)) return;
  const control::PlaceClaim claim = tables.places.ClaimOn(kLogPlace);
  const std::vector<control::Worker> workers = tables.workers.List();
  const auto keeper = std::ranges::find(workers, claim.worker, &control::Worker::id);
  Fail(ErrorCode::kRefused, "this needs the embedded log, which another worker keeps in {}. {}",
       claim.description,
       keeper != workers.end() && keeper->alive
           ? fmt::format("Send it to that worker: --server {}", keeper->url)
           : "That worker is not running: start it, or run this there");
}

bool ReadsHere(FileSystem& files, const config::Options& options, control::Tables& tables,
               const config::FeedOptions& feed) {
  return config::IsLoggedInKafka(feed) || KeepsLog(files, options.state, tables);
}

void ClaimIfFree(FileSystem& files, const config::StateFolder& folder, control::Places& places,
                 std::string_view place) {
  places.ClaimIfFree(
      place, {WorkerId(files, folder), fmt::format("{} on {}", AbsolutePath(folder.root), config::ThisHost()),
              ToHex(RandomBytes(12))});
}

}  // namespace weir::cluster
