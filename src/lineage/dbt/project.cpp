#include "lineage/dbt/project.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/json_members.h"
#include "base/text.h"

namespace weir::lineage::dbt {
namespace {

// dbt allows a name or an address alone, or an object whose `email` is one address or several.
void AppendOwners(const Json& owner, std::vector<Owner>& owners) {
  if (owner.is_string()) {
    const bool is_address = owner.text().find('@', 1) != std::string::npos;
    owners.push_back({.id = owner.text(), .email = is_address ? owner.text() : ""});
  }
  for (const Json& item : owner.items()) AppendOwners(item, owners);
  if (!owner.is_object()) return;
  const std::string& name = owner["name"].text();
  const Json& email = owner["email"];
  if (email.is_string()) owners.push_back({email.text(), name, email.text()});
  for (const Json& item : email.items()) owners.push_back({item.text(), name, item.text()});
  if (email.is_null() && !name.empty()) owners.push_back({name, name, ""});
}

std::vector<Owner> OwnersOf(const Json& node, const Json& manifest) {
  std::vector<Owner> owners;
  AppendOwners(node["owner"], owners);
  AppendOwners(node["meta"]["owner"].is_null() ? node["config"]["meta"]["owner"] : node["meta"]["owner"],
               owners);
  for (const auto& [id, group] : manifest["groups"].members()) {
    if (node["group"].is_string() && group["name"] == node["group"]) AppendOwners(group["owner"], owners);
  }
  return owners;
}

using ById = std::map<std::string, const Json*>;

void AppendMacros(const Json& caller, const ById& macros, std::set<std::string>& seen, std::string& text) {
  for (const std::string& id : caller["depends_on"]["macros"].AsStrings()) {
    const auto macro = macros.find(id);
    if (id.starts_with("macro.dbt.") || macro == macros.end() || !seen.insert(id).second) continue;
    text += "\n" + (*macro->second)["macro_sql"].text();
    AppendMacros(*macro->second, macros, seen, text);
  }
}

// In lower case and without quotes. A name with dots is one word.
std::set<std::string> WordsOf(std::string_view text) {
  std::string plain = ToLower(text);
  std::erase_if(plain, [](char c) { return c == '"' || c == '`'; });
  std::ranges::replace_if(
      plain, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; }, ' ');
  const std::vector<std::string> words = Split(plain, ' ');
  return {words.begin(), words.end()};
}

Entry EntryOf(const std::string& id, const Json& json, const Json& manifest, const ById& macros) {
  const Json& config = json["config"];
  Entry entry{
      .node = {.id = id,
               .selector = json["name"].is_null() ? id.substr(id.rfind('.') + 1) : json["name"].text(),
               .materialized = config["materialized"].is_null() ? "view" : config["materialized"].text(),
               .schema = json["schema"].text(),
               .table = json[json["identifier"].is_null() ? "alias" : "identifier"].text(),
               .relation = json["relation_name"].text(),
               .parents = json["depends_on"]["nodes"].AsStrings()},
      .json = &json,
      .text = json["raw_code"].text(),
      .owners = OwnersOf(json, manifest)};
  Node& node = entry.node;
  if (!json["version"].is_null()) node.selector += ".v" + json["version"].text();
  if (node.Is("snapshot")) node.materialized = "snapshot";
  if (!entry.owners.empty()) node.owner = entry.owners.front().Contact();
  if (!node.is_model()) return entry;
  std::set<std::string> seen;
  AppendMacros(json, macros, seen, entry.text);
  const std::set<std::string> words = WordsOf(entry.text);
  node.catches_up = config["incremental_strategy"].text() != "microbatch" &&
                    (!words.contains("is_incremental") || words.contains("this"));
  node.refreshes = !node.Is("snapshot") && config["full_refresh"].BoolOr(true);
  return entry;
}

// A model or its macro may spell out SCHEMA.TABLE, where dbt knows only of source() and ref(). One that dbt's
// last command did not compile keeps the parents that it had.
void AddSpeltParents(std::map<std::string, Entry>& entries, const Json& remembered) {
  for (const Json& known : remembered.items()) {
    const auto entry = entries.find(known["id"].text());
    if (entry == entries.end() || !(*entry->second.json)["compiled_code"].is_null()) continue;
    for (const std::string& parent : known["parents"].AsStrings()) {
      if (entry->second.node.is_model() && entries.contains(parent))
        entry->second.node.parents.push_back(parent);
    }
  }
  std::multimap<std::string, std::string> ids;
  for (const auto& [id, entry] : entries) {
    if (!entry.node.Is("test")) ids.emplace(ToLower(entry.node.schema + "." + entry.node.table), id);
  }
  ids.erase(".");
  for (auto& [id, entry] : entries) {
    if (!entry.node.is_model()) continue;
    for (std::string word : WordsOf(entry.text + " " + (*entry.json)["compiled_code"].text())) {
      if (std::ranges::count(word, '.') == 2) word.erase(0, word.find('.') + 1);
      for (auto [named, end] = ids.equal_range(word); named != end; ++named) {
        if (named->second != id) entry.node.parents.push_back(named->second);
      }
    }
  }
}

// Two packages may each have a model of one name.
void QualifyTwins(std::map<std::string, Entry>& entries) {
  std::map<std::string, int> uses;
  for (const auto& [id, entry] : entries) uses[entry.node.selector] += entry.node.is_model() ? 1 : 0;
  for (auto& [id, entry] : entries) {
    if (entry.node.is_model() && uses[entry.node.selector] > 1)
      entry.node.selector = Join((*entry.json)["fqn"].AsStrings(), ".");
  }
}

Json ParseManifest(const std::string& path) {
  const std::string text = ReadFile(SystemFiles(), path);
  try {
    return Json::Parse(text);
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{}: {}", path, error.what());
  }
}

}  // namespace

