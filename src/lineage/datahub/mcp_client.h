#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "lineage/datahub/options.h"
#include "net/child_process.h"

namespace weir::lineage {

// A session with DataHub's MCP server, on stdio or streamable HTTP. That server speaks the protocol
// generation that opens with `initialize`. Every failure throws Error(kUnavailable).
class McpClient {
 public:
  explicit McpClient(const DataHubOptions& options);

  void RequireTool(const std::string& name) const;
  Json CallTool(const std::string& name, Json arguments);  // Its result, which the server sends as JSON text.

 private:
  Json Request(const std::string& method, Json params);
  Json Exchange(const Json& message);  // The reply; null for a notification.
  Json ExchangeOnStdio(const Json& message);
  Json ExchangeOnHttp(const Json& message);

  const DataHubOptions& options_;
  std::unique_ptr<net::ChildProcess> server_;
  std::string version_;
  std::string session_;
  std::vector<std::string> tools_;
  int64_t last_id_ = 0;
};

}  // namespace weir::lineage
