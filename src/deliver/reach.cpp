#include "deliver/reach.h"

#include <algorithm>
#include "base/error.h"
#include "base/hash.h"
#include "cluster/placement.h"
#include "cluster/roster.h"
#include "deliver/sink_health.h"

namespace weir::deliver {
namespace {

// A product that no running worker can deliver must not wait in silence.
void ReportIfForsaken(const Deps& deps, const std::string& cursor, const cluster::PlaceClaim& claim,
                      const std::string& mark) {
  const std::vector<cluster::Worker> workers = cluster::ListWorkers(deps.tables.database);
  const auto runs = [&](const std::string& id) {
    return std::ranges::any_of(
        workers, [&](const cluster::Worker& worker) { return worker.id == id && worker.alive; });
  };
  const control::Product before = deps.tables.products.Get(cursor);
  if (runs(claim.worker) || !runs(cluster::WorkerId(deps.files, deps.options.state)) ||
      deps.clock.Now() < before.retry_at)
    return;
  NoteSinkHealth(deps.clock, deps.tables, cursor, before,
                 Error(ErrorCode::kUnavailable,
                       fmt::format("its directory belongs to the worker of {}, which is not running. Start "
                                   "that, or move the directory to {} "
                                   "with its hidden files; if it is lost, create the file {} there",
                                   claim.description, config::ThisHost(), mark)));
}

// A file that is staged on one disk can be given its name only there.
bool ReachesDirectory(const Deps& deps, const std::string& cursor, const Setting& sink,
                      const std::string& directory) {
  store::Database& database = deps.tables.database;
  // As written, since a relative path differs from worker to worker.
  const std::string place = fmt::format("sink {} {:x}", cursor, Hash64(sink["directory"].AsJson().Dump()));
  cluster::PlaceClaim claim = cluster::ClaimOn(database, place);
  if (claim.worker.empty()) {
    cluster::ClaimIfFree(deps.files, deps.options.state, database, place);
    claim = cluster::ClaimOn(database, place);
  }
  const std::string mark = JoinPath(directory, ".weir-" + claim.mark);
  const bool ours = claim.worker == cluster::WorkerId(deps.files, deps.options.state);
  try {
    if (deps.files.Stat(mark)) return true;
    if (ours) {
      MakeDirectories(deps.files, directory);
      WriteFile(deps.files, mark, "Weir's workers deliver here if they can see this file.\n");
    }
  } catch (const Error&) {
    return ours;  // Its delivery reports the trouble.
  }
  if (!ours) ReportIfForsaken(deps, cursor, claim, mark);
  return ours;
}

}  // namespace

bool DeliversHere(const Deps& deps, const Route& route) {
  if (!deps.tables.database.shared()) return true;
  bool only_here = false;
  for (const auto& [name, use] : route.product->inputs) {
    if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(name))) return false;
    only_here |= !config::IsLoggedInKafka(deps.options.Feed(name));
  }
  const std::string place = route.sink ? route.sink->traits().exclusive_place : "";
  if (only_here || !place.starts_with('/')) return true;
  const Setting& product = route.product->setting;
  return ReachesDirectory(deps, route.name, route.fallback ? product["fallback"]["sink"] : product["sink"],
                          place);
}

}  // namespace weir::deliver
