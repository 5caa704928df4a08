#pragma once

#include <string_view>

#include "base/field_path.h"
#include "record/record.h"

namespace weir::record {

// Numbers the paths that one reader meets. It grows while reading, and an id never changes meaning.
class FieldTable {
 public:
  size_t size() const;
  const FieldPath& path(FieldId field) const;
  FieldId parent(FieldId field) const;

  // Reads every key of this object as `path{}`. Call it before the first record. An object that is
  // plainly keyed by ids, or has more keys than any record type would, becomes a map by itself.
  void TreatAsMap(const FieldPath& path);
};

}  // namespace weir::record
