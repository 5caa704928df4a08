#include "lineage/options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "lineage/datahub/urn.h"

namespace weir::lineage {
namespace {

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
                     const std::vector<std::string>& products, const std::string& dbt_cache) {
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
  if (lineage["dbt"]) options.dbt = dbt::ParseOptions(lineage["dbt"], dbt_cache);
  for (const Setting& link : lineage["links"].Items()) {
    const std::string& asset = options.links.emplace_back(ParseLink(link)).to;
    for (const Setting& column : link["columns"].Entries())
      options.described_columns[asset].push_back(column.key());
  }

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
