#include "record/arrow_cells.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>

#include "base/hash.h"
#include "record/arrow_status.h"
#include "record/arrow_time.h"
#include "record/bytes_text.h"
#include "record/exact_number.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

template <typename ArrayType>
const ArrayType& As(const arrow::Array& array) {
  return static_cast<const ArrayType&>(array);
}

template <typename T>
T ValueAt(const arrow::Array& array, int64_t row) {
  return array.data()->GetValues<T>(1)[row];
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

std::string DecimalFromLittleEndian(std::string_view bytes, int scale) {
  constexpr int kMostScale = 1000;
  if (scale > kMostScale || scale < -kMostScale) throw BadData("a decimal has more than 1,000 digits");
  return DecimalFromBytes(std::string(bytes.rbegin(), bytes.rend()), scale);
}

}  // namespace

void ArrowCells::SetBatch(const arrow::RecordBatch& batch) {
  BindMembers(columns_, batch.schema()->fields(), batch.columns());
}

void ArrowCells::BindMembers(std::vector<Column>& members, const arrow::FieldVector& fields,
                             const arrow::ArrayVector& arrays) {
  members.resize(fields.size());
  for (size_t place = 0; place < members.size(); ++place) {
    Column& member = members[place];
    if (member.label.empty()) {
      member.name = fields[place]->name();
      member.label = Json(member.name).Dump() + ':';
    }
    Bind(member, arrays[place]);
  }
}

void ArrowCells::Bind(Column& column, std::shared_ptr<arrow::Array> array) {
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

void ArrowCells::Read(int64_t row, Record& record) {
  cells_.Start();
  json_.clear();
  AddObject(columns_, row, 0);
  cells_.Finish(record);
  record.raw = json_;
}

void ArrowCells::AddValue(Column& column, int64_t row, FieldId field) {
  const arrow::Array& array = *column.array;
  if (array.IsNull(row)) {
    json_ += "null";
    return cells_.Add(field, Json::Type::kNull);
  }
  switch (array.type_id()) {
    case arrow::Type::DICTIONARY:
      return AddValue(column.children[0], IndexAt(array, row), field);
    case arrow::Type::STRUCT:
      return AddObject(column.children, row, field);
    case arrow::Type::MAP:
      return AddMap(column, row, field);
    case arrow::Type::LIST:
      return AddList<arrow::ListArray>(column, row, field);
    case arrow::Type::LARGE_LIST:
      return AddList<arrow::LargeListArray>(column, row, field);
    case arrow::Type::FIXED_SIZE_LIST:
      return AddList<arrow::FixedSizeListArray>(column, row, field);
    case arrow::Type::LIST_VIEW:
      return AddList<arrow::ListViewArray>(column, row, field);
    case arrow::Type::LARGE_LIST_VIEW:
      return AddList<arrow::LargeListViewArray>(column, row, field);
    default:
      break;
  }
  if (column.meaning == Meaning::kJson) return AddJson(ViewAt(array, row), field);
  const Scalar scalar = ScalarAt(column, row);
  if (scalar.type == Json::Type::kString) {
    cells_.AddText(field, scalar.text);
    AppendJsonString(scalar.text, json_);
  } else {
    cells_.Add(field, scalar.type, scalar.text);
    json_ += scalar.text;
  }
}

void ArrowCells::AddObject(std::vector<Column>& members, int64_t row, FieldId field) {
  const size_t cell = cells_.Open(field, Json::Type::kObject);
  const bool as_map = fields_.is_map(field);
  json_ += '{';
  for (Column& member : members) {
    if (&member != members.data()) json_ += ',';
    json_ += member.label;
    if (as_map || member.field == 0) member.field = cells_.Member(field, member.name);
    AddValue(member, row, member.field);
  }
  json_ += '}';
  cells_.Close(cell, members.size());
}

void ArrowCells::AddJson(std::string_view text, FieldId field) {
  Json value;
  try {
    value = Json::Parse(text);
  } catch (const Error&) {
    cells_.Spoil(fmt::format("`{}` is a column of JSON, and its text is not JSON", fields_.path(field).str()));
  }
  value.AppendTo(json_);
  AddTree(value, field);
}

void ArrowCells::AddTree(const Json& value, FieldId field) {
  if (!value.is_object() && !value.is_array()) return cells_.Add(field, value.type(), value.text());
  const size_t cell = cells_.Open(field, value.type());
  for (const Json& item : value.items()) AddTree(item, cells_.Items(field));
  for (const auto& [key, member] : value.members()) AddTree(member, cells_.Member(field, key));
  cells_.Close(cell, value.items().size() + value.members().size());
}

void ArrowCells::AddMap(Column& column, int64_t row, FieldId field) {
  const auto& map = As<arrow::MapArray>(*column.array);
  std::vector<Column>& entry = column.children[0].children;
  const size_t cell = cells_.Open(field, Json::Type::kObject);
  json_ += '{';
  for (int64_t item = 0; item < map.value_length(row); ++item) {
    if (item > 0) json_ += ',';
    const std::string_view key = ScalarAt(entry[0], map.value_offset(row) + item).text;
    AppendJsonString(key, json_);
    json_ += ':';
    AddValue(entry[1], map.value_offset(row) + item, cells_.MapValue(field, key));
  }
  json_ += '}';
  cells_.Close(cell, map.value_length(row));
}

template <typename ListArray>
void ArrowCells::AddList(Column& column, int64_t row, FieldId field) {
  const auto& list = As<ListArray>(*column.array);
  const size_t cell = cells_.Open(field, Json::Type::kArray);
  json_ += '[';
  for (int64_t item = 0; item < list.value_length(row); ++item) {
    if (item > 0) json_ += ',';
    AddValue(column.children[0], list.value_offset(row) + item, cells_.Items(field));
  }
  json_ += ']';
  cells_.Close(cell, list.value_length(row));
}

template <typename T>
ArrowCells::Scalar ArrowCells::Number(T number) {
  const auto [type, text] = SpellNumber(number, digits_);
  return {type, text};
}

ArrowCells::Scalar ArrowCells::TimeAt(const arrow::Array& array, int64_t row) {
  const int64_t ticks =
      array.type()->bit_width() == 32 ? ValueAt<int32_t>(array, row) : ValueAt<int64_t>(array, row);
  return TimeText(*array.type(), ticks, text_) ? Scalar{Json::Type::kString, text_} : Number(ticks);
}

ArrowCells::Scalar ArrowCells::ScalarAt(const Column& column, int64_t row) {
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
      return {column.meaning == Meaning::kNumber && IsJsonNumber(ViewAt(array, row)) ? Json::Type::kNumber
                                                                                   : Json::Type::kString,
              ViewAt(array, row)};
    case BINARY:
    case LARGE_BINARY:
    case BINARY_VIEW:
    case FIXED_SIZE_BINARY:
      text_ = column.meaning == Meaning::kUuid ? UuidFromBytes(ViewAt(array, row)) : ToBase64(ViewAt(array, row));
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
      return ScalarAt(column.children[0], IndexAt(array, row));
    default:
      const auto scalar = array.GetScalar(row);
      if (!scalar.ok()) throw BadData(scalar.status().message());
      text_ = (*scalar)->ToString();
      return {Json::Type::kString, text_};
  }
}

}  // namespace weir::record
