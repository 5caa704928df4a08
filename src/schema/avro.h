#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "schema/source.h"

namespace weir::schema {

struct AvroType;

struct AvroField {
  std::string name;
  std::vector<std::string> aliases;
  const AvroType* type = nullptr;
  std::optional<Json> default_value;  // As written, and not checked.
  Json attributes;                    // doc, order and custom ones.
};

// A node of a schema's graph. A recursive schema has cycles, and every cycle passes through a record.
struct AvroType {
  enum class Kind {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kArray,
    kMap,
    kUnion,
    kFixed,
  };
  // kNone too for one that is unknown or does not fit its type, which the specification says to ignore.
  enum class Logical {
    kNone,
    kDecimal,
    kBigDecimal,
    kUuid,
    kDate,
    kTimeMillis,
    kTimeMicros,
    kTimestampMillis,
    kTimestampMicros,
    kTimestampNanos,
    kLocalTimestampMillis,
    kLocalTimestampMicros,
    kLocalTimestampNanos,
    kDuration,
  };

  Kind kind = Kind::kNull;
  Logical logical = Logical::kNone;
  int precision = 0;  // decimal
  int scale = 0;      // decimal

  std::string name;                  // record, enum, fixed: with its namespace.
  std::vector<std::string> aliases;  // With their namespaces.
  std::vector<AvroField> fields;     // record
  std::vector<std::string> symbols;  // enum
  std::optional<std::string> default_symbol;
  const AvroType* element = nullptr;      // An array's items, or a map's values.
  std::vector<const AvroType*> branches;  // union
  size_t size = 0;                        // fixed
  Json attributes;                        // doc, logicalType and custom ones.

  bool named() const { return kind == Kind::kRecord || kind == Kind::kEnum || kind == Kind::kFixed; }
  std::string_view short_name() const;
  const AvroField* FindField(std::string_view field_name) const;
};

// Immutable, cheap to copy and safe to share between threads. Its types live as long as any copy.
class AvroSchema {
 public:
  // Throws Error(kInvalid), saying where in the schema the fault is.
  static AvroSchema Parse(std::string_view text, const std::vector<Reference>& references = {});

  const AvroType& root() const { return *root_; }
  // Stands alone: referenced types are defined where they are first used.
  Json ToJson() const;

 private:
  AvroSchema() = default;

  std::shared_ptr<const std::deque<AvroType>> types_;
  const AvroType* root_ = nullptr;
};

std::string_view Name(AvroType::Kind kind);        // "long"
std::string_view Name(AvroType::Logical logical);  // "timestamp-millis"
std::string Describe(const AvroType& type);        // "null or long (timestamp-millis)"

// Schema resolution, one step at a time.
bool NamesMatch(const AvroType& reader, const AvroType& writer);
bool Promotes(AvroType::Kind writer, AvroType::Kind reader);  // int to long, string to bytes, ...
// The fields of the record `writer` that `field` reads, by name and then by alias.
std::vector<const AvroField*> WriterFields(const AvroField& field, const AvroType& writer);

}  // namespace weir::schema