Options ParseOptions(const Setting& dbt, const std::string& cache) {
  dbt.AllowKeys({"manifest", "project", "models"});
  Options options{.manifest = AbsolutePath(dbt.Require("manifest").AsPath()),
                  .all_models = dbt["models"] && dbt["models"].AsChoice({"all", "none"}) == "all",
                  .cache = cache};
  options.project = dbt["project"] ? dbt["project"].AsPath() : DirectoryName(DirectoryName(options.manifest));
  if (IdentityOf(JoinPath(options.project, "dbt_project.yml")) != 0) return options;
  if (dbt["project"]) dbt["project"].Refuse("there is no dbt_project.yml in that folder");
  options.project.clear();
  return options;
}

Json ReadManifest(const std::string& path) {
  if (IdentityOf(path) == 0) Fail(ErrorCode::kNotFound, "there is no {}; `dbt compile` writes it", path);
  Json manifest;
  try {
    manifest = ParseManifest(path);
  } catch (const Error&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));  // dbt writes it in place.
    manifest = ParseManifest(path);
  }
  if (manifest["metadata"]["dbt_schema_version"].text().find("/manifest/") == std::string::npos)
    Fail(ErrorCode::kInvalid,
         "{}: this is not dbt's manifest.json: metadata.dbt_schema_version names no manifest", path);
  return manifest;
}

std::vector<Entry> EntriesOf(const Json& manifest, const Options& options) {
  ById macros;
  for (const auto& [id, macro] : manifest["macros"].members()) macros[id] = &macro;
  std::map<std::string, Entry> entries;
  for (const char* section :
       {"sources", "nodes", "functions", "exposures", "semantic_models", "metrics", "saved_queries"}) {
    for (const auto& [id, json] : manifest[section].members()) {
      const Node kind{.id = id};
      if (!kind.Is("analysis") && !kind.Is("operation") && !kind.Is("sql_operation"))
        entries[id] = EntryOf(id, json, manifest, macros);
    }
  }
  AddSpeltParents(entries, ReadCache(options, "nodes")["nodes"]);
  QualifyTwins(entries);

  std::vector<Entry> ordered;
  const std::function<void(const std::string&)> take = [&](const std::string& id) {
    auto taken = entries.extract(id);
    if (!taken) return;
    std::vector<std::string>& parents = taken.mapped().node.parents;
    std::ranges::sort(parents);
    parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
    for (const std::string& parent : parents) take(parent);
    ordered.push_back(std::move(taken.mapped()));
  };
  while (!entries.empty()) take(std::string(entries.begin()->first));
  return ordered;
}

std::vector<Node> ReadNodes(const Options& options) {
  const Json remembered = ReadCache(options, "nodes");
  std::vector<Node> nodes;
  try {
    if (remembered["manifest"].text() != std::to_string(IdentityOf(options.manifest))) {
      const Json manifest = ReadManifest(options.manifest);
      for (Entry& entry : EntriesOf(manifest, options)) nodes.push_back(std::move(entry.node));
      return nodes;
    }
  } catch (const Error&) {
    if (remembered.is_null()) throw;
  }
  MembersFromJson(remembered["nodes"], nodes);
  return nodes;
}

void RememberNodes(const Options& options, uint64_t manifest_identity, const std::vector<Entry>& entries) {
  Json nodes = Json::Array();
  for (const Entry& entry : entries) nodes.Push(MembersToJson(entry.node));
  WriteCache(options, "nodes",
             Json::Object({{"manifest", std::to_string(manifest_identity)}, {"nodes", nodes}}));
}

uint64_t IdentityOf(const std::string& path) {
  return SystemFiles().Stat(path).value_or(FileInfo()).identity;
}

Json ReadCache(const Options& options, const std::string& name) {
  try {
    if (options.cache.empty()) return nullptr;
    const Json cached = Json::Parse(ReadFile(SystemFiles(), JoinPath(options.cache, name + ".json")));
    return cached["of"].text() == options.manifest && cached["version"] == Json(1) ? cached["content"]
                                                                                   : Json();
  } catch (const Error&) {
    return nullptr;
  }
}

void WriteCache(const Options& options, const std::string& name, const Json& content) {
  if (options.cache.empty()) return;
  MakeDirectories(SystemFiles(), options.cache);
  WriteFile(SystemFiles(), JoinPath(options.cache, name + ".json"),
            Json::Object({{"version", 1}, {"of", options.manifest}, {"content", content}}).Dump());
}

}  // namespace weir::lineage::dbt
