#pragma once

#include <set>

#include "schema/json_schema.h"

namespace weir::schema {

using JsonNodes = std::vector<const JsonNode*>;  // A value must satisfy all of them.

// One way to satisfy some subschemas: a choice among their alternatives, with the simple keywords
// merged. It may allow more than they do, and never less.
struct Shape {
  JsonNodes nodes;
  unsigned kinds = kJsonAny;
  std::optional<NumberBound> minimum;
  std::optional<NumberBound> maximum;
  SizeLimits length;
  SizeLimits item_count;
  SizeLimits property_count;
  std::set<std::string> required;
  bool unique_items = false;

  Validity Validate(const Json& value) const;
  // Every value of this kind that it may allow, if they are few.
  std::optional<std::vector<Json>> Enumerate(unsigned kind) const;
  // The bounds, drawn in to whole numbers for kJsonInteger. Infinite where there is none.
  std::pair<NumberBound, NumberBound> Range(unsigned kind) const;

  JsonNodes Item(size_t index) const;
  size_t PrefixSize() const;
  JsonNodes Property(const std::string& name) const;
  std::set<std::string> DeclaredProperties() const;
};

// Together they allow all that `nodes` do.
std::vector<Shape> ShapesOf(const JsonNodes& nodes);
unsigned KindsOf(const JsonNodes& nodes);
std::vector<unsigned> EachKind(unsigned kinds);

// Values of one kind that `shape` allows, simplest first. They probe the limits that `other` sets.
std::vector<Json> Samples(const Shape& shape, unsigned kind, const JsonNode& other);
// A small value that `shape` allows and that holds `inner` at that place, if one is found.
std::optional<Json> ObjectWith(const Shape& shape, const std::string& name, const Json& inner);
std::optional<Json> ArrayWith(const Shape& shape, size_t index, const Json& inner);

}  // namespace weir::schema
