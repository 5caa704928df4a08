#include "service/workspace.h"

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

const KeyRegistration kLineageKey(KeyRegistration::Level::kTop, "lineage",
                                  [](const Setting&, const Config& config) { LineageOptionsOf(config); });

}  // namespace

std::shared_ptr<FileLock> Workspace::TryLock(const Config& config, const Surroundings& surroundings) {
  const flow::StateFolder folder{config.flow.state};
  MakeDirectories(*surroundings.files, folder.root);
  return surroundings.files->TryLock(folder.lock());
}

Workspace::Workspace(Config config, std::shared_ptr<FileLock> lock, const Surroundings& surroundings)
    : config_(std::move(config)),
      lock_(std::move(lock)),
      database_(
          store::OpenSqlite({flow::StateFolder{config_.flow.state}.database(), surroundings.sqlite_vfs})),
      engine_(*surroundings.files, *surroundings.clock, config_.flow, *database_) {
  auto atlas = std::make_unique<lineage::Atlas>(LineageOptionsOf(config_), config_.flow.Declarations(),
                                                *database_, clock());
  atlas_ = atlas.get();
  engine_.lineage = std::move(atlas);
  if (lock_) engine_.Recover();
}

}  // namespace weir::service
