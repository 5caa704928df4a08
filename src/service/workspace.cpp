#include "service/workspace.h"

#include "base/error.h"
#include "cluster/worker_id.h"
#include "config/models.h"
#include "service/server_options.h"
#include "upkeep/startup.h"

namespace weir::service {
namespace {

lineage::Options LineageOptionsOf(const Config& config) {
  return config::ParseLineage(config.root["lineage"], config.options);
}

std::unique_ptr<store::Database> OpenControlState(const Config& config, const Surroundings& surroundings) {
  const config::StateFolder& folder = config.options.state;
  RequireFolderFitsStore(config, *surroundings.files);
  std::unique_ptr<store::Database> database =
      config.postgres ? store::OpenPostgres(*config.postgres)
                      : store::OpenSqlite({folder.database(), surroundings.sqlite_vfs});
  upkeep::NoteLostControlState(*surroundings.files, folder, *database, *surroundings.clock);
  return database;
}

const KeyRegistration kLineageKey(KeyRegistration::Level::kTop, "lineage",
                                  [](const Setting&, const Config& config) { LineageOptionsOf(config); });

}  // namespace

outbound::OutsideGates::ByProduct OutsideGatesOf(const Config& config) {
  outbound::OutsideGates::ByProduct gates;
  for (const config::ProductOptions& product : config.options.products) {
    gates[product.name] =
        outbound::ParseOutsideGates(product.setting["gates"], config.folder, product.sink.has_value());
  }
  return gates;
}

void RequireFolderFitsStore(const Config& config, FileSystem& files) {
  const config::StateFolder& folder = config.options.state;
  if (config.postgres && files.Stat(folder.database())) {
    Fail(ErrorCode::kInvalid,
         "{} names PostgreSQL under `control`, but the control state is still in {}. `weir move-control` "
         "moves it",
         config.path, folder.database());
  }
  if (!config.postgres && !files.Stat(folder.database()) && files.Stat(cluster::WorkerIdPath(folder))) {
    Fail(ErrorCode::kInvalid,
         "the control state of {} is in PostgreSQL, but {} has no `control`. Put that back, or name another "
         "`state` folder",
         folder.root, config.path);
  }
}

std::shared_ptr<FileLock> Workspace::TryLock(const Config& config, const Surroundings& surroundings) {
  const config::StateFolder& folder = config.options.state;
  MakeDirectories(*surroundings.files, folder.root);
  surroundings.files->MakePrivate(folder.root);
  return surroundings.files->TryLock(folder.lock());
}

Workspace::Workspace(Config config, std::shared_ptr<FileLock> lock, const Surroundings& surroundings,
                     cluster::StartReason reason)
    : config_(std::move(config)),
      lock_(std::move(lock)),
      files_(*surroundings.files),
      clock_(*surroundings.clock),
      database_(OpenControlState(config_, surroundings)),
      lineage_(LineageOptionsOf(config_), options().Declarations(), tables_.lineage_snapshots, clock_),
      intake_(files_, clock_, options(), tables_, surroundings.segments),
      pushes_(intake_, tables_.batches,
              ParseServerOptions(config_.root["server"]).limits.uninspected_batches) {
  if (lock_) upkeep::StartUp(for_upkeep_, reason);
}

}  // namespace weir::service
