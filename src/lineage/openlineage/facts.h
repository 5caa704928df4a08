#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "lineage/graph.h"
#include "lineage/options.h"
#include "time/time.h"

namespace weir::lineage {

// One thing that an OpenLineage event says. Events arrive twice and out of order, and each tells only part,
// so Weir keeps the newest fact for each subject, kind and dataset, and not the events.
struct Fact {
  std::string subject;  // `job:NAMESPACE/NAME`, or a dataset's `NAMESPACE/NAME`.
  std::string kind;
  std::string dataset;  // That the subject reads or writes, for the kinds that concern one.
  Time at;
  std::string run;
  Json body;  // Null after the facet was deleted.
};

namespace fact {
inline constexpr const char* kReads = "reads";
inline constexpr const char* kWrites = "writes";
inline constexpr const char* kColumns = "columns";  // {edges: [[dataset, field, output column]], explained}
inline constexpr const char* kCompleted = "completed";
inline constexpr const char* kParseError = "parse_error";
inline constexpr const char* kExists = "exists";
inline constexpr const char* kSchema = "schema";
inline constexpr const char* kOwners = "owners";
inline constexpr const char* kAliases = "aliases";
}  // namespace fact

// Throws Error(kInvalid) for what is not a run, job or dataset event, or is dated well after `now`.
std::vector<Fact> FactsOf(const Json& event, Time now);

// A file holds one event, an array of them, or one a line; a folder holds such files.
std::vector<Fact> FactsOfFiles(const std::vector<std::string>& paths, Time now);

Graph GraphOfFacts(const std::vector<Fact>& facts, const Options& options);

}  // namespace weir::lineage
