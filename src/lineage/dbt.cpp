#include "lineage/dbt.h"

#include "base/error.h"

namespace weir::lineage {
namespace {

// dbt allows a name or an address alone, or an object whose `email` is one address or several.
void AppendDbtOwners(const Json& owner, std::vector<Owner>& owners) {
  if (owner.is_string()) {
    const bool is_address = owner.text().find('@', 1) != std::string::npos;
    owners.push_back({.id = owner.text(), .email = is_address ? owner.text() : ""});
  }
  for (const Json& item : owner.items()) AppendDbtOwners(item, owners);
  if (!owner.is_object()) return;
  const std::string& name = owner["name"].text();
  const Json& email = owner["email"];
  if (email.is_string()) owners.push_back({email.text(), name, email.text()});
  for (const Json& item : email.items()) owners.push_back({item.text(), name, item.text()});
  if (email.is_null() && !name.empty()) owners.push_back({name, name, ""});
}

Asset AssetOfNode(const Json& node, const Json& manifest) {
  Asset asset{.name = node["unique_id"].text()};
  AppendDbtOwners(node["owner"], asset.owners);
  AppendDbtOwners(node["meta"]["owner"].is_null() ? node["config"]["meta"]["owner"] : node["meta"]["owner"],
                  asset.owners);
  for (const auto& [id, group] : manifest["groups"].members()) {
    if (node["group"].is_string() && group["name"] == node["group"])
      AppendDbtOwners(group["owner"], asset.owners);
  }
  return asset;
}

}  // namespace

Graph GraphOfManifest(const Json& manifest) {
  const Json& metadata = manifest["metadata"];
  if (metadata["dbt_schema_version"].text().find("/manifest/") == std::string::npos) {
    Fail(ErrorCode::kInvalid,
         "this is not dbt's manifest.json: metadata.dbt_schema_version names no manifest");
  }
  const std::optional<Time> generated = ParseTime(metadata["generated_at"].text());
  Graph graph;
  for (const char* section :
       {"sources", "nodes", "functions", "exposures", "semantic_models", "metrics", "saved_queries"}) {
    for (const auto& [id, node] : manifest[section].members()) {
      const std::string& type = node["resource_type"].text();
      if (type == "test" || type == "analysis" || type == "operation" || type == "sql_operation") continue;
      graph.assets["dbt:" + id] = AssetOfNode(node, manifest);
      for (const Json& parent : node["depends_on"]["nodes"].items()) {
        graph.links.push_back({.from = "dbt:" + parent.text(), .to = "dbt:" + id, .seen = generated});
      }
    }
  }
  return graph;
}

}  // namespace weir::lineage
