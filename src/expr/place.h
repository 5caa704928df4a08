#pragma once

#include <span>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::expr {

using Steps = std::span<const FieldPath::Step>;

// A path up to and including its last `[]` or `{}`: `items[]` for `items[].price`, the root for `a.b`.
FieldPath ScopeOf(const FieldPath& path);
// The keys after that.
Steps KeysInScope(const FieldPath& path);
// Whether `path` is `prefix` or goes on from it, step for step.
bool StartsWith(const FieldPath& path, const FieldPath& prefix);

// One element of a scope: the record, then the element chosen at each `[]` or `{}` on the way.
using Place = std::vector<const Json*>;

// Every element of `scope` that lies within `start`, which is a place of a shorter scope or of the same.
std::vector<Place> PlacesOf(const FieldPath& scope, const Place& start);

// The values at a path, other than null and empty text.
std::vector<const Json*> ValuesAt(const Json& record, const FieldPath& path);

// Null when a key is absent.
const Json* Follow(const Json& start, Steps keys);

}  // namespace weir::expr
