#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "record/avro_datum.h"
#include "record/bytes_text.h"
#include "record/exact_number.h"
#include "time/time.h"

namespace weir::record {
namespace {

constexpr size_t kMaxDecimalBytes = 512;
constexpr int64_t kMaxDecimalScale = 2000;
constexpr int64_t kFirstDayOfYear1 = -719162;
constexpr int64_t kLastDayOfYear9999 = 2932896;

class AvroDecoder {
 public:
  using Type = schema::AvroType;

  AvroDecoder(BinaryCursor& in, CellBuilder& cells) : in_(in), cells_(cells), start_(in.rest().size()) {}

  void Value(const Type& type, FieldId field) {
    // Nulls and empty records take no bytes, so a few bytes could otherwise stand for any number of them.
    if (cells_.size() > 3 * kAvroFreeItems + 16 * (start_ - in_.rest().size())) {
      throw BadData("it declares far more values than it has bytes");
    }
    switch (type.kind) {
      case Type::Kind::kNull:
        if (field == 0) return cells_.Spoil("the value is null, not a record");
        return cells_.Add(field, Json::Type::kNull);
      case Type::Kind::kBoolean:
        return Boolean(field);
      case Type::Kind::kInt:
        return Int(type, field);
      case Type::Kind::kLong:
        return cells_.AddNumber(field, in_.ZigZag());
      case Type::Kind::kFloat:
        return cells_.AddNumber(field, in_.Fixed<float>());
      case Type::Kind::kDouble:
        return cells_.AddNumber(field, in_.Fixed<double>());
      case Type::Kind::kString:
        return cells_.AddText(field, ReadAvroBytes(in_));
      case Type::Kind::kBytes:
        return Bytes(type, field, ReadAvroBytes(in_));
      case Type::Kind::kFixed:
        return Bytes(type, field, in_.Take(type.size));
      case Type::Kind::kEnum:
        return cells_.Add(field, Json::Type::kString,
                          type.symbols[ReadAvroIndex(in_, type.symbols.size(), "enum")]);
      case Type::Kind::kUnion:
        return Value(*type.branches[ReadAvroIndex(in_, type.branches.size(), "union")], field);
      case Type::Kind::kRecord:
        return Fields(type, field);
      case Type::Kind::kArray:
      case Type::Kind::kMap:
        return Blocks(type, field);
    }
  }

 private:
  void Boolean(FieldId field) {
    const auto byte = in_.Fixed<uint8_t>();
    if (byte > 1) throw BadData(fmt::format("a boolean is {}", byte));
    cells_.AddBool(field, byte == 1);
  }

  void Int(const Type& type, FieldId field) {
    const int64_t number = in_.ZigZag();
    if (number != static_cast<int32_t>(number)) throw BadData("an int has more than 32 bits");
    if (type.logical != Type::Logical::kDate || number < kFirstDayOfYear1 || number > kLastDayOfYear9999) {
      return cells_.AddNumber(field, number);
    }
    cells_.Add(field, Json::Type::kString, FormatDate(Time(std::chrono::days(number))));
  }

  void Bytes(const Type& type, FieldId field, std::string_view bytes) {
    if (type.logical == Type::Logical::kDecimal) return Decimal(field, bytes, type.scale);
    if (type.logical == Type::Logical::kBigDecimal) {
      BinaryCursor parts(bytes);
      const std::string_view unscaled = ReadAvroBytes(parts);
      return Decimal(field, unscaled, parts.ZigZag());
    }
    if (type.logical != Type::Logical::kUuid) return cells_.Add(field, Json::Type::kString, ToBase64(bytes));
    cells_.Add(field, Json::Type::kString, UuidFromBytes(bytes));
  }

  void Decimal(FieldId field, std::string_view bytes, int64_t scale) {
    if (bytes.size() > kMaxDecimalBytes || scale > kMaxDecimalScale || scale < -kMaxDecimalScale) {
      return cells_.Spoil(fmt::format("the decimal{} has more than 1,000 digits", cells_.LastPath()));
    }
    cells_.Add(field, Json::Type::kNumber, DecimalFromBytes(bytes, static_cast<int>(scale)));
  }

  void Fields(const Type& type, FieldId field) {
    const size_t cell = cells_.Open(field, Json::Type::kObject);
    for (const schema::AvroField& member : type.fields)
      Value(*member.type, cells_.Member(field, member.name));
    cells_.Close(cell, type.fields.size());
  }

  void Blocks(const Type& type, FieldId field) {
    const bool map = type.kind == Type::Kind::kMap;
    const size_t cell = cells_.Open(field, map ? Json::Type::kObject : Json::Type::kArray);
    uint32_t size = 0;
    while (uint64_t count = ReadAvroBlockCount(in_, allowance_)) {
      for (; count > 0; --count, ++size) {
        Value(*type.element, map ? cells_.MapValue(field, ReadAvroBytes(in_)) : cells_.Items(field));
      }
    }
    cells_.Close(cell, size);
  }

  BinaryCursor& in_;
  CellBuilder& cells_;
  size_t start_;
  uint64_t allowance_ = kAvroFreeItems;
};

}  // namespace

void DecodeAvro(const schema::AvroType& type, BinaryCursor& in, CellBuilder& cells) {
  if (!IsWrappedAsValue(type)) return AvroDecoder(in, cells).Value(type, 0);
  const size_t cell = cells.Open(0, Json::Type::kObject);
  AvroDecoder(in, cells).Value(type, cells.Member(0, "value"));
  cells.Close(cell, 1);
}

bool IsWrappedAsValue(const schema::AvroType& root) {
  using Kind = schema::AvroType::Kind;
  if (root.kind != Kind::kUnion) return root.kind != Kind::kRecord && root.kind != Kind::kMap;
  return std::any_of(root.branches.begin(), root.branches.end(), [](const schema::AvroType* branch) {
    return branch->kind != Kind::kRecord && branch->kind != Kind::kNull;
  });
}

std::string_view ReadAvroBytes(BinaryCursor& in) {
  const int64_t size = in.ZigZag();
  if (size < 0) throw BadData(fmt::format("a length is {}", size));
  return in.Take(size);
}

void AppendAvroBytes(std::string_view bytes, std::string& out) {
  AppendZigZag(std::ssize(bytes), out);
  out += bytes;
}

size_t ReadAvroIndex(BinaryCursor& in, size_t choices, std::string_view of) {
  const int64_t index = in.ZigZag();
  if (static_cast<uint64_t>(index) >= choices) {
    throw BadData(fmt::format("it picks choice {} of the {} in its {}", index, choices, of));
  }
  return index;
}

uint64_t ReadAvroBlockCount(BinaryCursor& in, uint64_t& allowance) {
  const int64_t declared = in.ZigZag();
  if (declared < 0) in.ZigZag();  // The block's size in bytes.
  const uint64_t count = declared < 0 ? 0 - static_cast<uint64_t>(declared) : declared;
  if (count <= in.rest().size()) return count;
  if (count > allowance) {
    throw BadData(fmt::format("it declares {} items, and {} bytes are left", count, in.rest().size()));
  }
  allowance -= count;
  return count;
}

}  // namespace weir::record
