#pragma once

#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::flow {

struct Difference {
  std::vector<FieldPath> altered;  // Values that differ, appear or vanish, down to the leaves.
  std::vector<FieldPath> gone;     // The outermost of the keys that vanish.
};

// The order of keys does not count; the spelling of a number does.
Difference Differ(const Json& before, const Json& after);

// The values at a path, other than null and empty text.
std::vector<const Json*> ValuesAt(const Json& record, const FieldPath& path);

}  // namespace weir::flow
