#include "lineage/options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "lineage/datahub/urn.h"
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

std::string ParseAssetName(const Setting& setting) {
  std::string asset = setting.AsString();
  if (asset.empty()) setting.Refuse("names no asset");
  if (IsUrn(asset) && !IsWholeUrn(asset)) {
    setting.Refuse(
        fmt::format("{} is not a whole URN; inside [] a URN needs quotes, because it holds commas", asset));
  }
  return asset;
}

std::vector<std::string> ParseAssetNames(const Setting& list) {
  std::vector<std::string> assets;
  for (const Setting& item : list.Items()) assets.push_back(ParseAssetName(item));
  if (assets.empty()) list.Refuse("names no asset");
  return assets;
}

Bindings ParseBindings(const Setting& map, const std::vector<std::string>& names) {
  map.AllowKeys(names);
  Bindings bindings;
  for (const Setting& entry : map.Entries()) bindings[entry.key()] = ParseAssetNames(entry);
  return bindings;
}

AssetEdge ParseLink(const Setting& setting) {
  setting.AllowKeys({"from", "to", "columns", "filters"});
  AssetEdge link{.from = ParseAssetName(setting.Require("from")),
                 .to = ParseAssetName(setting.Require("to"))};
  for (const Setting& column : setting["columns"].Entries()) {
    for (const std::string& source : column.AsStrings()) link.columns.push_back({source, column.key()});
  }
  for (const std::string& source : setting["filters"].AsStrings()) link.columns.push_back({source, ""});
  return link;
}

}  // namespace

Options ParseOptions(const Setting& lineage, const std::vector<std::string>& feeds,
                     const std::vector<std::string>& products) {
  lineage.AllowKeys({"datahub", "openlineage", "dbt", "links", "feeds", "products", "aliases", "ignore",
                     "refresh", "max_snapshot_age", "max_age"});
  Options options;
  if (lineage["datahub"]) options.datahub = ParseDataHub(lineage["datahub"]);

  const Setting events = lineage["openlineage"];
  events.AllowKeys({"files", "require_transformations"});
  for (const Setting& file : events["files"].Items()) options.openlineage.files.push_back(file.AsPath());
  if (events["require_transformations"]) {
    options.openlineage.require_transformations = events["require_transformations"].AsBool();
  }
  if (lineage["dbt"]) {
    lineage["dbt"].AllowKeys({"manifest"});
    options.dbt_manifest = lineage["dbt"].Require("manifest").AsPath();
  }
  for (const Setting& link : lineage["links"].Items()) options.links.push_back(ParseLink(link));

  options.feeds = ParseBindings(lineage["feeds"], feeds);
  options.products = ParseBindings(lineage["products"], products);
  for (const Setting& names : lineage["aliases"].Items()) {
    options.aliases.push_back(ParseAssetNames(names));
    if (options.aliases.back().size() < 2) names.Refuse("list two or more names of one asset");
  }
  for (const Setting& pattern : lineage["ignore"].Items()) {
    options.ignore.push_back(pattern.AsString().ends_with('*') ? pattern.AsString()
                                                               : ParseAssetName(pattern));
  }

  if (lineage["refresh"]) options.refresh = AsDuration(lineage["refresh"]);
  if (lineage["max_age"]) options.max_age = net::ParseInterval(lineage["max_age"]);
  options.max_snapshot_age = std::max(options.max_snapshot_age, 2 * options.refresh);
  if (const Setting age = lineage["max_snapshot_age"]) {
    options.max_snapshot_age = AsDuration(age);
    if (options.max_snapshot_age <= options.refresh) {
      age.Refuse(fmt::format("must be longer than `refresh`, which is {}", FormatDuration(options.refresh)));
    }
  }
  return options;
}

}  // namespace weir::lineage
