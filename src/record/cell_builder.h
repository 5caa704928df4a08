#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

#include "record/field_table.h"
#include "record/record.h"

namespace weir::record {

using NumberDigits = std::array<char, 32>;

// With the fewest digits that read back the same. JSON has no numbers for NaN and the infinities.
template <typename T>
std::pair<Json::Type, std::string_view> SpellNumber(T number, NumberDigits& digits) {
  if (std::isnan(number)) return {Json::Type::kString, "NaN"};
  if (std::isinf(number)) return {Json::Type::kString, number > 0 ? "Infinity" : "-Infinity"};
  return {Json::Type::kNumber, {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr}};
}

// Collects the cells of a binary record, whose values have no text of their own to point to. Past a
// limit it throws BadData.
class CellBuilder {
 public:
  explicit CellBuilder(FieldTable& fields) : fields_(fields) {}

  void Start();
  // Makes the record unreadable, but lets decoding go on to its end.
  void Spoil(std::string problem);
  void Finish(Record& record);

  void Add(FieldId field, Json::Type type, std::string_view text = {});
  void AddBool(FieldId field, bool value) { Add(field, Json::Type::kBool, value ? "true" : "false"); }
  void AddText(FieldId field, std::string_view utf8);
  template <typename T>
  void AddNumber(FieldId field, T number) {
    NumberDigits digits;
    const auto [type, text] = SpellNumber(number, digits);
    Add(field, type, text);
  }

  // Returns what Close takes. The record itself, field 0, gets no cell.
  size_t Open(FieldId field, Json::Type type);
  void Close(size_t cell, uint32_t size);

  // The field of the next cell.
  FieldId Member(FieldId object, std::string_view key);
  FieldId MapValue(FieldId map, std::string_view key);
  FieldId Items(FieldId array) { return fields_.Items(array); }

  size_t size() const { return cells_.size(); }
  std::string LastPath() const;  // For messages: " at `a.b`", or nothing.

 private:
  struct Span {
    size_t offset = 0;
    size_t size = 0;
  };

  Span Keep(std::string_view text);

  FieldTable& fields_;
  std::vector<Cell> cells_;
  std::vector<Span> cell_texts_;
  std::vector<CellKey> keys_;
  std::vector<Span> key_texts_;
  std::string text_;
  std::string problem_;
  FieldId last_field_ = 0;
  int depth_ = 0;
};

}  // namespace weir::record
