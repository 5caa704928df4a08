#include "record/arrow_block.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "record/arrow_time.h"
#include "record/encoding.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

using Kind = Column::Kind;

// Within these, no row can be past a limit of the reader.
constexpr size_t kMostSlotsInBlock = kMaxBinaryValues / 2;
constexpr uint64_t kLargestRowInBlock = kMaxRecordBytes / 8;
constexpr uint64_t kBytesOfNumber = 8;
constexpr int kMostExactDecimals = 15;

[[noreturn]] void GiveUp() { throw BadData("it needs to be read by row"); }

uint64_t Mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

template <typename T, typename Wide = int64_t>
void CopyValues(const arrow::Array& array, std::span<const uint32_t> places, Column& column, Kind kind) {
  column.kind = kind;
  const T* const values = array.data()->GetValues<T>(1);
  for (size_t slot = 0; slot < places.size(); ++slot)
    column.values[slot] =
        column.states[slot] == Column::kNull ? 0 : std::bit_cast<uint64_t>(Wide{values[places[slot]]});
}

}  // namespace

bool ArrowBlock::Build(uint32_t rows) {
  if (in_order_.size() < rows) {
    in_order_.resize(rows);
    std::iota(in_order_.begin(), in_order_.end(), 0);
  }
  used_ = slots_ = 0;
  columns.clear();
  fingerprints.assign(rows, {1, 1});
  try {
    AddMembers(cells_.columns(), 0, {{in_order_.data(), rows}, {in_order_.data(), rows}}, 1);
  } catch (const BadData&) {
    return false;
  }
  uint64_t largest = 0;
  for (Fingerprint& row : fingerprints) {
    row.hash = Mixed(row.hash, row.hash >> 32);
    largest = std::max(largest, row.bytes);
  }
  return largest <= kLargestRowInBlock;
}

void ArrowBlock::AddMembers(const std::vector<BoundArray>& members, FieldId object, Slots slots, int depth) {
  if (fields_.is_map(object)) GiveUp();
  for (const BoundArray& member : members)
    AddColumn(member, fields_.Child(object, member.name), slots, depth);
}

ArrowBlock::Filled& ArrowBlock::Start(const BoundArray& bound, FieldId field, Slots slots) {
  slots_ += slots.rows.size();
  if (slots_ > kMostSlotsInBlock) GiveUp();
  Filled& column = used_ < filled_.size() ? filled_[used_] : filled_.emplace_back();
  ++used_;
  column.field = field;
  column.rows = slots.rows;
  column.places = slots.places;
  column.source = &bound;
  column.decimals = 0;
  column.states.assign(slots.rows.size(), Column::kFilled);
  column.values.assign(slots.rows.size(), 0);
  while (true) {
    const arrow::Array& array = *column.source->array;
    for (size_t slot = 0; array.null_count() != 0 && slot < column.places.size(); ++slot) {
      if (column.states[slot] != Column::kNull && array.IsNull(column.places[slot]))
        column.states[slot] = Column::kNull;
    }
    if (array.type_id() != arrow::Type::DICTIONARY) return column;
    column.own_places.resize(column.places.size());
    for (size_t slot = 0; slot < column.places.size(); ++slot)
      column.own_places[slot] =
          column.states[slot] == Column::kNull ? 0 : IndexAt(array, column.places[slot]);
    column.places = column.own_places;
    column.source = column.source->children.data();
  }
}

void ArrowBlock::AddColumn(const BoundArray& bound, FieldId field, Slots slots, int depth) {
  if (slots.rows.empty()) return;
  if (depth >= kMaxDepth) GiveUp();
  Filled& column = Start(bound, field, slots);
  columns.push_back(&column);
  const arrow::Array& array = *column.source->array;
  if (array.type_id() == arrow::Type::STRUCT) {
    FillObjects(column, depth);
  } else if (array.type_id() == arrow::Type::LIST || array.type_id() == arrow::Type::MAP) {
    FillLists<arrow::ListArray>(column, depth);
  } else if (array.type_id() == arrow::Type::LARGE_LIST) {
    FillLists<arrow::LargeListArray>(column, depth);
  } else if (array.type_id() == arrow::Type::FIXED_SIZE_LIST) {
    FillLists<arrow::FixedSizeListArray>(column, depth);
  } else if (array.num_fields() != 0 || column.source->meaning == Meaning::kJson) {
    GiveUp();
  } else {
    FillScalars(column);
  }
  Mark(column, bound.label.size());
}

