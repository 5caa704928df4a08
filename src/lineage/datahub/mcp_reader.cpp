// Asks one hop at a time: over several hops `get_lineage` drops the path, and with it any sign that a table
// on the way has no column lineage.

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "lineage/columns.h"
#include "lineage/datahub/mcp_client.h"
#include "lineage/datahub/reader.h"
#include "lineage/datahub/urn.h"

namespace weir::lineage {
namespace {

// An edge holds a column as its emitter wrote it, which need not be as the schema does.
std::set<std::string> SpellingsOf(const std::vector<std::string>& fields) {
  std::set<std::string> spellings;
  for (const std::string& field : fields) spellings.insert({field, Dotted(field), ToLower(Dotted(field))});
  spellings.erase("");
  return spellings;
}

class McpReader final : public CatalogReader {
 public:
  explicit McpReader(const DataHubOptions& options) : options_(options), client_(options) {
    for (const char* tool : {"get_lineage", "get_entities", "list_schema_fields"}) client_.RequireTool(tool);
  }

  CatalogEntry Read(const std::string& urn) override {
    CatalogEntry entry;
    const Json entity = Describe(urn);
    entry.exists = !entity.is_null();
    if (!entry.exists) return entry;
    entry.asset = AssetOfEntity(entity);
    for (const Json& row : Consumers(urn, "", entry.asset.cut))
      entry.consumers.push_back({row["entity"]["urn"].text()});
    if (entry.consumers.empty() || !IsDatasetUrn(urn)) return entry;
    entry.asset.fields = Fields(urn);
    for (const std::string& column : SpellingsOf(entry.asset.fields)) ReadColumn(urn, column, entry);
    return entry;
  }

 private:
  // Null if DataHub has no such asset.
  Json Describe(const std::string& urn) {
    if (const auto known = described_.find(urn); known != described_.end()) return known->second;
    Json entity = client_.CallTool("get_entities", Json::Object({{"urns", Json::Array({urn})}})).At(0);
    const std::string& error = entity["error"].text();
    if (error.empty()) return entity;
    if (error.ends_with(" not found")) return {};
    Fail(ErrorCode::kUnavailable, "the MCP server's get_entities failed: {}", Shorten(error, 300));
  }

  std::vector<std::string> Fields(const std::string& urn) {
    std::vector<std::string> fields;
    while (true) {
      const Json page = client_.CallTool(
          "list_schema_fields",
          Json::Object({{"urn", urn}, {"limit", options_.page_size}, {"offset", fields.size()}}));
      for (const Json& field : page["fields"].items()) fields.push_back(field["fieldPath"].text());
      if (page["remainingCount"].IntOr(0) <= 0 || std::ssize(fields) >= page["totalFields"].IntOr(0))
        return fields;
      if (page["fields"].items().empty()) {
        Fail(ErrorCode::kUnavailable, "the MCP server stopped short in the fields of {}", ShortName(urn));
      }
    }
  }

  void ReadColumn(const std::string& urn, const std::string& column, CatalogEntry& entry) {
    if (column == "null") {  // The tool takes this word for "no column".
      for (const auto& consumer : entry.consumers) entry.edges.push_back({urn, consumer.urn, {column, ""}});
      return;
    }
    for (const Json& row : Consumers(urn, column, entry.asset.cut)) {
      std::vector<std::string> targets = row["lineageColumns"].AsStrings();
      if (targets.empty()) targets.emplace_back();
      for (const std::string& target : targets) {
        entry.edges.push_back({urn, row["entity"]["urn"].text(), {column, DecodeUrnPart(target)}});
      }
    }
  }

  // The tool fetches rows 0 to max_results, applies `offset` to those, and derives `hasMore` from them
  // alone. So `hasMore` is ignored, and only a count that equals `total` is whole.
  std::vector<Json> Consumers(const std::string& urn, const std::string& column, std::string& cut) {
    Json arguments = Json::Object({{"urn", urn}, {"upstream", false}, {"max_hops", 1}});
    if (!column.empty()) arguments.Set("column", column);
    const auto ask = [&](int64_t most, size_t offset) {
      arguments.Set("max_results", most);
      arguments.Set("offset", offset);
      Json page = client_.CallTool("get_lineage", arguments)["downstreams"];
      if (!page["total"].is_number())
        Fail(ErrorCode::kUnavailable, "the MCP server's get_lineage gave no total");
      return page;
    };
    Json page = ask(options_.page_size, 0);
    const int64_t total = page["total"].AsInt();
    const int64_t wanted = std::min(total, options_.max_assets);
    std::vector<Json> rows = page["searchResults"].items();
    while (std::ssize(rows) < wanted) {
      page = ask(wanted, rows.size());
      if (page["total"].AsInt() != total) cut = "the number changed while Weir read them";
      if (page["searchResults"].items().empty()) break;
      for (const Json& row : page["searchResults"].items()) rows.push_back(row);
    }
    std::set<std::string> distinct;  // Pages that overlap could make up the count and still miss a row.
    for (const Json& row : rows) {
      distinct.insert(row["entity"]["urn"].text() + row["lineageColumns"].Dump());
      described_.try_emplace(row["entity"]["urn"].text(), row["entity"]);
    }
    if (cut.empty() && std::ssize(distinct) < total)
      cut = fmt::format("DataHub counts {} but returned {}", total, distinct.size());
    return rows;
  }

  const DataHubOptions& options_;
  McpClient client_;
  std::map<std::string, Json> described_;  // A row of lineage describes its asset, which saves a call.
};

}  // namespace

std::unique_ptr<CatalogReader> OpenMcpReader(const DataHubOptions& options) {
  return std::make_unique<McpReader>(options);
}

}  // namespace weir::lineage
