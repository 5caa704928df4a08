#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "record/avro_datum.h"
#include "record/bytes_text.h"
#include "record/exact_number.h"
#include "record/misfit.h"
#include "record/read_limits.h"
#include "time/time.h"

namespace weir::record {
namespace {

// Unions of records within unions of records can make the search for a branch exponential.
constexpr size_t kMaxFailedBranches = 4 * kMaxBinaryValues;

// A schema writes the default of bytes as a string with one character for each.
std::optional<std::string> BytesFromDefault(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  std::string bytes;
  const std::string& text = value.text();
  for (size_t at = 0; at < text.size(); ++at) {
    const bool two_bytes = (text[at] & 0x80) != 0;
    bytes += two_bytes ? static_cast<char>(text[at] << 6 | (text[at + 1] & 0x3F)) : text[at];
    at += two_bytes;
  }
  return bytes;
}

std::optional<std::string> BytesFromDecimal(const schema::AvroType& type, const Json& value) {
  if (!value.is_number()) return std::nullopt;
  const bool own_scale = type.logical == schema::AvroType::Logical::kBigDecimal;
  const size_t point = value.text().find('.');
  int scale = own_scale && point != std::string::npos ? static_cast<int>(value.text().size() - point - 1)
                                                      : type.scale;
  std::optional<std::string> digits = ScaledInteger(value.text(), scale);
  while (own_scale && !digits && scale < 400) digits = ScaledInteger(value.text(), ++scale);
  if (!digits || (!own_scale && std::ssize(*digits) - digits->starts_with('-') > type.precision))
    return std::nullopt;
  std::string bytes = BytesFromInteger(*digits);
  if (own_scale) {
    std::string parts;
    AppendAvroBytes(bytes, parts);
    AppendZigZag(scale, parts);
    return parts;
  }
  if (bytes.size() < type.size)
    bytes.insert(0, type.size - bytes.size(), digits->starts_with('-') ? '\xFF' : '\0');
  return bytes;
}

template <typename T>
bool KeepsItsDigits(T number, const Json& value) {
  std::array<char, 32> digits;
  const std::string_view shortest(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  constexpr int kPastAnyFraction = 350;
  return value.is_number() &&
         ScaledInteger(shortest, kPastAnyFraction) == ScaledInteger(value.text(), kPastAnyFraction);
}

class AvroEncoder {
 public:
  using Type = schema::AvroType;

  AvroEncoder(ExtraFields extra, std::string& out) : extra_(extra), out_(out) {}

  bool Value(const Type& type, const Json& value) {
    if (type.kind == Type::Kind::kUnion) return Union(type, value);
    const bool nests = value.is_object() || value.is_array();
    if (!nests) return Scalar(type, value) || misfit.Wanted(schema::Describe(type), value);
    if (depth_ > kMaxDepth) return misfit.Say("is nested too deep");
    ++depth_;
    const bool fits =
        type.kind == Type::Kind::kRecord && value.is_object() ? Fields(type, value) : Blocks(type, value);
    --depth_;
    return fits;
  }

  bool Default(const schema::AvroField& field) {
    if (!field.default_value) return misfit.Say("is missing, and the schema has no default for it");
    const bool outer = std::exchange(in_default_, true);
    const bool fits = Value(*field.type, *field.default_value);
    in_default_ = outer;
    return fits;
  }

  Misfit misfit;

 private:
  bool Scalar(const Type& type, const Json& value) {
    switch (type.kind) {
      case Type::Kind::kNull:
        return value.is_null();
      case Type::Kind::kBoolean:
        out_ += static_cast<char>(value.text() == "true");
        return value.is_bool();
      case Type::Kind::kInt:
      case Type::Kind::kLong:
        return Integer(type, value);
      case Type::Kind::kFloat:
        return Real(NearestFloat(value), value);
      case Type::Kind::kDouble:
        return Real(NearestDouble(value), value);
      case Type::Kind::kString:
        AppendAvroBytes(value.text(), out_);
        return value.is_string();
      case Type::Kind::kBytes:
      case Type::Kind::kFixed:
        return Bytes(type, value);
      case Type::Kind::kEnum: {
        const auto symbol = std::find(type.symbols.begin(), type.symbols.end(), value.text());
        AppendZigZag(symbol - type.symbols.begin(), out_);
        return value.is_string() && symbol != type.symbols.end();
      }
      default:
        return false;
    }
  }

  bool Integer(const Type& type, const Json& value) {
    std::optional<int64_t> number = ExactInt(value);
    if (type.logical == Type::Logical::kDate && value.is_string() && value.text().size() == 10) {
      const std::optional<Time> date = ParseTime(value.text());
      if (date) number = std::chrono::floor<std::chrono::days>(*date).time_since_epoch().count();
    }
    if (!number || (type.kind == Type::Kind::kInt && *number != static_cast<int32_t>(*number))) return false;
    AppendZigZag(*number, out_);
    return true;
  }

  template <typename T>
  bool Real(std::optional<T> number, const Json& value) {
    if (!number || (exactly_ && !KeepsItsDigits(*number, value))) return false;
    AppendFixed(*number, out_);
    return true;
  }

  bool Bytes(const Type& type, const Json& value) {
    std::optional<std::string> bytes;
    if (in_default_) {
      bytes = BytesFromDefault(value);
    } else if (type.logical == Type::Logical::kDecimal || type.logical == Type::Logical::kBigDecimal) {
      bytes = BytesFromDecimal(type, value);
    } else {
      bytes = type.logical == Type::Logical::kUuid ? BytesFromUuid(value) : BytesFromBase64(value);
    }
    if (!bytes) return false;
    if (type.kind == Type::Kind::kBytes) AppendZigZag(std::ssize(*bytes), out_);
    out_ += *bytes;
    return type.kind == Type::Kind::kBytes || bytes->size() == type.size;
  }

  bool Fields(const Type& type, const Json& record) {
    if (extra_ == ExtraFields::kRefuse || exactly_) {
      for (const auto& [key, value] : record.members()) {
        const bool known =
            std::any_of(type.fields.begin(), type.fields.end(), [&key](const schema::AvroField& field) {
              return field.name == key || std::count(field.aliases.begin(), field.aliases.end(), key) > 0;
            });
        if (!known && (exactly_ || !value.is_null()))
          return misfit.Say("is not in the schema") || misfit.Below(key);
      }
    }
    for (const schema::AvroField& field : type.fields) {
      const Json* value = record.Find(field.name);
      for (const std::string& alias : field.aliases) value = value != nullptr ? value : record.Find(alias);
      if (!(value != nullptr ? Value(*field.type, *value) : Default(field))) return misfit.Below(field.name);
    }
    return true;
  }

  bool Blocks(const Type& type, const Json& value) {
    if (type.kind != (value.is_array() ? Type::Kind::kArray : Type::Kind::kMap)) {
      return misfit.Wanted(schema::Describe(type), value);
    }
    const int64_t count = std::ssize(value.items()) + std::ssize(value.members());
    if (count > 0) AppendZigZag(count, out_);
    for (const Json& item : value.items()) {
      if (!Value(*type.element, item)) return misfit.Below("[]");
    }
    for (const auto& [key, item] : value.members()) {
      AppendAvroBytes(key, out_);
      if (!Value(*type.element, item)) return misfit.Below("{}");
    }
    out_ += '\0';
    return true;
  }

  // Where there is a choice, a branch that keeps every digit and field comes before one that merely fits.
  bool Union(const Type& type, const Json& value) {
    const auto choices = std::count_if(type.branches.begin(), type.branches.end(),
                                       [](const Type* branch) { return branch->kind != Type::Kind::kNull; });
    if (choices > 1 && !exactly_ && !in_default_) {
      exactly_ = true;
      const bool fits = FirstBranch(type, value);
      exactly_ = false;
      if (fits) return true;
    }
    if (FirstBranch(type, value)) return true;
    return value.is_object() || value.is_array() ? false : misfit.Wanted(schema::Describe(type), value);
  }

  bool FirstBranch(const Type& type, const Json& value) {
    const size_t start = out_.size();
    if (!value.is_null()) misfit.Wanted("null", value);
    for (size_t index = 0; index < type.branches.size() && failed_branches_ < kMaxFailedBranches; ++index) {
      const Type& branch = *type.branches[index];
      if ((branch.kind == Type::Kind::kNull) != value.is_null()) continue;
      AppendZigZag(static_cast<int64_t>(index), out_);
      if (Value(branch, value)) return true;
      out_.resize(start);
      ++failed_branches_;
    }
    return false;
  }

  ExtraFields extra_;
  std::string& out_;
  bool exactly_ = false;
  bool in_default_ = false;
  int depth_ = 0;
  size_t failed_branches_ = 0;
};

}  // namespace

void EncodeAvro(const schema::AvroType& type, const Json& record, ExtraFields extra, std::string& out) {
  AvroEncoder encoder(extra, out);
  if (!encoder.Value(type, IsWrappedAsValue(type) ? record["value"] : record)) encoder.misfit.Throw();
}

bool EncodeAvroDefault(const schema::AvroField& field, std::string& out) {
  return AvroEncoder(ExtraFields::kDrop, out).Default(field);
}

}  // namespace weir::record
