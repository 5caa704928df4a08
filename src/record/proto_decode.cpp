#include <algorithm>
#include <bit>
#include <span>

#include "base/error.h"
#include "base/hash.h"
#include "record/proto_message.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

constexpr uint64_t kMaxFieldNumber = (1 << 29) - 1;

// One tag and its value.
struct WireValue {
  int32_t number = 0;
  WireType wire = WireType::kVarint;
  uint32_t place = 0;  // Of its field in the message; past the last if there is none that it fits.
  uint64_t bits = 0;
  std::string_view content;  // Of a length-delimited value or a group.
  std::string_view whole;
};

using WireValues = std::span<const WireValue>;

uint64_t ReadBits(BinaryCursor& in, WireType wire) {
  if (wire == WireType::kVarint) return in.Varint();
  return wire == WireType::kFixed32 ? in.Fixed<uint32_t>() : in.Fixed<uint64_t>();
}

WireValue ReadWireValue(BinaryCursor& in, int depth) {
  const char* start = in.rest().data();
  const uint64_t tag = in.Varint();
  if (tag >> 3 == 0 || tag >> 3 > kMaxFieldNumber || (tag & 7) > 5) {
    throw BadData(fmt::format("{} is not a field's tag", tag));
  }
  WireValue value{static_cast<int32_t>(tag >> 3), static_cast<WireType>(tag & 7)};
  if (value.wire == WireType::kLength) {
    value.content = in.Take(in.Varint());
  } else if (value.wire == WireType::kStartGroup) {
    if (depth > kMaxDepth) throw BadData(fmt::format("it is nested more than {} deep, the limit", kMaxDepth));
    const char* content = in.rest().data();
    WireValue inner;
    while (inner.wire != WireType::kEndGroup) inner = ReadWireValue(in, depth + 1);
    if (inner.number != value.number) throw BadData("a group ends with another field's number");
    value.content = {content, inner.whole.begin()};
  } else if (value.wire != WireType::kEndGroup) {
    value.bits = ReadBits(in, value.wire);
  }
  value.whole = {start, in.rest().begin()};
  return value;
}

bool IsPackable(const schema::ProtoField& field) {
  const WireType wire = WireTypeOf(field.type);
  return field.repeated && wire != WireType::kLength && wire != WireType::kStartGroup;
}

// The values of a message in the order of its fields, and for each field in the order of the wire. A
// message that is given in several parts is their merger.
std::vector<WireValue> SplitMessage(const schema::ProtoMessage& message, WireValues parts) {
  std::vector<WireValue> values;
  values.reserve(message.fields.size());
  for (const WireValue& part : parts) {
    for (BinaryCursor in(part.content); !in.done();) {
      if (values.size() == kMaxBinaryValues) throw BadData("it has more values than the limit");
      WireValue& value = values.emplace_back(ReadWireValue(in, 0));
      if (value.wire == WireType::kEndGroup) throw BadData("a group ends that never began");
      const schema::ProtoField* field = message.FindField(value.number);
      const bool fits = field != nullptr && (value.wire == WireTypeOf(field->type) ||
                                             (value.wire == WireType::kLength && IsPackable(*field)));
      value.place = fits ? field - message.fields.data() : message.fields.size();
    }
  }
  // Setting one member of a oneof clears the others.
  std::vector<std::pair<const schema::ProtoField*, bool>> set_last;
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    if (value->place == message.fields.size() || message.fields[value->place].oneof.empty()) continue;
    const schema::ProtoField* field = &message.fields[value->place];
    const auto last = std::find_if(set_last.begin(), set_last.end(),
                                   [&](const auto& entry) { return entry.first->oneof == field->oneof; });
    if (last == set_last.end()) {
      set_last.emplace_back(field, false);
    } else if (last->first != field || last->second) {
      last->second = true;
      value->number = 0;
    }
  }
  std::erase_if(values, [](const WireValue& value) { return value.number == 0; });
  auto before = [](const WireValue& a, const WireValue& b) {
    return std::pair(a.place, a.number) < std::pair(b.place, b.number);
  };
  if (!std::is_sorted(values.begin(), values.end(), before))
    std::stable_sort(values.begin(), values.end(), before);
  return values;
}

WireValues TakeWhile(WireValues& values, uint32_t place, int32_t number) {
  size_t count = 0;
  while (count < values.size() && values[count].place == place && values[count].number == number) ++count;
  const WireValues taken = values.first(count);
  values = values.subspan(count);
  return taken;
}

class ProtoDecoder {
 public:
  using Field = schema::ProtoField;

  explicit ProtoDecoder(CellBuilder& cells) : cells_(cells) {}

