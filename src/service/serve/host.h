#pragma once

#include <shared_mutex>

#include "service/serve/presence.h"
#include "service/serve/workers.h"
#include "service/server_options.h"

namespace weir::service {

// A workspace and its workers, which a reload replaces while the state folder's lock stays held.
class Host {
 public:
  // Keeps the workspace from being replaced. A thread holds one at a time.
  class Lease {
   public:
    Workspace& workspace() const { return *host_.workspace_; }
    const ServerOptions& options() const { return host_.options_; }

   private:
    friend class Host;
    explicit Lease(Host& host) : host_(host), lock_(host.in_use_) {}

    Host& host_;
    std::shared_lock<std::shared_mutex> lock_;
  };

  Host(const Config& config, std::shared_ptr<FileLock> lock);
  ~Host();

  void Start(const std::string& url);
  // Why this worker is not doing its share of the work; empty if it is.
  std::string Hindrance() const { return presence_ ? presence_->Hindrance() : ""; }
  Lease Borrow();

  // Reads the configuration again. If it is wrong, or `check` throws, the old one stays in force.
  // Otherwise it waits for the calls under way, and new calls wait for it. Hold no Lease.
  void Reload(const std::function<void(const ServerOptions&)>& check);

 private:
  void StartOrStopWorkers();  // By whether its configuration is in force. Hold `reloading_`.

  std::mutex reloading_;
  std::mutex turnstile_;  // Keeps a steady run of calls from starving a reload.
  std::shared_mutex in_use_;
  ServerOptions options_;
  std::unique_ptr<Presence> presence_;  // Null without PostgreSQL.
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace weir::service
