#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "time/time.h"

namespace weir::service {

// What one client may cost the server.
struct ServerLimits {
  uint64_t body_bytes = 64 << 20;       // As sent, and again after decompression.
  uint64_t buffered_bytes = 256 << 20;  // All bodies in memory together; beyond it, 429.
  int64_t uninspected_batches = 10000;  // Landed and not yet inspected; beyond it, 429.
  int64_t connections = 512;
  // For a request's head, and for any pause in its body or in the reading of its reply.
  Duration timeout = std::chrono::seconds(10);
};

// The `server:` key.
struct ServerOptions {
  std::string listen = "127.0.0.1:8470";
  std::string tls_certificate;  // Paths. Both or neither.
  std::string tls_key;
  std::vector<std::string> hosts;  // The names that clients know the server by, in lower case.
  bool allow_programs = false;     // Whether a repair sent over the API may have a program step.
  ServerLimits limits;
};

ServerOptions ParseServerOptions(const Setting& server);

}  // namespace weir::service
