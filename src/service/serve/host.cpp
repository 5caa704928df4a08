#include "service/serve/host.h"

#include "base/error.h"

namespace weir::service {
namespace {

const KeyRegistration kServerKey(KeyRegistration::Level::kTop, "server",
                                 [](const Setting& server, const Config&) { ParseServerOptions(server); });

}  // namespace

Host::Host(const Config& config, std::shared_ptr<FileLock> lock)
    : options_(ParseServerOptions(config.root["server"])),
      workspace_(std::make_unique<Workspace>(config, std::move(lock))) {}

void Host::Start() { workers_ = std::make_unique<Workers>(*workspace_); }

Host::Lease Host::Borrow() {
  const std::scoped_lock turn(turnstile_);
  return Lease(*this);
}

void Host::Reload(const std::function<void(const ServerOptions&)>& check) {
  const std::scoped_lock reloading(reloading_);
  const Config config = LoadConfig(workspace_->files(), workspace_->config().path);
  const ServerOptions options = ParseServerOptions(config.root["server"]);
  if (config.flow.state != workspace_->config().flow.state)
    config.root["state"].Refuse("a new state folder takes a restart");
  if (options.listen != options_.listen)
    config.root["server"].Refuse("a new address to listen on takes a restart");
  check(options);

  workers_.reset();  // This may wait for a slow sink, so calls go on meanwhile.
  const std::scoped_lock turn(turnstile_);
  const std::scoped_lock alone(in_use_);
  try {
    workspace_ = std::make_unique<Workspace>(config, workspace_->lock());
    options_ = options;
  } catch (...) {
    Start();
    throw;
  }
  Start();
}

}  // namespace weir::service
