#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/binary_schema.h"
#include "record/input.h"

// Parquet and Arrow IPC, for code that does without Arrow's headers. Only the arrow_* files include those.
namespace weir::record {

// What the first eight bytes say.
std::optional<Format> ColumnarFormatOf(std::string_view start);

// Record::raw is the row as a JSON object.
std::unique_ptr<Reader> OpenColumnar(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options);
std::unique_ptr<Writer> OpenColumnarWriter(ByteSink& out, const Layout& layout);

// The batch's own schema, or else one that holds all of its records without loss. May read to the end.
std::shared_ptr<const BinarySchema> ColumnsFor(Reader& reader);

// A column whose type has a width, a scale or a unit, which its values need not show.
struct SizedColumn {
  FieldPath path;
  std::string family;  // "integer", "float", "decimal", "timestamp", "time" or "duration".
  std::string type;    // "timestamp[ms, tz=UTC]"
};
std::vector<SizedColumn> SizedColumns(const BinarySchema& schema);

bool HoldsBytes(const BinarySchema& schema, const FieldPath& path);  // `path` has only keys.

std::string SaveColumns(const BinarySchema& schema);
std::shared_ptr<const BinarySchema> LoadColumns(std::string saved);

}  // namespace weir::record
