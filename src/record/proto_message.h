#pragma once

#include <string>

#include "record/avro_datum.h"
#include "record/cell_builder.h"
#include "schema/protobuf.h"

// One message in Protobuf's binary encoding.
namespace weir::record {

enum class WireType : uint8_t { kVarint, kFixed64, kLength, kStartGroup, kEndGroup, kFixed32 };

WireType WireTypeOf(schema::ProtoField::Type type);

// A field without presence that is not on the wire reads as its zero. What the message does not
// describe becomes the field `#NUMBER`, with its wire bytes in Base64. Bad bytes throw BadData.
void DecodeProto(const schema::ProtoMessage& message, std::string_view bytes, CellBuilder& cells);

// Takes values as DecodeProto gives them. Throws Error(kInvalid) naming the field that does not fit.
void EncodeProto(const schema::ProtoMessage& message, const Json& record, ExtraFields extra,
                 std::string& out);

}  // namespace weir::record
