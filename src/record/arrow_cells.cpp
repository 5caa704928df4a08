#include "record/arrow_cells.h"

#include "base/error.h"

namespace weir::record {

void ArrowCells::SetBatch(const arrow::RecordBatch& batch) {
  BindMembers(columns_, batch.schema()->fields(), batch.columns());
}

void ArrowCells::Read(int64_t row, Record& record) {
  cells_.Start();
  json_.clear();
  AddObject(columns_, row, 0);
  cells_.Finish(record);
  record.raw = json_;
}

void ArrowCells::AddValue(BoundArray& column, int64_t row, FieldId field) {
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
  const auto scalar = scalars_.At(column, row);
  if (scalar.type == Json::Type::kString) {
    cells_.AddText(field, scalar.text);
    AppendJsonString(scalar.text, json_);
  } else {
    cells_.Add(field, scalar.type, scalar.text);
    json_ += scalar.text;
  }
}

void ArrowCells::AddObject(std::vector<BoundArray>& members, int64_t row, FieldId field) {
  const size_t cell = cells_.Open(field, Json::Type::kObject);
  const bool as_map = fields_.is_map(field);
  json_ += '{';
  for (BoundArray& member : members) {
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
    cells_.Spoil(
        fmt::format("`{}` is a column of JSON, and its text is not JSON", fields_.path(field).str()));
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

void ArrowCells::AddMap(BoundArray& column, int64_t row, FieldId field) {
  const auto& map = As<arrow::MapArray>(*column.array);
  std::vector<BoundArray>& entry = column.children[0].children;
  const size_t cell = cells_.Open(field, Json::Type::kObject);
  json_ += '{';
  for (int64_t item = 0; item < map.value_length(row); ++item) {
    if (item > 0) json_ += ',';
    const std::string_view key = scalars_.At(entry[0], map.value_offset(row) + item).text;
    AppendJsonString(key, json_);
    json_ += ':';
    AddValue(entry[1], map.value_offset(row) + item, cells_.MapValue(field, key));
  }
  json_ += '}';
  cells_.Close(cell, map.value_length(row));
}

template <typename ListArray>
void ArrowCells::AddList(BoundArray& column, int64_t row, FieldId field) {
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

}  // namespace weir::record
