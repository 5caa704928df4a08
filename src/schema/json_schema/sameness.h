#pragma once

#include <set>

#include "schema/json_schema.h"

namespace weir::schema {

// Whether two subschemas make the same demands in the same way, whatever their annotations. Keywords
// that Weir does not follow are never the same.
class Sameness {
 public:
  bool operator()(const JsonNode& a, const JsonNode& b);

 private:
  using Pair = std::pair<const JsonNode*, const JsonNode*>;
  std::set<Pair> same_;
  std::set<Pair> different_;
};

}  // namespace weir::schema
