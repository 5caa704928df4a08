#pragma once

#include "schema/json_schema/shape.h"

namespace weir::schema {

// A limit that the reader sets on a value itself and that the writer is not known to keep.
struct UnmetLimit {
  std::string reader;  // "maximum 10"
  std::string writer;  // Empty if it has none of that sort.
};

// Bounds, sizes, patterns and uniqueness, for values of one kind.
std::vector<UnmetLimit> UnmetLimits(const Shape& writer, unsigned kind, const JsonNode& reader);

}  // namespace weir::schema
