#pragma once

#include "record/reader.h"

namespace weir::record {

// What a binary format's schema says of a value, where a record's spelling of it does not show that.
struct DeclaredType {
  enum class Kind { kOther, kBase64, kSinceEpoch, kSinceMidnight };

  Kind kind = Kind::kOther;
  int digits = 0;  // For a time: 3 if it counts milliseconds, and so on.
};

// Of the last record read. `path` has only keys.
DeclaredType DeclaredTypeAt(const Reader& reader, const FieldPath& path);

}  // namespace weir::record
