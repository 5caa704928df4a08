#pragma once

#include <string>

#include "record/input.h"
#include "record/reader.h"

namespace weir::record {

// Where the records are in JSON text.
struct JsonShape {
  enum class Kind {
    kLines,
    kArray,
    kWrapped,
    kObjects,  // One or more objects, each a record, however they are laid out.
  };

  Kind kind = Kind::kObjects;
  std::string wrapper;
  size_t array_start = 0;                // Of kWrapped: where its `[` stands,
  size_t array_end = std::string::npos;  // and its end, if the whole document is in view.
  std::string problem;                   // The wrapper that the options name is not there.
};

// Looks at no more than the limit on a record's size, and consumes nothing.
JsonShape FindJsonShape(Input& input, const ReadOptions& options, bool named_json);

}  // namespace weir::record
