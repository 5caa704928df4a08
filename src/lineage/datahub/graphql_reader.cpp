// Reads one hop at a time from DataHub's graph, and column edges from the asset that records them. The
// search across lineage would take fewer calls, but it is cached for a day, leaves out assets that were never
// ingested, and lacks the edges that indexing dropped.

#include <fmt/core.h>

#include "base/error.h"
#include "lineage/datahub/graphql.h"
#include "lineage/datahub/reader.h"
#include "lineage/datahub/urn.h"

namespace weir::lineage {
namespace {

constexpr std::string_view kAssetQuery = R"(
query Asset($urn: String!, $start: Int!, $count: Int!) {
  entityExists(urn: $urn)
  entity(urn: $urn) {
    urn
    ... on EntityWithRelationships {
      lineage(input: {direction: DOWNSTREAM, start: $start, count: $count, separateSiblings: true,
                      includeGhostEntities: true}) {
        total filtered relationships { updatedOn isManual
          entity { urn ... on QueryEntity { properties { statement { value } } } } }
      }
    }
    ... on Dataset {
      name lastIngested status { removed } ownership { ...Owners } siblings { siblings { urn } }
      schemaMetadata(version: 0) { fields { fieldPath } }
      fineGrainedLineages { ...Columns } viewProperties { logic }
    }
    ... on DataJob {
      properties { name } lastIngested status { removed } ownership { ...Owners }
      inputOutput { fineGrainedLineages { ...Columns } }
    }
    ... on DataFlow { properties { name } status { removed } ownership { ...Owners } }
    ... on Chart {
      properties { name } lastIngested status { removed } ownership { ...Owners }
      inputFields { fields { schemaFieldUrn } }
    }
    ... on Dashboard {
      properties { name } lastIngested status { removed } ownership { ...Owners }
      inputFields { fields { schemaFieldUrn } }
    }
    ... on MLModel { name status { removed } ownership { ...Owners } }
  }
}
fragment Columns on FineGrainedLineage { query upstreams { urn path } downstreams { urn path } }
fragment Owners on Ownership {
  owners { owner {
    ... on CorpUser { urn properties { displayName email } editableProperties { email } }
    ... on CorpGroup { urn properties { displayName email } editableProperties { email } }
  } }
})";

std::optional<Time> TimeOfMillis(const Json& millis) {
  return millis.IntOr(0) > 0 ? std::optional(FromMillis(millis.AsInt())) : std::nullopt;
}

// DataHub filters out the ends of an entry that are not columns, so either list may be empty.
void AppendFineGrained(const Json& entries, const std::string& urn, CatalogEntry& to_entry) {
  const std::vector<Json> unnamed(1);
  for (const Json& entry : entries.items()) {
    if (entry["query"].is_string()) to_entry.queries.insert(entry["query"].text());
    const std::vector<Json>& sources = entry["upstreams"].items();
    const std::vector<Json>& targets = entry["downstreams"].items();
    for (const Json& from : sources.empty() ? unnamed : sources) {
      for (const Json& to : targets.empty() ? unnamed : targets) {
        if (from.is_null() && to.is_null()) continue;
        to_entry.edges.push_back({from["urn"].text(),
                                  to.is_null() ? urn : to["urn"].text(),
                                  {DecodeUrnPart(from["path"].text()), DecodeUrnPart(to["path"].text())}});
      }
    }
  }
}

class GraphQlReader final : public CatalogReader {
 public:
  explicit GraphQlReader(const DataHubOptions& options) : options_(options) {}

  CatalogEntry Read(const std::string& urn) override {
    const Json data = Ask(urn, 0);
    const Json& entity = data["entity"];
    CatalogEntry entry{.exists = data["entityExists"].BoolOr(false),
                       .removed = entity["status"]["removed"].BoolOr(false),
                       .asset = AssetOfEntity(entity),
                       .observed = LineageObserved(urn, TimeOfMillis(entity["lastIngested"])),
                       .has_all_edges = true,
                       .view_sql = entity["viewProperties"]["logic"].text()};
    for (const Json& field : entity["schemaMetadata"]["fields"].items()) {
      entry.asset.fields.push_back(field["fieldPath"].text());
    }
    AppendFineGrained(entity["fineGrainedLineages"], urn, entry);
    AppendFineGrained(entity["inputOutput"]["fineGrainedLineages"], urn, entry);
    for (const Json& field : entity["inputFields"]["fields"].items()) {
      if (const auto input = ParseColumnUrn(field["schemaFieldUrn"].text())) {
        entry.edges.push_back({input->asset, urn, {input->column, ""}});
      }
    }
    ReadConsumers(urn, entity["lineage"], entry);
    return entry;
  }

 private:
  // `ingested` is of the newest aspect, whichever that is, and GraphQL has no time for one alone. A server
  // that does not give it leaves `ingested` as the only bound.
  std::optional<Time> LineageObserved(const std::string& urn, std::optional<Time> ingested) const {
    const char* aspect = IsDatasetUrn(urn) ? "upstreamLineage"
                         : IsJobUrn(urn)   ? "dataJobInputOutput"
                                           : "inputFields";
    if (!ingested) return ingested;
    const Json entity = GetAspect(options_, urn, aspect);
    const std::optional<Time> own = TimeOfMillis(entity["systemMetadata"]["lastObserved"]);
    return own ? own : ingested;
  }

  Json Ask(const std::string& urn, int64_t start) const {
    const Json variables = Json::Object({{"urn", urn}, {"start", start}, {"count", options_.page_size}});
    GraphQlReply reply = SendGraphQl(options_, kAssetQuery, variables);
    if (reply.unknown_to_server) {
      Fail(ErrorCode::kUnavailable, "Weir needs a DataHub newer than 0.14.1, and this one answered: {}",
           reply.error);
    }
    return reply.Take();
  }

  void ReadConsumers(const std::string& urn, Json page, CatalogEntry& entry) const {
    const int64_t total = page["total"].IntOr(0);
    int64_t rows = 0;
    int64_t known = 0;
    while (true) {
      const int64_t before = known;
      for (const Json& row : page["relationships"].items()) {
        ++rows;
        const std::string& consumer = row["entity"]["urn"].text();
        if (consumer.empty() || consumer.starts_with("urn:li:restricted:")) continue;
        ++known;
        if (consumer.starts_with("urn:li:query:")) {  // The SQL that made an edge, beside that edge.
          entry.statements[consumer] = row["entity"]["properties"]["statement"]["value"].text();
          continue;
        }
        entry.consumers.push_back({consumer, TimeOfMillis(row["updatedOn"]), row["isManual"].BoolOr(false)});
      }
      if (page["filtered"].IntOr(0) > 0) entry.asset.cut = "DataHub left some out";
      if (page["total"].IntOr(0) != total) entry.asset.cut = "the number changed while Weir read them";
      if (rows >= total || known == before || rows > options_.max_assets) break;
      page = Ask(urn, rows)["entity"]["lineage"];
    }
    if (known < total) {
      entry.asset.cut = fmt::format("DataHub counts {} but returned {}", total, known);
    }
  }

  const DataHubOptions& options_;
};

}  // namespace

std::unique_ptr<CatalogReader> OpenGraphQlReader(const DataHubOptions& options) {
  return std::make_unique<GraphQlReader>(options);
}

}  // namespace weir::lineage