  void Message(const schema::ProtoMessage& message, WireValues parts, FieldId id) {
    const size_t cell = cells_.Open(id, Json::Type::kObject);
    const std::vector<WireValue> all = SplitMessage(message, parts);
    WireValues rest = all;
    uint32_t size = 0;
    for (uint32_t place = 0; place < message.fields.size(); ++place) {
      const Field& field = message.fields[place];
      const WireValues values = TakeWhile(rest, place, field.number);
      if (values.empty() && field.has_presence && !field.repeated) continue;
      const FieldId member = cells_.Member(id, field.name);
      ++size;
      if (field.is_map()) {
        Map(*field.message, values, member);
      } else if (field.repeated) {
        Repeated(field, values, member);
      } else {
        Single(field, values, member);
      }
    }
    for (; !rest.empty(); ++size) {
      const int32_t number = rest[0].number;
      std::string bytes;
      for (const WireValue& value : TakeWhile(rest, rest[0].place, number)) bytes += value.whole;
      cells_.Add(cells_.Member(id, fmt::format("#{}", number)), Json::Type::kString, ToBase64(bytes));
    }
    cells_.Close(cell, size);
  }

 private:
  void Single(const Field& field, WireValues values, FieldId id) {
    if (field.message != nullptr) return Message(*field.message, values, id);
    Scalar(field, values.empty() ? WireValue() : values.back(), id);
  }

  void Repeated(const Field& field, WireValues values, FieldId id) {
    const size_t cell = cells_.Open(id, Json::Type::kArray);
    uint32_t size = 0;
    for (const WireValue& value : values) {
      if (value.wire != WireType::kLength || !IsPackable(field)) {
        Single(field, {&value, 1}, cells_.Items(id));
        ++size;
        continue;
      }
      for (BinaryCursor in(value.content); !in.done(); ++size) {
        Scalar(field, {.bits = ReadBits(in, WireTypeOf(field.type))}, cells_.Items(id));
      }
    }
    cells_.Close(cell, size);
  }

  void Map(const schema::ProtoMessage& entry, WireValues entries, FieldId id) {
    const size_t cell = cells_.Open(id, Json::Type::kObject);
    for (const WireValue& pair : entries) {
      const std::vector<WireValue> all = SplitMessage(entry, {&pair, 1});
      WireValues rest = all;
      const WireValues keys = TakeWhile(rest, 0, entry.fields[0].number);
      const FieldId value =
          cells_.MapValue(id, MapKey(entry.fields[0], keys.empty() ? WireValue() : keys.back()));
      Single(entry.fields[1], TakeWhile(rest, 1, entry.fields[1].number), value);
    }
    cells_.Close(cell, entries.size());
  }

  static std::string MapKey(const Field& field, const WireValue& key) {
    if (field.type == Field::Type::kString) return std::string(key.content);
    if (field.type == Field::Type::kBool) return key.bits != 0 ? "true" : "false";
    return Integer(field.type, key.bits);
  }

  static std::string Integer(Field::Type type, uint64_t bits) {
    switch (type) {
      case Field::Type::kUint64:
      case Field::Type::kFixed64:
        return std::to_string(bits);
      case Field::Type::kUint32:
      case Field::Type::kFixed32:
        return std::to_string(static_cast<uint32_t>(bits));
      case Field::Type::kInt64:
      case Field::Type::kSfixed64:
        return std::to_string(static_cast<int64_t>(bits));
      case Field::Type::kSint64:
        return std::to_string(BinaryCursor::FromZigZag(bits));
      case Field::Type::kSint32:
        return std::to_string(BinaryCursor::FromZigZag(static_cast<uint32_t>(bits)));
      default:
        return std::to_string(static_cast<int32_t>(bits));
    }
  }

  void Scalar(const Field& field, const WireValue& value, FieldId id) {
    switch (field.type) {
      case Field::Type::kDouble:
        return cells_.AddNumber(id, std::bit_cast<double>(value.bits));
      case Field::Type::kFloat:
        return cells_.AddNumber(id, std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
      case Field::Type::kBool:
        return cells_.AddBool(id, value.bits != 0);
      case Field::Type::kString:
        return cells_.AddText(id, value.content);
      case Field::Type::kBytes:
        return cells_.Add(id, Json::Type::kString, ToBase64(value.content));
      case Field::Type::kEnum:
        for (const auto& [name, number] : field.enumeration->values) {
          if (number == static_cast<int32_t>(value.bits)) return cells_.Add(id, Json::Type::kString, name);
        }
        return cells_.Add(id, Json::Type::kString, Integer(field.type, value.bits));
      default:
        return cells_.Add(id, Json::Type::kNumber, Integer(field.type, value.bits));
    }
  }

  CellBuilder& cells_;
};

}  // namespace

WireType WireTypeOf(schema::ProtoField::Type type) {
  using Type = schema::ProtoField::Type;
  switch (type) {
    case Type::kDouble:
    case Type::kFixed64:
    case Type::kSfixed64:
      return WireType::kFixed64;
    case Type::kFloat:
    case Type::kFixed32:
    case Type::kSfixed32:
      return WireType::kFixed32;
    case Type::kString:
    case Type::kBytes:
    case Type::kMessage:
      return WireType::kLength;
    case Type::kGroup:
      return WireType::kStartGroup;
    default:
      return WireType::kVarint;
  }
}

void DecodeProto(const schema::ProtoMessage& message, std::string_view bytes, CellBuilder& cells) {
  const WireValue whole{.content = bytes};
  ProtoDecoder(cells).Message(message, {&whole, 1}, 0);
}

}  // namespace weir::record
