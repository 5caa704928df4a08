#include "lineage/graph.h"

#include "base/error.h"

namespace weir::lineage {
namespace {

constexpr int kGraphVersion = 2;

Json AssetToJson(const std::string& id, const Asset& asset) {
  Json owners = Json::Array();
  for (const Owner& owner : asset.owners) owners.Push(Json::Array({owner.id, owner.name, owner.email}));
  return Json::Object({{"id", id},
                       {"name", asset.name},
                       {"fields", asset.fields},
                       {"owners", owners},
                       {"aliases", asset.aliases},
                       {"cut", asset.cut}});
}

Asset AssetFromJson(const Json& json) {
  Asset asset{.name = json["name"].text(),
              .fields = json["fields"].AsStrings(),
              .aliases = json["aliases"].AsStrings(),
              .cut = json["cut"].text()};
  for (const Json& owner : json["owners"].items()) {
    asset.owners.push_back({owner.At(0).text(), owner.At(1).text(), owner.At(2).text()});
  }
  return asset;
}

Json LinkToJson(const AssetEdge& link) {
  Json columns = Json::Array();
  for (const ColumnEdge& edge : link.columns) {
    Json& pair = columns.Push(Json::Array({edge.from, edge.to}));
    if (edge.copies) pair.Push(true);
  }
  Json json = Json::Object({{"from", link.from},
                            {"to", link.to},
                            {"job", link.job},
                            {"columns", columns},
                            {"gap", link.gap},
                            {"seen", link.seen ? Json(ToMillis(*link.seen)) : Json()}});
  if (link.whole) json.Set("whole", true);
  if (link.copies_all_but) json.Set("copies_all_but", *link.copies_all_but);
  return json;
}

AssetEdge LinkFromJson(const Json& json) {
  AssetEdge link{.from = json["from"].text(),
                 .to = json["to"].text(),
                 .job = json["job"].text(),
                 .gap = json["gap"].text(),
                 .whole = json["whole"].BoolOr(false)};
  if (!json["copies_all_but"].is_null()) link.copies_all_but = json["copies_all_but"].AsStrings();
  for (const Json& edge : json["columns"].items())
    link.columns.push_back({edge.At(0).text(), edge.At(1).text(), edge.At(2).BoolOr(false)});
  if (!json["seen"].is_null()) link.seen = FromMillis(json["seen"].AsInt());
  return link;
}

}  // namespace

Json ToJson(const Graph& graph) {
  Json json = Json::Object({{"version", kGraphVersion}, {"stamp", graph.stamp}, {"stale", graph.stale}});
  Json& assets = json.Set("assets", Json::Array());
  for (const auto& [id, asset] : graph.assets) assets.Push(AssetToJson(id, asset));
  Json& links = json.Set("links", Json::Array());
  for (const AssetEdge& link : graph.links) links.Push(LinkToJson(link));
  return json;
}

Graph GraphFromJson(const Json& json) {
  if (json["version"].IntOr(0) > kGraphVersion) {
    Fail(ErrorCode::kCorrupt,
         "the lineage snapshot has version {}, and this Weir reads up to {}; upgrade Weir",
         json["version"].text(), kGraphVersion);
  }
  Graph graph{.stamp = json["stamp"].text(), .stale = json["stale"].text()};
  for (const Json& asset : json["assets"].items()) graph.assets[asset["id"].text()] = AssetFromJson(asset);
  for (const Json& link : json["links"].items()) graph.links.push_back(LinkFromJson(link));
  return graph;
}

}  // namespace weir::lineage
