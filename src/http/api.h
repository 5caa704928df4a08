#pragma once

#include "http/body.h"
#include "http/endpoint.h"
#include "http/metrics.h"
#include "http/route.h"

namespace weir::http {

// Takes a request past the guards to its operation or endpoint. Safe on any thread.
class Api {
 public:
  Api(service::Host& host, bool loopback, std::function<void()> reload);

  Response Answer(const Request& request);

  // For endpoints.
  service::Host& host() { return host_; }
  RequestCounts& counts() { return counts_; }
  void Reload() { reload_(); }
  // Call it with no lease held, since the client decides how long it takes.
  std::unique_ptr<Body> Receive(const Request& request, uint64_t most_bytes = UINT64_MAX);

 private:
  struct Routed {
    Route route;
    Endpoint endpoint;
  };

  const Endpoint& Resolve(Visit& visit) const;
  void Authorize(Visit& visit, const Endpoint& endpoint, const service::Host::Lease& lease) const;
  Response RunOperation(const service::Operation& operation, const Visit& visit);

  service::Host& host_;
  const bool loopback_;
  const std::function<void()> reload_;
  std::vector<Routed> routes_;
  std::atomic<uint64_t> buffered_ = 0;
  RequestCounts counts_;
};

}  // namespace weir::http
