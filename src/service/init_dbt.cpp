#include "service/init_dbt.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "lineage/dbt/project.h"

namespace weir::service {
namespace {

constexpr std::string_view kDbtTemplate =
    R"(# Written by `weir init --dbt`. Relative paths start at this file's folder.
state: .weir
# In observe mode nothing is held, and alerts say what would have been. Change it to enforce once you trust them.
mode: observe

# One feed for each source. Push its files with `weir ingest`, or give it a `source`.
feeds:
{0}
# Every model is a product, with the columns that its SQL uses. Run dbt so:
#   held=$(weir dbt exclude) && dbt build --exclude "$held"
lineage:
  dbt: {{manifest: {1}, {2}models: all}}
  feeds:
{3}
# Where Weir loads a source's table, it leaves a changed column empty and corrects the rows once you approve.
{4}
# Where findings are pushed. ${{NAME}} reads the environment.
# alerts:
#   - webhook: ${{ALERT_URL}}
)";

Setting ReadYaml(FileSystem& files, const std::string& path) {
  return Setting::Parse(ReadFile(files, path), path);
}

// Empty if it is not there, or if only Jinja could say.
std::string PlainText(const Setting& value) {
  return value.is_scalar() && value.written().find("{{") == std::string::npos ? value.written() : "";
}

// The output of the project's profile that the manifest was most likely made with.
Setting OutputOf(FileSystem& files, const std::string& project, const std::string& profile,
                 const std::string& adapter) {
  const char* const chosen = std::getenv("DBT_PROFILES_DIR");
  const char* const home = std::getenv("HOME");
  for (const std::string& folder :
       {std::string(chosen != nullptr ? chosen : project), JoinPath(home != nullptr ? home : "", ".dbt")}) {
    if (!files.Stat(JoinPath(folder, "profiles.yml"))) continue;
    const Setting settings = ReadYaml(files, JoinPath(folder, "profiles.yml"))[profile];
    std::vector<Setting> outputs = settings["outputs"].Entries();
    outputs.insert(outputs.begin(), settings["outputs"][PlainText(settings["target"])]);
    const auto fits =
        std::ranges::find(outputs, adapter, [](const Setting& output) { return PlainText(output["type"]); });
    return fits == outputs.end() ? Setting() : *fits;
  }
  return {};
}

class DbtDraft {
 public:
  DbtDraft(FileSystem& files, const InitRequest& request, const std::string& project)
      : folder_(DirectoryName(AbsolutePath(request.config_path))), project_(AbsolutePath(project)) {
    const std::string path = JoinPath(project, "dbt_project.yml");
    if (!files.Stat(path))
      Fail(ErrorCode::kNotFound, "there is no {}; --dbt takes the folder of a dbt project", path);
    const Setting settings = ReadYaml(files, path);
    const std::string target = PlainText(settings["target-path"]);
    manifest_path_ = JoinPath(project_, (target.empty() ? "target" : target) + "/manifest.json");
    manifest_ = lineage::dbt::ReadManifest(manifest_path_);
    output_ = OutputOf(files, project, PlainText(settings["profile"]), adapter());
  }

  const std::string& adapter() const { return manifest_["metadata"]["adapter_type"].text(); }
  const Json& manifest() const { return manifest_; }
  std::string ManifestPath() const { return Near(manifest_path_); }
  std::string ProjectKey() const {
    return DirectoryName(DirectoryName(manifest_path_)) == project_
               ? ""
               : fmt::format("project: {}, ", Near(project_));
  }

  // A sink's key and value. What is left out of PostgreSQL's, such as the password, comes from PGHOST and the
  // like.
  std::string Address(const std::string& database) const {
    if (adapter() == "duckdb") {
      const std::string path = PlainText(output_["path"]);
      return "duckdb: " + Near(JoinPath(project_, path.empty() ? database + ".duckdb" : path));
    }
    std::string pairs = "dbname=" + database;
    for (const char* key : {"host", "port", "user"}) {
      if (!PlainText(output_[key]).empty()) pairs += fmt::format(" {}={}", key, PlainText(output_[key]));
    }
    return adapter() == "postgres" ? "postgres: " + ConfigQuote(pairs) : "adbc: " + ConfigQuote(adapter());
  }

 private:
  std::string Near(const std::string& path) const {
    return ConfigQuote(std::filesystem::proximate(path, folder_).string());
  }

  std::string folder_;
  std::string project_;
  std::string manifest_path_;
  Json manifest_;
  Setting output_;
};

}  // namespace

Json InitFromDbt(FileSystem& files, const InitRequest& request, const std::string& project, bool load) {
  CheckInitRequest(files, request);
  const DbtDraft draft(files, request, project);
  if (load && draft.adapter() != "duckdb" && draft.adapter() != "postgres")
    Fail(ErrorCode::kInvalid, "--load is for DuckDB and PostgreSQL, and this project runs on {}",
         Printable(draft.adapter()));
  std::vector<lineage::dbt::Entry> sources = lineage::dbt::EntriesOf(draft.manifest());
  int64_t models = 0;
  std::set<std::string> read;
  for (const lineage::dbt::Entry& entry : sources) {
    if (!entry.node.is_model()) continue;
    ++models;
    read.insert(entry.node.parents.begin(), entry.node.parents.end());
  }
  std::erase_if(sources,
                [&](const auto& entry) { return !entry.node.Is("source") || !read.contains(entry.node.id); });
  if (sources.empty())
    Fail(ErrorCode::kInvalid,
         "no model in {} reads a source. Declare the raw tables as dbt sources, and run `dbt compile`",
         project);
  std::ranges::sort(sources, {}, [](const auto& entry) { return entry.node.id; });

  Json feeds = Json::Array();
  std::string feed_text;
  std::string bindings;
  const char* const off = load ? "" : "# ";
  std::string loaders = fmt::format("{}products:\n", off);
  for (const auto& [node, json, text, owners] : sources) {
    const auto named_alike = [name = (*json)["name"]](const auto& other) {
      return (*other.json)["name"] == name;
    };
    const std::string name = FeedNameFor(
        (std::ranges::count_if(sources, named_alike) > 1 ? (*json)["source_name"].text() + "_" : "") +
        (*json)["name"].text());
    const std::string table = fmt::format("{}.{}", node.schema, node.table);
    feed_text += fmt::format("  {}: {{{}}}\n", ConfigQuote(name),
                             node.owner.empty() ? "" : "owner: " + ConfigQuote(node.owner));
    bindings += fmt::format("    {}: {}\n", ConfigQuote(name), ConfigQuote(node.asset()));
    loaders +=
        fmt::format("{0}  load_{1}:\n{0}    inputs: {{{2}: \"*\"}}\n{0}    sink: {{{3}, table: {4}}}\n", off,
                    name, ConfigQuote(name), draft.Address((*json)["database"].text()), ConfigQuote(table));
    feeds.Push(Json::Object({{"name", name}, {"table", table}}));
  }
  MakeDirectories(files, DirectoryName(request.config_path));
  WriteFile(
      files, request.config_path,
      fmt::format(kDbtTemplate, feed_text, draft.ManifestPath(), draft.ProjectKey(), bindings, loaders));
  return Json::Object(
      {{"config", request.config_path}, {"models", models}, {"feeds", feeds}, {"loads", load}});
}

}  // namespace weir::service
