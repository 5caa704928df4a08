#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "time/time.h"

namespace weir::lineage {

struct DataHubOptions {
  enum class WriteBack { kOff, kAuto, kTags };

  std::string url;  // Of the metadata service, without /api/graphql.
  std::string token;
  std::string ca_file;
  // With either of these, lineage is read through DataHub's MCP server. Writes always use GraphQL.
  std::vector<std::string> mcp_command;
  std::string mcp_url;
  Duration timeout = std::chrono::seconds(30);  // Of one request.
  int64_t page_size = 100;
  int64_t max_assets = 2000;
  WriteBack write_back = WriteBack::kOff;

  bool through_mcp() const { return !mcp_command.empty() || !mcp_url.empty(); }
};

DataHubOptions ParseDataHub(const Setting& datahub);

}  // namespace weir::lineage
