#include "record/declared_type.h"

#include "record/columnar.h"

namespace weir::record {
namespace {

using Declared = DeclaredType::Kind;

// A union counts as its one branch that is not null.
const schema::AvroType* WithoutNull(const schema::AvroType* type) {
  if (type == nullptr || type->branches.empty()) return type;
  const schema::AvroType* found = nullptr;
  for (const schema::AvroType* branch : type->branches) {
    if (branch->kind == schema::AvroType::Kind::kNull) continue;
    if (found != nullptr) return nullptr;
    found = branch;
  }
  return found;
}

DeclaredType DeclaredInAvro(const schema::AvroType* type, const FieldPath& path) {
  for (const FieldPath::Step& step : path.steps()) {
    const schema::AvroField* field = type == nullptr ? nullptr : type->FindField(step.key);
    type = field == nullptr ? nullptr : WithoutNull(field->type);
  }
  if (type == nullptr) return {};
  switch (type->logical) {
    using enum schema::AvroType::Logical;
    case kTimeMillis:
      return {Declared::kSinceMidnight, 3};
    case kTimeMicros:
      return {Declared::kSinceMidnight, 6};
    case kTimestampMillis:
    case kLocalTimestampMillis:
      return {Declared::kSinceEpoch, 3};
    case kTimestampMicros:
    case kLocalTimestampMicros:
      return {Declared::kSinceEpoch, 6};
    case kTimestampNanos:
    case kLocalTimestampNanos:
      return {Declared::kSinceEpoch, 9};
    default:
      const bool bytes =
          type->kind == schema::AvroType::Kind::kBytes || type->kind == schema::AvroType::Kind::kFixed;
      return {bytes && (type->logical == kNone || type->logical == kDuration) ? Declared::kBase64
                                                                              : Declared::kOther};
  }
}

DeclaredType DeclaredInProtobuf(const schema::ProtoMessage* message, const FieldPath& path) {
  const schema::ProtoField* field = nullptr;
  for (const FieldPath::Step& step : path.steps()) {
    field = message == nullptr ? nullptr : message->FindField(step.key);
    message = field == nullptr ? nullptr : field->message;
  }
  return {field != nullptr && field->type == schema::ProtoField::Type::kBytes ? Declared::kBase64
                                                                              : Declared::kOther};
}

}  // namespace

DeclaredType DeclaredTypeAt(const Reader& reader, const FieldPath& path) {
  const Layout& layout = reader.layout();
  if (layout.columnar() && layout.schema)
    return {HoldsBytes(*layout.schema, path) ? Declared::kBase64 : Declared::kOther};
  const WriterSchema* schema = reader.schema();
  if (schema == nullptr) return {};
  return schema->avro != nullptr ? DeclaredInAvro(WithoutNull(schema->avro), path)
                                 : DeclaredInProtobuf(schema->proto, path);
}

}  // namespace weir::record
