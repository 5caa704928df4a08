#include "service/workspace.h"

#include "base/error.h"
#include "flow/cluster/roster.h"

namespace weir::service {
namespace {

lineage::Options LineageOptionsOf(const Config& config) {
  std::vector<std::string> feeds;
  std::vector<std::string> products;
  feeds.reserve(config.flow.feeds.size());
  products.reserve(config.flow.products.size());
  for (const flow::FeedOptions& feed : config.flow.feeds) feeds.push_back(feed.name);
  for (const flow::ProductOptions& product : config.flow.products) products.push_back(product.name);
  return lineage::ParseOptions(config.root["lineage"], feeds, products);
}

std::unique_ptr<store::Database> OpenControlState(const Config& config, const Surroundings& surroundings) {
  const flow::StateFolder folder{config.flow.state};
  RequireFolderFitsStore(config, *surroundings.files);
  if (config.postgres) return store::OpenPostgres(*config.postgres);
  return store::OpenSqlite({folder.database(), surroundings.sqlite_vfs});
}

const KeyRegistration kLineageKey(KeyRegistration::Level::kTop, "lineage",
                                  [](const Setting&, const Config& config) { LineageOptionsOf(config); });

}  // namespace

void RequireFolderFitsStore(const Config& config, FileSystem& files) {
  const flow::StateFolder folder{config.flow.state};
  if (config.postgres && files.Stat(folder.database())) {
    Fail(ErrorCode::kInvalid,
         "{} names PostgreSQL under `control`, but the control state is still in {}. `weir move-control` "
         "moves it",
         config.path, folder.database());
  }
  if (!config.postgres && !files.Stat(folder.database()) && files.Stat(flow::WorkerIdPath(folder))) {
    Fail(ErrorCode::kInvalid,
         "the control state of {} is in PostgreSQL, but {} has no `control`. Put that back, or name another "
         "`state` folder",
         folder.root, config.path);
  }
}

std::shared_ptr<FileLock> Workspace::TryLock(const Config& config, const Surroundings& surroundings) {
  const flow::StateFolder folder{config.flow.state};
  MakeDirectories(*surroundings.files, folder.root);
  return surroundings.files->TryLock(folder.lock());
}

Workspace::Workspace(Config config, std::shared_ptr<FileLock> lock, const Surroundings& surroundings,
                     flow::Occasion occasion)
    : config_(std::move(config)),
      lock_(std::move(lock)),
      database_(OpenControlState(config_, surroundings)),
      engine_(*surroundings.files, *surroundings.clock, config_.flow, *database_, config_.digest) {
  auto atlas = std::make_unique<lineage::MergedLineage>(LineageOptionsOf(config_),
                                                        config_.flow.Declarations(), *database_, clock());
  atlas_ = atlas.get();
  engine_.lineage = std::move(atlas);
  if (lock_) flow::JoinWorkers(engine_, occasion);
}

}  // namespace weir::service
