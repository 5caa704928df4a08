#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/reader.h"
#include "record/writer.h"
#include "schema/avro.h"
#include "schema/protobuf.h"

namespace arrow {
class Schema;
}  // namespace arrow

namespace weir::record {

// A parsed schema, with what a writer needs to name it. With none of `avro`, `proto` and `columns`, it is a
// JSON Schema and records are JSON text.
struct BinarySchema {
  WriterSchema view;
  std::optional<schema::AvroSchema> avro;
  std::optional<schema::ProtoSchema> proto;
  std::shared_ptr<arrow::Schema> columns;  // Parquet and Arrow.
  bool inferred = false;                   // Its columns of text take any value, as JSON.
  std::string avro_text;                   // Stands alone, for a container's header.
  std::string prefix;                      // Confluent: the bytes before each payload.
};

// `message` picks a Protobuf message; empty means the first. Throws Error(kInvalid).
std::shared_ptr<BinarySchema> CompileSchema(const schema::Source& source, const std::string& message);

std::unique_ptr<Writer> OpenBinaryWriter(ByteSink& out, const Layout& layout);

}  // namespace weir::record
