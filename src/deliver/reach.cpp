#include "deliver/reach.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "cluster/placement.h"
#include "cluster/worker_id.h"
#include "deliver/sink_health.h"

namespace weir::deliver {
namespace {

// A product that no running worker can deliver must not wait in silence.
void ReportIfForsaken(const Deps& deps, const std::string& cursor, const control::PlaceClaim& claim,
                      const std::string& mark) {
  const std::vector<control::Worker> workers = deps.tables.workers.List();
  const auto runs = [&](const std::string& id) {
    return std::ranges::any_of(
        workers, [&](const control::Worker& worker) { return worker.id == id && worker.alive; });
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
  control::Places& places = deps.tables.places;
  // As written, since a relative path differs from worker to worker.
  const std::string place = fmt::format("sink {} {:x}", cursor, Hash64(sink["directory"].AsJson().Dump()));
  control::PlaceClaim claim = places.ClaimOn(place);
  if (claim.worker.empty()) {
    cluster::ClaimIfFree(deps.files, deps.options.state, places, place);
    claim = places.ClaimOn(place);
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

bool DeliversHere(const Deps& deps, const Output& output) {
  if (!deps.tables.database.shared()) return true;
  bool only_here = false;
  for (const auto& [name, use] : output.product->inputs) {
    if (!cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(name))) return false;
    only_here |= !config::IsLoggedInKafka(deps.options.Feed(name));
  }
  const std::string place = output.sink ? output.sink->traits().exclusive_place : "";
  if (only_here || !place.starts_with('/')) return true;
  const Setting& product = output.product->setting;
  return ReachesDirectory(deps, output.name, output.fallback ? product["fallback"]["sink"] : product["sink"],
                          place);
}

}  // namespace weir::deliver