void ArrowBlock::FillObjects(Filled& column, int depth) {
  column.kind = Kind::kObject;
  column.child_rows.clear();
  column.child_places.clear();
  for (size_t slot = 0; slot < column.rows.size(); ++slot) {
    if (column.states[slot] == Column::kNull) continue;
    column.child_rows.push_back(column.rows[slot]);
    column.child_places.push_back(column.places[slot]);
  }
  if (!column.child_rows.empty())
    AddMembers(column.source->children, column.field, {column.child_rows, column.child_places}, depth + 1);
}

template <typename ListArray>
void ArrowBlock::FillLists(Filled& column, int depth) {
  const auto& lists = As<ListArray>(*column.source->array);
  const bool is_map = lists.type_id() == arrow::Type::MAP;
  column.kind = is_map ? Kind::kObject : Kind::kArray;
  column.child_rows.clear();
  column.child_places.clear();
  for (size_t slot = 0; slot < column.rows.size(); ++slot) {
    if (column.states[slot] == Column::kNull) continue;
    const int64_t first = lists.value_offset(column.places[slot]);
    const int64_t size = lists.value_length(column.places[slot]);
    if (column.child_rows.size() + size > kMostSlotsInBlock || first + size > UINT32_MAX) GiveUp();
    column.values[slot] = size;
    for (int64_t item = 0; item < size; ++item) {
      column.child_rows.push_back(column.rows[slot]);
      column.child_places.push_back(first + item);
    }
  }
  if (column.child_rows.empty()) return;
  const Slots items{column.child_rows, column.child_places};
  const BoundArray& child = column.source->children[0];
  if (!is_map) return AddColumn(child, fields_.Items(column.field), items, depth + 1);
  Filled& keys = Start(child.children[0], column.field, items);  // They count only in the fingerprint.
  FillScalars(keys);
  Mark(keys, 0);
  AddColumn(child.children[1], fields_.Values(column.field), items, depth + 1);
}

void ArrowBlock::FillScalars(Filled& column) {
  const arrow::Array& array = *column.source->array;
  if (column.source->meaning != Meaning::kStorage) return FillSpelt(column);
  switch (array.type_id()) {
    using enum arrow::Type::type;
    case INT8:
      return CopyValues<int8_t>(array, column.places, column, Kind::kDecimal);
    case INT16:
      return CopyValues<int16_t>(array, column.places, column, Kind::kDecimal);
    case INT32:
      return CopyValues<int32_t>(array, column.places, column, Kind::kDecimal);
    case INT64:
      return CopyValues<int64_t>(array, column.places, column, Kind::kDecimal);
    case UINT8:
      return CopyValues<uint8_t>(array, column.places, column, Kind::kDecimal);
    case UINT16:
      return CopyValues<uint16_t>(array, column.places, column, Kind::kDecimal);
    case UINT32:
      return CopyValues<uint32_t>(array, column.places, column, Kind::kDecimal);
    case DOUBLE:
      return CopyValues<double, double>(array, column.places, column, Kind::kDouble);
    case DATE32:
      column.ticks_in_day = 1;
      return CopyValues<int32_t>(array, column.places, column, Kind::kTime);
    case TIMESTAMP:
      column.ticks_in_day = TicksInDay(static_cast<const arrow::TimestampType&>(*array.type()).unit());
      return CopyValues<int64_t>(array, column.places, column, Kind::kTime);
    case STRING:
      return FillTexts<arrow::StringArray>(column);
    case LARGE_STRING:
      return FillTexts<arrow::LargeStringArray>(column);
    case DECIMAL128:
      if (FillDecimals(column)) return;
      [[fallthrough]];
    default:
      return FillSpelt(column);
  }
}

bool ArrowBlock::FillDecimals(Filled& column) {
  const auto& array = As<arrow::Decimal128Array>(*column.source->array);
  column.kind = Kind::kDecimal;
  column.decimals = static_cast<const arrow::DecimalType&>(*array.type()).scale();
  bool fit = column.decimals >= 0 && column.decimals <= kMostExactDecimals;
  for (size_t slot = 0; fit && slot < column.places.size(); ++slot) {
    if (column.states[slot] == Column::kNull) continue;
    std::array<int64_t, 2> halves{};
    std::memcpy(halves.data(), array.GetValue(column.places[slot]), sizeof halves);
    column.values[slot] = halves[0];
    fit = halves[1] == halves[0] >> 63;
  }
  return fit;
}

