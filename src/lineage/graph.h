#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "time/time.h"

namespace weir::lineage {

struct Owner {
  std::string id;  // The catalog's own name for a person or team.
  std::string name;
  std::string email;

  const std::string& Contact() const { return !email.empty() ? email : !name.empty() ? name : id; }
  bool operator==(const Owner&) const = default;
};

// A table, topic, job or dashboard.
struct Asset {
  std::string name;                 // For people; may be empty.
  std::vector<std::string> fields;  // As the source spells them. Empty if it has no schema.
  std::vector<Owner> owners;
  std::vector<std::string> aliases;  // Its other ids.
  std::string cut;                   // If the list of its consumers is not whole, why.
};

struct ColumnEdge {
  std::string from;     // Empty: the source does not say where `to` comes from. "*": every column.
  std::string to;       // Empty: `from` steers the whole output, as in a filter or a join.
  bool copies = false;  // `to` is `from` itself, or a cast of it.

  bool operator==(const ColumnEdge&) const = default;
};

// `to` is made from `from`. Without columns, nothing is known of which fields it reads.
struct AssetEdge {
  std::string from;
  std::string to;
  std::string job;  // That makes it, if one is known.
  std::vector<ColumnEdge> columns;
  std::string gap;           // If `columns` may be lacking some, why.
  std::optional<Time> seen;  // When the source last heard of it, if it says.
  bool whole = false;        // It was read from the SQL, so a column that it does not name is not read.
  std::optional<std::vector<std::string>> copies_all_but;  // As `select *` does.
};

// What one source of lineage knows.
struct Graph {
  std::map<std::string, Asset> assets;  // By id.
  std::vector<AssetEdge> links;
  std::string stamp;  // See GraphSource.
  std::string stale;  // If it is known to be out of date, why.
};

Json ToJson(const Graph& graph);
Graph GraphFromJson(const Json& json);  // Throws Error(kCorrupt) for a newer version.

}  // namespace weir::lineage
