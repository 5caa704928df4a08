#pragma once

#include <set>
#include <string>

#include "lineage/dbt/project.h"

// What lies around the manifest.
namespace weir::lineage::dbt {

// When the files that decide the SQL were last changed.
struct Edits {
  std::string newest_file;
  Time newest;
  Time shared;  // Of the macros and dbt_project.yml.
};

Edits EditsOf(const Options& options);

// Why the manifest cannot be trusted. Empty if it can.
std::string Staleness(const Options& options, const Edits& edits);

// Changes whenever the manifest or its staleness does.
std::string StampOf(const Options& options);

// A manifest has the SQL of only those nodes that dbt's last command ran. This gives that of another, if it
// was compiled since its last edit.
std::string CompiledFile(const Options& options, const Edits& edits, const Json& node);

// The ids of the nodes that dbt's last command built anew, if that had --full-refresh and began after
// `since`.
std::set<std::string> FullyRefreshed(const Options& options, Time since);

}  // namespace weir::lineage::dbt
