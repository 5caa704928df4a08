#include "lineage/datahub/options.h"

#include "base/text.h"
#include "net/endpoint.h"

namespace weir::lineage {
namespace {

int64_t ParsePositive(const Setting& setting) {
  if (setting.AsInt() < 1) setting.Refuse("must be at least 1");
  return setting.AsInt();
}

void ParseMcpServer(const Setting& mcp, DataHubOptions& options) {
  if (!mcp.is_map()) mcp.Refuse("write {command: [uvx, mcp-server-datahub]} or {url: URL}");
  mcp.AllowKeys({"command", "url"});
  if (mcp["url"]) options.mcp_url = net::ParseEndpoint(mcp["url"], {}, options.timeout).url;
  options.mcp_command = mcp["command"].AsStrings();
  if (options.mcp_url.empty() == options.mcp_command.empty()) mcp.Refuse("needs either `command` or `url`");
}

}  // namespace

DataHubOptions ParseDataHub(const Setting& datahub) {
  datahub.AllowKeys({"url", "token", "ca_file", "mcp", "timeout", "page_size", "max_assets", "write_back"});
  DataHubOptions options;
  const net::Endpoint endpoint = net::ParseEndpoint(datahub.Require("url"), datahub, options.timeout);
  options.url = endpoint.url;
  options.ca_file = endpoint.ca_file;
  options.timeout = endpoint.timeout;
  while (options.url.ends_with('/')) options.url.pop_back();
  if (datahub["token"]) options.token = Trim(datahub["token"].AsString());
  if (datahub.Has("mcp")) ParseMcpServer(datahub.Require("mcp"), options);
  if (datahub["page_size"]) options.page_size = ParsePositive(datahub["page_size"]);
  if (datahub["max_assets"]) options.max_assets = ParsePositive(datahub["max_assets"]);
  if (datahub["write_back"]) {
    const std::string choice = datahub["write_back"].AsChoice({"true", "false", "tags"});
    if (choice == "true") options.write_back = DataHubOptions::WriteBack::kAuto;
    if (choice == "tags") options.write_back = DataHubOptions::WriteBack::kTags;
  }
  return options;
}

}  // namespace weir::lineage
