#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/setting.h"
#include "lineage/graph.h"

namespace weir::lineage::dbt {

// The key `lineage.dbt`.
struct Options {
  std::string manifest;
  std::string project;  // The folder of dbt_project.yml, if it is at hand.
  bool all_models = false;
  std::string cache;  // A folder for what outlasts a manifest. May be empty.
};

Options ParseOptions(const Setting& dbt, const std::string& cache);

// A source, model, snapshot, test, exposure or the like.
struct Node {
  std::string id;        // "model.shop.sales"
  std::string selector;  // What dbt's --select takes.
  std::string materialized;
  std::string schema;
  std::string table;
  std::string relation;  // As SQL names it. For a source that is files, it has their path.
  std::string owner;
  std::vector<std::string> parents;
  bool catches_up = true;  // A run also does the work of the runs that it missed.
  bool refreshes = true;   // --full-refresh builds it anew.

  std::string asset() const { return "dbt:" + id; }
  bool Is(std::string_view kind) const { return id.starts_with(kind) && id[kind.size()] == '.'; }
  bool is_model() const { return Is("model") || Is("snapshot"); }
  // It follows its inputs whether it runs or not.
  bool is_live() const {
    return materialized == "view" || materialized == "ephemeral" || materialized == "dynamic_table";
  }
  // From one run to the next.
  bool keeps_rows() const {
    return !is_live() && materialized != "table" && materialized != "external" &&
           materialized != "materialized_view";
  }

  void Members(auto& member) {
    member("id", id);
    member("selector", selector);
    member("materialized", materialized);
    member("schema", schema);
    member("table", table);
    member("relation", relation);
    member("owner", owner);
    member("parents", parents);
    member("catches_up", catches_up);
    member("refreshes", refreshes);
  }
};

// Throws Error for anything but a manifest.
Json ReadManifest(const std::string& path);

struct Entry {
  Node node;
  const Json* json = nullptr;  // In the manifest.
  std::string text;            // Its template, and those of the macros that it calls, other than dbt's own.
  std::vector<Owner> owners;
};

std::vector<Entry> EntriesOf(const Json& manifest, const Options& options = {});  // Parents first.

// The manifest's nodes, parents first. dbt deletes and rewrites that file, so while it cannot be read these
// are the nodes that were last remembered.
std::vector<Node> ReadNodes(const Options& options);
void RememberNodes(const Options& options, uint64_t manifest_identity, const std::vector<Entry>& entries);

uint64_t IdentityOf(const std::string& path);                     // Zero if there is no such file.
Json ReadCache(const Options& options, const std::string& name);  // Null if there is none.
void WriteCache(const Options& options, const std::string& name, const Json& content);

}  // namespace weir::lineage::dbt
