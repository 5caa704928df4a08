#include "service/serve/host.h"

#include "base/error.h"
#include "service/task.h"

namespace weir::service {
namespace {

const KeyRegistration kServerKey(KeyRegistration::Level::kTop, "server",
                                 [](const Setting& server, const Config&) { ParseServerOptions(server); });

}  // namespace

Host::Host(const Config& config, std::shared_ptr<FileLock> lock)
    : options_(ParseServerOptions(config.root["server"])),
      presence_(config.postgres ? std::make_unique<Presence>(config) : nullptr),
      workspace_(std::make_unique<Workspace>(config, std::move(lock), Surroundings(),
                                             cluster::StartReason::kServe)) {}

Host::~Host() {
  if (presence_) presence_->StopTicking();
}

void Host::Start(const std::string& url) {
  const std::scoped_lock reloading(reloading_);
  StartOrStopWorkers();
  if (!presence_) return;
  presence_->Announce(url, [this] {
    const std::unique_lock idle(reloading_, std::try_to_lock);
    if (idle) StartOrStopWorkers();
  });
}

void Host::StartOrStopWorkers() {
  workspace_->BeginServing();
  if (!cluster::IsInForce(workspace_->tables(), workspace_->config().digest)) {
    workers_.reset();
  } else if (!workers_) {
    workers_ = std::make_unique<Workers>(*workspace_);
  }
}

Host::Lease Host::Borrow() {
  const std::scoped_lock turn(turnstile_);
  return Lease(*this);
}

void Host::Reload(const std::function<void(const ServerOptions&)>& check) {
  const std::scoped_lock reloading(reloading_);
  const Config config = LoadConfig(workspace_->files(), workspace_->config().path);
  const ServerOptions options = ParseServerOptions(config.root["server"]);
  if (config.options.state.root != workspace_->config().options.state.root)
    config.root["state"].Refuse("a new state folder takes a restart");
  if (options.listen != options_.listen)
    config.root["server"].Refuse("a new address to listen on takes a restart");
  if (config.postgres != workspace_->config().postgres)
    config.root["control"].Refuse("a change to `control` takes a restart");
  check(options);

  workers_.reset();  // This may wait for a slow sink, so calls go on meanwhile.
  const std::scoped_lock turn(turnstile_);
  const std::scoped_lock alone(in_use_);
  try {
    workspace_ = std::make_unique<Workspace>(config, workspace_->lock(), Surroundings(),
                                             cluster::StartReason::kReload);
    if (presence_) presence_->SetConfiguration(config.digest);
    options_ = options;
  } catch (...) {
    StartOrStopWorkers();
    throw;
  }
  StartOrStopWorkers();
}

}  // namespace weir::service
