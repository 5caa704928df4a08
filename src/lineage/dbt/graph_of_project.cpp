#include "lineage/dbt/graph_of_project.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "lineage/dbt/files.h"
#include "net/helper.h"

namespace weir::lineage::dbt {
namespace {

std::map<std::string, const Json*> Indexed(const Json& object) {
  std::map<std::string, const Json*> index;
  for (const auto& [key, value] : object.members()) index[key] = &value;
  return index;
}

void AppendTexts(const Json& value, std::vector<std::string>& texts) {
  if (value.is_string()) texts.push_back(value.text());
  for (const Json& item : value.items()) AppendTexts(item, texts);
  for (const char* key : {"sql", "field"}) {
    if (value.is_object()) AppendTexts(value[key], texts);
  }
}

// Settings whose columns decide which rows a model keeps.
std::vector<std::string> KeysOf(const Json& config) {
  std::vector<std::string> keys;
  for (const char* setting :
       {"unique_key", "incremental_predicates", "updated_at", "check_cols", "pre-hook", "post-hook"})
    AppendTexts(config[setting], keys);
  if (config["incremental_strategy"].text() == "insert_overwrite") AppendTexts(config["partition_by"], keys);
  return keys;
}

// What the SQL of each node says, as the helper answers. The answer is kept, and so is the SQL of snapshots,
// which dbt writes to no file.
class SqlReading {
 public:
  SqlReading(const Options& options, const Edits& edits) : options_(options), edits_(edits) {}

  void Add(const Entry& entry) {
    const Node& node = entry.node;
    const Json& json = *entry.json;
    const Json& config = json["config"];
    const std::string relation =
        node.materialized == "ephemeral" ? "__dbt__cte__" + node.table : node.relation;
    Json& asked = nodes_.Push(Json::Object({{"id", node.id}, {"relation", relation}}));
    event_times_[node.id] = config["event_time"].text();
    if (!node.is_model() && !node.Is("test")) return;
    if (json["language"].text() == "python") {
      problems_[node.id] = "it is a Python model; say what it reads under lineage.links";
      return;
    }
    const std::string sql = SqlOf(entry);
    if (sql.empty()) {
      problems_[node.id] = "which columns is not known until `dbt compile` has run";
      return;
    }
    std::vector<std::string> keys = KeysOf(config);
    for (const std::string& parent : node.parents) {
      if (config["incremental_strategy"].text() == "microbatch") keys.push_back(event_times_[parent]);
    }
    asked.Set("sql", sql);
    asked.Set("template", entry.text.find("is_incremental") == std::string::npos ? "" : entry.text);
    asked.Set("keys", keys);
    asked.Set("steers_by_all", config["check_cols"].text() == "all");
    asked.Set("has_more", node.keeps_rows());
    has_sql_ = true;
  }

  void Ask(const Json& adapter, const std::atomic<bool>* stop) {
    if (!has_sql_) return;
    const Json request = Json::Object({{"adapter", adapter.text()}, {"nodes", std::move(nodes_)}});
    const std::string digest = Sha256Hex(request.Dump());
    try {
      answer_ = cached_["answer"];
      if (cached_["request"].text() != digest) {
        StringSink output;
        net::RunHelper("dbt", request, "its SQL was not read", output, stop);
        answer_ = Json::Parse(output.text);
        WriteCache(options_, "columns",
                   Json::Object({{"request", digest}, {"answer", answer_}, {"sql", kept_}}));
      }
      answers_ = Indexed(answer_);
    } catch (const Error& error) {
      if (stop != nullptr && *stop) throw;
      failure_ = error.what();
    }
  }

  bool failed() const { return !failure_.empty(); }

  void AddLinks(const Entry& entry, std::optional<Time> seen, Graph& graph) const {
    const Node& node = entry.node;
    const auto answer = answers_.find(node.id);
    const Json links = answer == answers_.end() ? Json() : (*answer->second)["links"];
    for (const auto& [parent, link] : links.members())
      graph.links.push_back(LinkOf(parent, node, link, seen));
    std::string gap = node.is_model() || node.Is("test") ? failure_ : "";
    if (problems_.contains(node.id)) gap = problems_.at(node.id);
    if (answer != answers_.end()) gap = (*answer->second)["problem"].text();
    if (links.is_object()) gap = "its compiled SQL does not show how, so a macro or a function does";
    const std::vector<std::string> declared = (*entry.json)["depends_on"]["nodes"].AsStrings();
    for (const std::string& parent : node.parents) {
      if (links.Find(parent) != nullptr) continue;
      const bool only_mentioned = links.is_object() && std::ranges::count(declared, parent) == 0;
      graph.links.push_back({.from = "dbt:" + parent,
                             .to = node.asset(),
                             .gap = only_mentioned ? "" : gap,
                             .seen = seen,
                             .whole = only_mentioned});
    }
  }

 private:
  std::string SqlOf(const Entry& entry) {
    std::string sql = (*entry.json)["compiled_code"].text();
    if (!entry.node.Is("snapshot")) return sql.empty() ? CompiledFile(options_, edits_, *entry.json) : sql;
    const std::string key = Sha256Hex(entry.node.id + entry.text);
    return kept_.Set(key, sql.empty() ? cached_["sql"][key].text() : sql).text();
  }

  static AssetEdge LinkOf(const std::string& parent, const Node& node, const Json& said,
                          std::optional<Time> seen) {
    AssetEdge link{.from = "dbt:" + parent, .to = node.asset(), .seen = seen, .whole = true};
    const bool counts_rows = node.Is("test");
    for (const Json& edge : said["columns"].items()) {
      if (!counts_rows || edge.At(1).text().empty())
        link.columns.push_back({edge.At(0).text(), edge.At(1).text(), edge.At(2).AsBool()});
    }
    if (!counts_rows && !said["rest"].is_null()) link.copies_all_but = said["rest"].AsStrings();
    return link;
  }

  const Options& options_;
  const Edits& edits_;
  const Json cached_ = ReadCache(options_, "columns");
  Json nodes_ = Json::Array();
  Json kept_ = Json::Object();
  bool has_sql_ = false;
  std::map<std::string, std::string> event_times_;
  std::map<std::string, std::string> problems_;
  std::string failure_;
  Json answer_;
  std::map<std::string, const Json*> answers_;
};

}  // namespace

Graph GraphOfProject(const Options& options, const std::atomic<bool>* stop) {
  Graph graph{.stamp = StampOf(options)};
  const uint64_t identity = IdentityOf(options.manifest);
  const Edits edits = EditsOf(options);
  graph.stale = Staleness(options, edits);
  const Json manifest = ReadManifest(options.manifest);
  const std::vector<Entry> entries = EntriesOf(manifest, options);
  RememberNodes(options, identity, entries);

  SqlReading reading(options, edits);
  for (const Entry& entry : entries) reading.Add(entry);
  reading.Ask(manifest["metadata"]["adapter_type"], stop);
  if (reading.failed()) graph.stamp.clear();  // So that it is tried again.
  // Beside the project's files, a manifest does not age.
  const std::optional<Time> seen =
      options.project.empty() ? ParseTime(manifest["metadata"]["generated_at"].text()) : std::nullopt;
  for (const Entry& entry : entries) {
    graph.assets[entry.node.asset()] = {.name = entry.node.is_model() ? entry.node.selector : entry.node.id,
                                        .owners = entry.owners};
    reading.AddLinks(entry, seen, graph);
  }
  return graph;
}

}  // namespace weir::lineage::dbt
