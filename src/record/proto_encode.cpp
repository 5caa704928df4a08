#include <bit>

#include "base/hash.h"
#include "base/text.h"
#include "record/exact_number.h"
#include "record/misfit.h"
#include "record/proto_message.h"

namespace weir::record {
namespace {

std::optional<uint64_t> IntegerBits(schema::ProtoField::Type type, const Json& value) {
  using Type = schema::ProtoField::Type;
  if (type == Type::kUint64 || type == Type::kFixed64) return ExactUnsigned(value);
  const std::optional<int64_t> number = ExactInt(value);
  if (!number) return std::nullopt;
  const bool wide = type == Type::kInt64 || type == Type::kSint64 || type == Type::kSfixed64;
  const bool is_unsigned = type == Type::kUint32 || type == Type::kFixed32;
  if (!wide &&
      (is_unsigned ? *number != static_cast<uint32_t>(*number) : *number != static_cast<int32_t>(*number))) {
    return std::nullopt;
  }
  const auto bits = static_cast<uint64_t>(*number);
  return type == Type::kSint32 || type == Type::kSint64 ? (bits << 1) ^ static_cast<uint64_t>(*number >> 63)
                                                        : bits;
}

std::optional<uint64_t> ScalarBits(const schema::ProtoField& field, const Json& value) {
  using Type = schema::ProtoField::Type;
  if (field.type == Type::kDouble) {
    const std::optional<double> number = NearestDouble(value);
    return number ? std::optional(std::bit_cast<uint64_t>(*number)) : std::nullopt;
  }
  if (field.type == Type::kFloat) {
    const std::optional<float> number = NearestFloat(value);
    return number ? std::optional<uint64_t>(std::bit_cast<uint32_t>(*number)) : std::nullopt;
  }
  if (field.type == Type::kBool)
    return value.is_bool() ? std::optional<uint64_t>(value.AsBool()) : std::nullopt;
  if (field.type != Type::kEnum) return IntegerBits(field.type, value);
  for (const auto& [name, number] : field.enumeration->values) {
    if (name == value.text()) return static_cast<int64_t>(number);
  }
  return IntegerBits(field.type, ParseInt(value.text()));
}

void AppendTag(int32_t number, WireType wire, std::string& out) {
  AppendVarint(static_cast<uint64_t>(number) << 3 | static_cast<uint64_t>(wire), out);
}

void AppendBits(uint64_t bits, WireType wire, std::string& out) {
  if (wire == WireType::kVarint) return AppendVarint(bits, out);
  if (wire == WireType::kFixed32) return AppendFixed(static_cast<uint32_t>(bits), out);
  AppendFixed(bits, out);
}

void AppendDelimited(int32_t number, std::string_view bytes, std::string& out) {
  AppendTag(number, WireType::kLength, out);
  AppendVarint(bytes.size(), out);
  out += bytes;
}

class ProtoEncoder {
 public:
  using Field = schema::ProtoField;

  explicit ProtoEncoder(ExtraFields extra) : extra_(extra) {}

  bool Message(const schema::ProtoMessage& message, const Json& record, std::string& out) {
    if (!record.is_object()) return misfit.Wanted(message.name, record);
    std::vector<const Field*> in_oneofs;
    for (const Field& field : message.fields) {
      const Json& value = record[field.name];
      if (value.is_null() && field.required)
        return misfit.Say("is required, and missing") || misfit.Below(field.name);
      if (value.is_null()) continue;
      for (const Field* other : in_oneofs) {
        if (other->oneof != field.oneof) continue;
        return misfit.Say(fmt::format("shares a oneof with `{}`, and both are set", other->name)) ||
               misfit.Below(field.name);
      }
      if (!field.oneof.empty()) in_oneofs.push_back(&field);
      if (!Member(field, value, out)) return misfit.Below(field.name);
    }
    for (const auto& [key, value] : record.members()) {
      if (!value.is_null() && message.FindField(key) == nullptr && !Unknown(message, key, value, out)) {
        return misfit.Below(key);
      }
    }
    return true;
  }

  Misfit misfit;

 private:
  // Undescribed bytes go back on the wire, unless this schema would read them as one of its fields.
  bool Unknown(const schema::ProtoMessage& message, std::string_view key, const Json& value,
               std::string& out) {
    const std::optional<int64_t> number = key.starts_with('#') ? ParseInt(key.substr(1)) : std::nullopt;
    if (!number) return extra_ == ExtraFields::kDrop || misfit.Say("is not in the schema");
    if (extra_ == ExtraFields::kRefuse || message.FindField(static_cast<int32_t>(*number)) == nullptr) {
      out += FromBase64(value.text());
    }
    return true;
  }

  bool Member(const Field& field, const Json& value, std::string& out) {
    if (!field.repeated) return Single(field, value, /*keep_zero=*/field.has_presence, out);
    if (field.is_map() ? !value.is_object() : !value.is_array())
      return misfit.Wanted(schema::Describe(field), value);
    for (const auto& [key, item] : value.members()) {
      std::string entry;
      const std::vector<Field>& parts = field.message->fields;
      if (!Single(parts[0], TypedKey(parts[0], key), true, entry) || !Single(parts[1], item, true, entry)) {
        return misfit.Below("{}");
      }
      AppendDelimited(field.number, entry, out);
    }
    std::string packed;
    for (const Json& item : value.items()) {
      const std::optional<uint64_t> bits = field.packed ? ScalarBits(field, item) : std::nullopt;
      if (bits) {
        AppendBits(*bits, WireTypeOf(field.type), packed);
      } else if (!Single(field, item, true, out)) {
        return misfit.Below("[]");
      }
    }
    if (!packed.empty()) AppendDelimited(field.number, packed, out);
    return true;
  }

  static Json TypedKey(const Field& field, const std::string& key) {
    if (field.type == Field::Type::kBool && (key == "true" || key == "false")) return key == "true";
    return field.type != Field::Type::kString && IsJsonNumber(key) ? Json::Number(key) : Json(key);
  }

  bool Single(const Field& field, const Json& value, bool keep_zero, std::string& out) {
    const WireType wire = WireTypeOf(field.type);
    if (wire == WireType::kStartGroup) {
      AppendTag(field.number, wire, out);
      const bool fits = Message(*field.message, value, out);
      AppendTag(field.number, WireType::kEndGroup, out);
      return fits;
    }
    if (wire != WireType::kLength) {
      const std::optional<uint64_t> bits = ScalarBits(field, value);
      if (!bits) return misfit.Wanted(schema::Describe(field), value);
      if (*bits == 0 && !keep_zero) return true;
      AppendTag(field.number, wire, out);
      AppendBits(*bits, wire, out);
      return true;
    }
    std::string bytes;
    if (field.message != nullptr) {
      if (!Message(*field.message, value, bytes)) return false;
    } else if (!value.is_string()) {
      return misfit.Wanted(schema::Describe(field), value);
    } else {
      bytes = field.type == Field::Type::kBytes ? FromBase64(value.text()) : value.text();
    }
    if (keep_zero || !bytes.empty()) AppendDelimited(field.number, bytes, out);
    return true;
  }

  ExtraFields extra_;
};

}  // namespace

void EncodeProto(const schema::ProtoMessage& message, const Json& record, ExtraFields extra,
                 std::string& out) {
  ProtoEncoder encoder(extra);
  if (!encoder.Message(message, record, out)) encoder.misfit.Throw();
}

}  // namespace weir::record
