#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lineage/merged_graph.h"

namespace weir::lineage {

// Why lineage cannot clear a product.
struct Doubt {
  enum class Kind { kEmpty, kStale, kTruncated, kIncomplete, kUnreachable, kUnbound };
  Kind kind = Kind::kEmpty;
  std::string detail;

  std::string Describe() const;  // "its lineage is stale: DETAIL"
};

std::string_view Name(Doubt::Kind kind);

// A place that a change reaches, or may reach.
struct Hop {
  std::string asset;
  std::string column;           // Empty: all of the asset.
  std::string job;              // That brought the change here.
  int parent = -1;              // In Trace::hops.
  bool steers = false;          // The parent's column filters or joins this asset.
  bool inside_product = false;  // This hop or one before it belongs to a product.
  std::optional<Doubt> doubt;   // Set when the change only may reach it.
  bool copied = false;          // The column is the parent's, as it was.
};

struct Trace {
  std::vector<Hop> hops;      // Nearest first; the first is the field itself, and then its other names.
  std::vector<Doubt> doubts;  // Those that keep any product from being cleared.

  std::vector<const Hop*> PathTo(const Hop& hop) const;
};

// Follows one column of `asset`, or all of it, over every hop. A link last seen before `oldest` is stale.
// `also` are other names that the column has there.
Trace Follow(const MergedGraph& graph, const std::string& asset, const std::string& column, Time oldest,
             const std::vector<std::string>& also = {});

}  // namespace weir::lineage
