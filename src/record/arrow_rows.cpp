#include "record/arrow_rows.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "record/arrow_meaning.h"
#include "record/arrow_status.h"
#include "record/arrow_time.h"
#include "record/bytes_text.h"
#include "record/exact_number.h"

namespace weir::record {
namespace {

using TypePointer = std::shared_ptr<arrow::DataType>;

// Builders fill the values of dictionaries and the storage of extension types. A cast gives the rest.
TypePointer TypeToBuild(const TypePointer& type) {
  arrow::FieldVector fields = type->fields();
  for (auto& field : fields) field = field->WithType(TypeToBuild(field->type()));
  switch (type->id()) {
    using enum arrow::Type::type;
    case DICTIONARY:
      return TypeToBuild(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case EXTENSION:
      return TypeToBuild(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    case STRUCT:
      return arrow::struct_(fields);
    case MAP:
      return std::make_shared<arrow::MapType>(fields[0],
                                              static_cast<const arrow::MapType&>(*type).keys_sorted());
    case LIST:
      return arrow::list(fields[0]);
    case LARGE_LIST:
      return arrow::large_list(fields[0]);
    case FIXED_SIZE_LIST:
      return arrow::fixed_size_list(fields[0],
                                    static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    default:
      return type;
  }
}

std::shared_ptr<arrow::Array> AsType(std::shared_ptr<arrow::Array> built, const TypePointer& type) {
  if (built->type()->Equals(type)) return built;
  if (type->id() == arrow::Type::DICTIONARY)
    built = Must(arrow::compute::DictionaryEncode(built)).make_array();
  return Must(arrow::compute::Cast(*built, type));
}

// Each is false if there is no value.
template <typename Builder, typename T>
bool Append(arrow::ArrayBuilder* builder, const std::optional<T>& value) {
  if (value && builder != nullptr) Must(static_cast<Builder*>(builder)->Append(*value));
  return value.has_value();
}

template <typename Type, typename Wide>
bool AppendInteger(arrow::ArrayBuilder* builder, std::optional<Wide> wide) {
  using Narrow = typename Type::c_type;
  return wide && std::in_range<Narrow>(*wide) &&
         Append<arrow::NumericBuilder<Type>>(builder, std::optional(static_cast<Narrow>(*wide)));
}

bool AppendBytes(const arrow::DataType& type, arrow::ArrayBuilder* builder,
                 std::optional<std::string_view> bytes) {
  if (arrow::is_binary_like(type.id())) return Append<arrow::BinaryBuilder>(builder, bytes);
  if (arrow::is_large_binary_like(type.id())) return Append<arrow::LargeBinaryBuilder>(builder, bytes);
  if (arrow::is_binary_view_like(type.id())) return Append<arrow::BinaryViewBuilder>(builder, bytes);
  return bytes && std::ssize(*bytes) == type.byte_width() &&
         Append<arrow::FixedSizeBinaryBuilder>(builder, bytes);
}

bool AppendDecimal(const arrow::DecimalType& type, arrow::ArrayBuilder* builder, const Json& value) {
  const auto digits = value.is_number() ? ScaledInteger(value.text(), type.scale()) : std::nullopt;
  if (!digits || std::ssize(*digits) - digits->starts_with('-') > type.precision()) return false;
  std::string bytes = BytesFromInteger(*digits);
  std::ranges::reverse(bytes);
  bytes.resize(type.byte_width(), digits->starts_with('-') ? '\xFF' : '\0');
  return AppendBytes(type, builder, bytes);
}

bool AppendDuration(const arrow::DurationType& type, arrow::ArrayBuilder* builder, const Json& seconds) {
  const auto ticks =
      seconds.is_number() ? ScaledInteger(seconds.text(), DigitsOfUnit(type.unit())) : std::nullopt;
  return ticks && Append<arrow::DurationBuilder>(builder, ParseInt(*ticks));
}

bool AppendHalf(arrow::ArrayBuilder* builder, std::optional<float> number) {
  if (!number) return false;
  const auto half = arrow::util::Float16::FromFloat(*number);
  return half.is_infinity() == std::isinf(*number) &&
         Append<arrow::HalfFloatBuilder>(builder, std::optional(half.bits()));
}

bool AppendScalar(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder) {
  const arrow::Type::type id = type.id();
  if (arrow::is_decimal(id))
    return AppendDecimal(static_cast<const arrow::DecimalType&>(type), builder, value);
  switch (id) {
    using enum arrow::Type::type;
    case BOOL:
      return value.is_bool() && Append<arrow::BooleanBuilder>(builder, std::optional(value.AsBool()));
    case INT8:
      return AppendInteger<arrow::Int8Type>(builder, ExactInt(value));
    case INT16:
      return AppendInteger<arrow::Int16Type>(builder, ExactInt(value));
    case INT32:
      return AppendInteger<arrow::Int32Type>(builder, ExactInt(value));
    case INT64:
      return AppendInteger<arrow::Int64Type>(builder, ExactInt(value));
    case UINT8:
      return AppendInteger<arrow::UInt8Type>(builder, ExactInt(value));
    case UINT16:
      return AppendInteger<arrow::UInt16Type>(builder, ExactInt(value));
    case UINT32:
      return AppendInteger<arrow::UInt32Type>(builder, ExactInt(value));
    case UINT64:
      return AppendInteger<arrow::UInt64Type>(builder, ExactUnsigned(value));
    case HALF_FLOAT:
      return AppendHalf(builder, NearestFloat(value));
    case FLOAT:
      return Append<arrow::FloatBuilder>(builder, NearestFloat(value));
    case DOUBLE:
      return Append<arrow::DoubleBuilder>(builder, NearestDouble(value));
    case STRING:
    case LARGE_STRING:
    case STRING_VIEW:
      return value.is_string() && AppendBytes(type, builder, value.text());
    case BINARY:
    case LARGE_BINARY:
    case BINARY_VIEW:
    case FIXED_SIZE_BINARY:
      return AppendBytes(type, builder, BytesFromBase64(value));
    case DURATION:
      return AppendDuration(static_cast<const arrow::DurationType&>(type), builder, value);
    case DATE32:
      return AppendInteger<arrow::Date32Type>(builder, TimeTicks(type, value));
    case DATE64:
      return AppendInteger<arrow::Date64Type>(builder, TimeTicks(type, value));
    case TIME32:
      return AppendInteger<arrow::Time32Type>(builder, TimeTicks(type, value));
    case TIME64:
      return AppendInteger<arrow::Time64Type>(builder, TimeTicks(type, value));
    case TIMESTAMP:
      return AppendInteger<arrow::TimestampType>(builder, TimeTicks(type, value));
    default:
      return false;
  }
}

bool CanBeEmpty(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

// Null if the value spells nothing of that type.
Json Converted(const arrow::DataType& type, const Json& value) {
  std::string text = ToLower(Trim(value.text()));
  if (type.id() == arrow::Type::BOOL) {
    if (text == "true" || text == "t" || text == "yes" || text == "1") return true;
    return text == "false" || text == "f" || text == "no" || text == "0" ? Json(false) : Json();
  }
  if (type.id() == arrow::Type::TIMESTAMP && value.is_string()) {
    const std::optional<int64_t> ticks =
        UtcTicks(static_cast<const arrow::TimestampType&>(type), value.text());
    return ticks && TimeText(type, *ticks, text) ? Json(text) : Json();
  }
  if (arrow::is_temporal(type.id())) return {};
  if (text.starts_with('+')) text.erase(0, 1);
  const size_t sign = text.starts_with('-') ? 1 : 0;
  while (text.size() > sign + 1 && text[sign] == '0' && text[sign + 1] != '.') text.erase(sign, 1);
  if (text.size() > sign && text[sign] == '.') text.insert(sign, "0");
  return IsJsonNumber(text) ? Json::Number(text) : Json();
}

// A record spells every key as text.
Json KeyAs(const arrow::DataType& type, const std::string& key) {
  if (type.id() == arrow::Type::BOOL && (key == "true" || key == "false")) return key == "true";
  const bool numeric = arrow::is_numeric(type.id()) || arrow::is_decimal(type.id()) ||
                       arrow::is_temporal(type.id()) || type.id() == arrow::Type::DURATION;
  return numeric && IsJsonNumber(key) ? Json::Number(key) : Json(key);
}

}  // namespace

ArrowRows::ArrowRows(std::shared_ptr<arrow::Schema> schema, Leeway leeway)
    : schema_(std::move(schema)),
      row_type_(arrow::struct_(schema_->fields())),
      leeway_(leeway),
      builder_(Must(arrow::MakeBuilder(TypeToBuild(row_type_), arrow::system_memory_pool()))) {}

void ArrowRows::Add(const Json& record) {
  if (!PutValue(*row_type_, record, nullptr)) misfit_.Throw();
  WEIR_CHECK(PutValue(*row_type_, record, builder_.get()));
  ++rows_;
}

void ArrowRows::Add(std::span<const Json* const> values) {
  static const Json kNothing;
  Must(static_cast<arrow::StructBuilder&>(*builder_).Append());
  for (int place = 0; place < schema_->num_fields(); ++place) {
    const arrow::Field& field = *schema_->field(place);
    if (Put(field, values[place] != nullptr ? *values[place] : kNothing, builder_->child(place))) continue;
    misfit_.Below(field.name());
    misfit_.Throw();
  }
  ++rows_;
}

std::shared_ptr<arrow::RecordBatch> ArrowRows::Take() {
  arrow::ArrayVector columns = static_cast<const arrow::StructArray&>(*Must(builder_->Finish())).fields();
  for (int place = 0; place < schema_->num_fields(); ++place)
    columns[place] = AsType(std::move(columns[place]), schema_->field(place)->type());
  bytes_ = 0;
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(columns));
}

bool ArrowRows::Put(const arrow::Field& field, const Json& value, arrow::ArrayBuilder* builder) {
  if (builder != nullptr) bytes_ += std::ssize(value.text()) + 8;
  const bool blank =
      leeway_.converts && value.is_string() && value.text().empty() && !CanBeEmpty(*field.type());
  if (!value.is_null() && !blank) return PutValue(*field.type(), value, builder);
  if (!field.nullable()) return misfit_.Say("is required, and has no value");
  if (builder != nullptr) Must(builder->AppendNull());
  return true;
}

bool ArrowRows::PutValue(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder) {
  switch (type.id()) {
    using enum arrow::Type::type;
    case DICTIONARY:
      return PutValue(*static_cast<const arrow::DictionaryType&>(type).value_type(), value, builder);
    case EXTENSION:
      return PutExtension(type, value, builder);
    case STRUCT:
      return PutMembers(type, value, builder);
    case MAP:
      return PutMap(static_cast<const arrow::MapType&>(type), value, builder);
    case LIST:
      return PutList<arrow::ListBuilder>(type, value, builder);
    case LARGE_LIST:
      return PutList<arrow::LargeListBuilder>(type, value, builder);
    case FIXED_SIZE_LIST:
      return PutList<arrow::FixedSizeListBuilder>(type, value, builder);
    default:
      if (leeway_.text_takes_all && (arrow::is_string(type.id()) || type.id() == arrow::Type::STRING_VIEW) &&
          !value.is_string())
        return PutValue(type, value.Dump(), builder);
      return AppendScalar(type, value, builder) ||
             (leeway_.converts && AppendScalar(type, Converted(type, value), builder)) ||
             misfit_.Wanted(type.ToString(), value);
  }
}

bool ArrowRows::PutExtension(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder) {
  const arrow::DataType& storage = *static_cast<const arrow::ExtensionType&>(type).storage_type();
  switch (MeaningOf(type)) {
    case Meaning::kUuid:
      return AppendBytes(storage, builder, BytesFromUuid(value)) || misfit_.Wanted("UUID", value);
    case Meaning::kJson:
      return AppendBytes(storage, builder, value.Dump());
    case Meaning::kNumber:
      return (NearestDouble(value) && AppendBytes(storage, builder, value.text())) ||
             misfit_.Wanted("number", value);
    case Meaning::kStorage:
      break;
  }
  return PutValue(storage, value, builder);
}

bool ArrowRows::PutMembers(const arrow::DataType& type, const Json& object, arrow::ArrayBuilder* builder) {
  if (!object.is_object()) return misfit_.Wanted("struct", object);
  if (builder != nullptr) Must(static_cast<arrow::StructBuilder*>(builder)->Append());
  const std::vector<Json::Member>& members = object.members();
  size_t placed = 0;
  for (int place = 0; place < type.num_fields(); ++place) {
    const arrow::Field& field = *type.field(place);
    const bool in_order = placed < members.size() && members[placed].key == field.name();
    const Json* value = in_order ? &members[placed].value : object.Find(field.name());
    placed += value != nullptr;
    if (!Put(field, value != nullptr ? *value : object[field.name()],
             builder != nullptr ? builder->child(place) : nullptr))
      return misfit_.Below(field.name());
  }
  if (placed == members.size() || leeway_.drops_extra) return true;
  for (const Json::Member& member : members) {
    if (static_cast<const arrow::StructType&>(type).GetFieldIndex(member.key) < 0)
      return misfit_.Say("has no column") || misfit_.Below(member.key);
  }
  return misfit_.Say("repeats a key");
}

bool ArrowRows::PutMap(const arrow::MapType& type, const Json& object, arrow::ArrayBuilder* builder) {
  if (!object.is_object()) return misfit_.Wanted("map", object);
  auto* map = static_cast<arrow::MapBuilder*>(builder);
  if (map != nullptr) Must(map->Append());
  for (const auto& [key, value] : object.members()) {
    if (!Put(*type.key_field(), KeyAs(*type.key_type(), key),
             map != nullptr ? map->key_builder() : nullptr) ||
        !Put(*type.item_field(), value, map != nullptr ? map->item_builder() : nullptr)) {
      return misfit_.Below("{}");
    }
  }
  return true;
}

template <typename Builder>
bool ArrowRows::PutList(const arrow::DataType& type, const Json& array, arrow::ArrayBuilder* builder) {
  const bool wrong_size =
      type.id() == arrow::Type::FIXED_SIZE_LIST &&
      static_cast<const arrow::FixedSizeListType&>(type).list_size() != std::ssize(array.items());
  if (!array.is_array() || wrong_size) return misfit_.Wanted(type.ToString(), array);
  auto* list = static_cast<Builder*>(builder);
  if (list != nullptr) Must(list->Append());
  for (const Json& item : array.items()) {
    if (!Put(*type.field(0), item, list != nullptr ? list->value_builder() : nullptr))
      return misfit_.Below("[]");
  }
  return true;
}

}  // namespace weir::record
