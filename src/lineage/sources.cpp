#include "lineage/sources.h"

#include "base/files.h"
#include "base/hash.h"
#include "lineage/datahub/crawl.h"
#include "lineage/datahub/urn.h"
#include "lineage/dbt/files.h"
#include "lineage/dbt/graph_of_project.h"
#include "lineage/openlineage/facts.h"

namespace weir::lineage {
namespace {

// Every DataHub asset that the configuration names. Reading starts at these.
std::vector<std::string> NamedUrns(const Options& options) {
  std::vector<std::string> urns;
  const auto add = [&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      if (IsUrn(id)) urns.push_back(id);
    }
  };
  for (const auto& [feed, ids] : options.feeds) add(ids);
  for (const auto& [product, ids] : options.products) add(ids);
  for (const auto& ids : options.aliases) add(ids);
  for (const AssetEdge& link : options.links) add({link.from, link.to});
  return urns;
}

}  // namespace

std::vector<GraphSource> SourcesOf(const Options& options) {
  std::vector<GraphSource> sources;
  const auto add = [&](const char* name, const Json& settings, decltype(GraphSource::read) read) {
    sources.push_back({name, Sha256Hex(settings.Dump()), std::move(read)});
  };
  if (const auto& datahub = options.datahub) {
    add("datahub",
        Json::Array(
            {datahub->url, datahub->mcp_url, datahub->mcp_command, datahub->max_assets, NamedUrns(options)}),
        [&options](Time, auto* stop) { return ReadDataHub(*options.datahub, NamedUrns(options), stop); });
  }
  if (const auto& dbt = options.dbt) {
    add("dbt", dbt->manifest, [&dbt](Time, auto* stop) { return dbt::GraphOfProject(*dbt, stop); });
    sources.back().stamp = [&dbt] { return dbt::StampOf(*dbt); };
  }
  if (!options.openlineage.files.empty()) {
    Json settings = Json::Array({options.openlineage.require_transformations});
    for (const std::string& path : options.openlineage.files) settings.Push(AbsolutePath(path));
    add("openlineage", settings, [&options](Time now, auto*) {
      return GraphOfFacts(FactsOfFiles(options.openlineage.files, now), options);
    });
  }
  return sources;
}

std::string_view SourceOfAsset(std::string_view id) {
  return IsUrn(id) ? "datahub" : id.starts_with("dbt:") ? "dbt" : "openlineage";
}

}  // namespace weir::lineage
