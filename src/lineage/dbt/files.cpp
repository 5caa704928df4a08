#include "lineage/dbt/files.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::lineage::dbt {
namespace {

Time ModifiedAt(const std::string& path) { return SystemFiles().Stat(path).value_or(FileInfo()).modified; }

void NoteEdits(const std::string& path, int depth, Edits& edits) {
  constexpr int kDeepest = 20;  // A link may lead back to its own folder.
  const std::optional<FileInfo> info = SystemFiles().Stat(path);
  if (info && info->is_directory && depth < kDeepest) {
    for (const std::string& name : SystemFiles().List(path)) {
      if (!name.starts_with('.')) NoteEdits(JoinPath(path, name), depth + 1, edits);
    }
  }
  const bool is_code =
      path.ends_with(".sql") || path.ends_with(".yml") || path.ends_with(".yaml") || path.ends_with(".py");
  if (info && is_code && info->modified > edits.newest) edits = {path, info->modified, edits.shared};
}

}  // namespace

Edits EditsOf(const Options& options) {
  Edits edits;
  if (options.project.empty()) return edits;
  const std::string path = JoinPath(options.project, "dbt_project.yml");
  const Setting project = Setting::Parse(ReadFile(SystemFiles(), path), path);
  NoteEdits(path, 0, edits);
  for (const std::string kind : {"macro", "model", "snapshot"}) {
    const Setting folders = project[kind + "-paths"];
    for (const std::string& folder : folders ? folders.AsStrings() : std::vector{kind + "s"})
      NoteEdits(JoinPath(options.project, folder), 0, edits);
    if (kind == "macro") edits.shared = edits.newest;
  }
  return edits;
}

std::string Staleness(const Options& options, const Edits& edits) {
  if (edits.newest <= ModifiedAt(options.manifest)) return "";
  return fmt::format("{} has changed since dbt wrote its manifest; run `dbt compile`",
                     Printable(edits.newest_file.substr(JoinPath(options.project, "x").size() - 1)));
}

std::string StampOf(const Options& options) {
  try {
    return fmt::format("{} {}", IdentityOf(options.manifest), Staleness(options, EditsOf(options)));
  } catch (const Error& error) {
    return error.what();
  }
}

std::string CompiledFile(const Options& options, const Edits& edits, const Json& node) {
  const std::string& source = node["original_file_path"].text();
  if (options.project.empty() || source.empty()) return "";
  std::string path =
      fmt::format("{}/compiled/{}/{}", DirectoryName(options.manifest), node["package_name"].text(), source);
  if (BaseName(source) != BaseName(node["path"].text())) path += "/" + node["path"].text();
  const Time compiled = ModifiedAt(path);
  const bool fresh = compiled >= std::max(edits.shared, ModifiedAt(JoinPath(options.project, source)));
  return fresh && IdentityOf(path) != 0 ? ReadFile(SystemFiles(), path) : "";
}

std::set<std::string> FullyRefreshed(const Options& options, Time since) {
  Json run;
  try {
    run = Json::Parse(ReadFile(SystemFiles(), JoinPath(DirectoryName(options.manifest), "run_results.json")));
  } catch (const Error&) {
    return {};
  }
  const Json& arguments = run["args"];
  const bool builds = arguments["which"].text() == "run" || arguments["which"].text() == "build";
  if (!builds || !arguments["full_refresh"].BoolOr(false) || arguments["empty"].BoolOr(false)) return {};
  std::set<std::string> ids;
  for (const Json& result : run["results"].items()) {
    const std::optional<Time> began = ParseTime(result["timing"].At(0)["started_at"].text());
    if (result["status"].text() == "success" && began && *began >= since)
      ids.insert(result["unique_id"].text());
  }
  return ids;
}

}  // namespace weir::lineage::dbt
