#pragma once

#include <string>

#include "record/binary_cursor.h"
#include "record/cell_builder.h"
#include "schema/avro.h"

// One value in Avro's binary encoding. Bad bytes throw BadData.
namespace weir::record {

// A value that is not a record or a map is read as a record with the one field `value`.
void DecodeAvro(const schema::AvroType& type, BinaryCursor& in, CellBuilder& cells);

// What to do with a record's field that the schema lacks.
enum class ExtraFields { kRefuse, kDrop };

// Takes values as DecodeAvro gives them. Throws Error(kInvalid) naming the field that does not fit.
void EncodeAvro(const schema::AvroType& type, const Json& record, ExtraFields extra, std::string& out);
// Encodes a field's default, which a schema spells in its own way. False if it has none that fits.
bool EncodeAvroDefault(const schema::AvroField& field, std::string& out);

// Schema resolution: rewrites a value of `writer` as the value of `reader` that Avro's rules give.
void ResolveAvro(const schema::AvroType& writer, const schema::AvroType& reader, BinaryCursor& in,
                 std::string& out);

// Starts `cells` again with `datum` as `reader` gets it, or spoils them if it cannot.
void DecodeAvroAs(const schema::AvroType& writer, const schema::AvroType& reader, std::string_view datum,
                  CellBuilder& cells);

// The parts of the encoding that decoding and resolving share.
std::string_view ReadAvroBytes(BinaryCursor& in);
void AppendAvroBytes(std::string_view bytes, std::string& out);
size_t ReadAvroIndex(BinaryCursor& in, size_t choices, std::string_view of);
// The number of items in the next block of an array or map. `allowance` starts at kAvroFreeItems for a
// record, and bounds the items that take no bytes at all.
uint64_t ReadAvroBlockCount(BinaryCursor& in, uint64_t& allowance);
inline constexpr uint64_t kAvroFreeItems = 10000;

bool IsWrappedAsValue(const schema::AvroType& root);

}  // namespace weir::record
