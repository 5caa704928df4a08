#include "record/arrow_values.h"

#include <arrow/scalar.h>
#include <arrow/util/float16.h>

#include "base/hash.h"
#include "record/arrow_time.h"
#include "record/bytes_text.h"
#include "record/exact_number.h"
#include "record/input.h"

namespace weir::record {
namespace {

// A float's name for what PostgreSQL's driver calls nan, inf or -inf.
std::string_view NonFiniteName(std::string_view text) {
  return text == "nan" ? "NaN" : text == "inf" ? "Infinity" : text == "-inf" ? "-Infinity" : text;
}

std::string DecimalFromLittleEndian(std::string_view bytes, int scale) {
  constexpr int kMostScale = 1000;
  if (scale > kMostScale || scale < -kMostScale) throw BadData("a decimal has more than 1,000 digits");
  return DecimalFromBytes(std::string(bytes.rbegin(), bytes.rend()), scale);
}

void Bind(BoundArray& column, std::shared_ptr<arrow::Array> array) {
  if (array->type_id() == arrow::Type::EXTENSION) {
    column.meaning = MeaningOf(*array->type());
    return Bind(column, As<arrow::ExtensionArray>(*array).storage());
  }
  if (array->type_id() == arrow::Type::STRUCT) {
    BindMembers(column.children, array->type()->fields(), As<arrow::StructArray>(*array).fields());
  } else if (array->type_id() == arrow::Type::DICTIONARY || arrow::is_list_like(array->type_id()) ||
             arrow::is_list_view(array->type_id())) {
    column.children.resize(1);
    const arrow::ArrayData& data = *array->data();
    Bind(column.children[0], arrow::MakeArray(data.dictionary ? data.dictionary : data.child_data[0]));
  }
  column.array = std::move(array);
}

}  // namespace

void BindMembers(std::vector<BoundArray>& members, const arrow::FieldVector& fields,
                 const arrow::ArrayVector& arrays) {
  members.resize(fields.size());
  for (size_t place = 0; place < members.size(); ++place) {
    BoundArray& member = members[place];
    if (member.label.empty()) {
      member.name = fields[place]->name();
      member.label = Json(member.name).Dump() + ':';
    }
    Bind(member, arrays[place]);
  }
}

std::string_view ViewAt(const arrow::Array& array, int64_t row) {
  const arrow::Type::type id = array.type_id();
  if (arrow::is_binary_like(id)) return As<arrow::BinaryArray>(array).GetView(row);
  if (arrow::is_large_binary_like(id)) return As<arrow::LargeBinaryArray>(array).GetView(row);
  if (arrow::is_binary_view_like(id)) return As<arrow::BinaryViewArray>(array).GetView(row);
  return As<arrow::FixedSizeBinaryArray>(array).GetView(row);
}

// Parquet's reader passes on whatever index a damaged page holds.
int64_t IndexAt(const arrow::Array& array, int64_t row) {
  const int64_t index = As<arrow::DictionaryArray>(array).GetValueIndex(row);
  if (index < 0 || index >= array.data()->dictionary->length)
    throw BadData("a value is not in its column's dictionary");
  return index;
}

template <typename T>
ArrowScalars::Scalar ArrowScalars::Number(T number) {
  const auto [type, text] = SpellNumber(number, digits_);
  return {type, text};
}

ArrowScalars::Scalar ArrowScalars::TimeAt(const arrow::Array& array, int64_t row) {
  const int64_t ticks =
      array.type()->bit_width() == 32 ? ValueAt<int32_t>(array, row) : ValueAt<int64_t>(array, row);
  return TimeText(*array.type(), ticks, text_) ? Scalar{Json::Type::kString, text_} : Number(ticks);
}

ArrowScalars::Scalar ArrowScalars::At(const BoundArray& column, int64_t row) {
  const arrow::Array& array = *column.array;
  switch (array.type_id()) {
    using enum arrow::Type::type;
    case BOOL:
      return {Json::Type::kBool, As<arrow::BooleanArray>(array).Value(row) ? "true" : "false"};
    case INT8:
      return Number(ValueAt<int8_t>(array, row));
    case INT16:
      return Number(ValueAt<int16_t>(array, row));
    case INT32:
      return Number(ValueAt<int32_t>(array, row));
    case INT64:
      return Number(ValueAt<int64_t>(array, row));
    case UINT8:
      return Number(ValueAt<uint8_t>(array, row));
    case UINT16:
      return Number(ValueAt<uint16_t>(array, row));
    case UINT32:
      return Number(ValueAt<uint32_t>(array, row));
    case UINT64:
      return Number(ValueAt<uint64_t>(array, row));
    case HALF_FLOAT:
      return Number(arrow::util::Float16::FromBits(ValueAt<uint16_t>(array, row)).ToFloat());
    case FLOAT:
      return Number(ValueAt<float>(array, row));
    case DOUBLE:
      return Number(ValueAt<double>(array, row));
    case STRING:
    case LARGE_STRING:
    case STRING_VIEW:
      if (column.meaning != Meaning::kNumber) return {Json::Type::kString, ViewAt(array, row)};
      if (IsJsonNumber(ViewAt(array, row))) return {Json::Type::kNumber, ViewAt(array, row)};
      return {Json::Type::kString, NonFiniteName(ViewAt(array, row))};
    case BINARY:
    case LARGE_BINARY:
    case BINARY_VIEW:
    case FIXED_SIZE_BINARY:
      text_ =
          column.meaning == Meaning::kUuid ? UuidFromBytes(ViewAt(array, row)) : ToBase64(ViewAt(array, row));
      return {Json::Type::kString, text_};
    case DECIMAL32:
    case DECIMAL64:
    case DECIMAL128:
    case DECIMAL256:
      text_ = DecimalFromLittleEndian(ViewAt(array, row),
                                      static_cast<const arrow::DecimalType&>(*array.type()).scale());
      return {Json::Type::kNumber, text_};
    case DURATION:
      text_ = DecimalFromLittleEndian(
          {reinterpret_cast<const char*>(array.data()->GetValues<int64_t>(1) + row), 8},
          DigitsOfUnit(static_cast<const arrow::DurationType&>(*array.type()).unit()));
      return {Json::Type::kNumber, text_};
    case DATE32:
    case DATE64:
    case TIME32:
    case TIME64:
    case TIMESTAMP:
      return TimeAt(array, row);
    case DICTIONARY:
      return At(column.children[0], IndexAt(array, row));
    default:
      const auto scalar = array.GetScalar(row);
      if (!scalar.ok()) throw BadData(scalar.status().message());
      text_ = (*scalar)->ToString();
      return {Json::Type::kString, text_};
  }
}

}  // namespace weir::record