// A cell's text must have padding after it, which only the last texts of Arrow's buffer lack.
template <typename ArrayType>
void ArrowBlock::FillTexts(Filled& column) {
  const auto& array = As<ArrayType>(*column.source->array);
  const auto* const data = reinterpret_cast<const char*>(array.raw_data());
  const int64_t size = data == nullptr ? 0 : array.value_data()->size();
  column.kind = Kind::kText;
  column.text_type = Json::Type::kString;
  column.texts.resize(column.places.size());
  int64_t first = size;
  int64_t last = 0;
  int64_t tail = size;
  for (size_t slot = 0; slot < column.places.size(); ++slot) {
    column.texts[slot] = {};
    if (column.states[slot] == Column::kNull) continue;
    const int64_t start = array.value_offset(column.places[slot]);
    const int64_t end = array.value_offset(column.places[slot] + 1);
    if (start < 0 || end < start || end > size) GiveUp();
    if (start == end) {
      column.states[slot] = Column::kEmpty;
      continue;
    }
    if ((data[start] & 0xC0) == 0x80 || (end < size && (data[end] & 0xC0) == 0x80)) GiveUp();
    column.texts[slot] = {data + start, data + end};
    column.values[slot] = XXH3_64bits(data + start, end - start);
    first = std::min(first, start);
    last = std::max(last, end);
    if (end + int64_t{kCellPadding} > size) tail = std::min(tail, start);
  }
  if (first < last && FindInvalidUtf8({data + first, data + last}) != std::string_view::npos) GiveUp();
  if (tail == size) return;
  column.spelt.assign(data + tail, data + size).append(kCellPadding, '\0');
  for (std::string_view& text : column.texts) {
    if (!text.empty() && text.data() >= data + tail)
      text = {&column.spelt[text.data() - data - tail], text.size()};
  }
}

void ArrowBlock::FillSpelt(Filled& column) {
  constexpr size_t kMostSpeltBytes = 16 << 20;
  std::optional<Json::Type> type;
  column.kind = Kind::kText;
  column.spelt.clear();
  for (size_t slot = 0; slot < column.places.size(); ++slot) {
    if (column.states[slot] != Column::kNull) {
      const auto scalar = scalars_.At(*column.source, column.places[slot]);
      if (type.value_or(scalar.type) != scalar.type || column.spelt.size() > kMostSpeltBytes ||
          (scalar.type == Json::Type::kString && FindInvalidUtf8(scalar.text) != std::string_view::npos))
        GiveUp();
      type = scalar.type;
      column.spelt += scalar.text;
    }
    column.values[slot] = column.spelt.size();
  }
  column.text_type = type.value_or(Json::Type::kString);
  column.spelt.append(kCellPadding, '\0');
  column.texts.resize(column.places.size());
  for (size_t slot = 0, start = 0; slot < column.places.size(); ++slot) {
    const std::string_view text = column.texts[slot] = {&column.spelt[start], column.values[slot] - start};
    start += text.size();
    column.values[slot] = text.empty() ? 0 : XXH3_64bits(text.data(), text.size());
    if (text.empty() && column.states[slot] != Column::kNull) column.states[slot] = Column::kEmpty;
  }
}

// The bytes are about those of the row as JSON.
void ArrowBlock::Mark(const Filled& column, size_t label) {
  const std::string& path = fields_.path(column.field).str();
  const uint64_t salt = XXH3_64bits(path.data(), path.size());
  const bool is_text = column.kind == Kind::kText;
  const uint64_t bytes = label + 1 + (is_text || column.kind <= Kind::kArray ? 2 : kBytesOfNumber);
  for (size_t slot = 0; slot < column.rows.size(); ++slot) {
    Fingerprint& row = fingerprints[column.rows[slot]];
    row.hash = Mixed(row.hash + salt * (column.states[slot] + 1), column.values[slot]);
    row.bytes += bytes + (is_text ? column.texts[slot].size() : 0);
  }
}

Cell ArrowBlock::CellAt(const Column& column, uint32_t slot) const {
  if (column.states[slot] == Column::kNull) return {column.field};
  if (column.kind == Kind::kText) return {column.field, column.text_type, 0, column.texts[slot]};
  if (column.kind <= Kind::kArray) {
    return {column.field, column.kind == Kind::kArray ? Json::Type::kArray : Json::Type::kObject,
            static_cast<uint32_t>(column.values[slot])};
  }
  const auto& filled = static_cast<const Filled&>(column);
  const auto scalar = scalars_.At(*filled.source, filled.places[slot]);
  padded_.resize(std::max(padded_.size(), scalar.text.size() + kCellPadding));
  scalar.text.copy(padded_.data(), scalar.text.size());
  return {column.field, scalar.type, 0, {padded_.data(), scalar.text.size()}};
}

const Record& ArrowBlock::RecordAt(uint32_t row) const {
  cells_.Read(row, record_);
  record_.line = first_line + row;
  return record_;
}

}  // namespace weir::record
