#pragma once

#include <optional>
#include <string>
#include <string_view>

// The values of a workbook's cells as text, and back.
namespace weir::record {

// What a cell's number format makes of its number. WriteWorkbook numbers its styles in this order.
enum class CellStyle { kNumber, kDate, kDateAndTime, kTime };

// `code` is empty for a built-in format.
CellStyle StyleOfFormat(int64_t id, std::string_view code);
// A number with the fewest digits that give it back, or ISO 8601.
std::string CellText(std::string stored, CellStyle style, bool from_1904);

struct NumberCell {
  std::string stored;
  CellStyle style;
};
// Nothing unless CellText gives exactly this text back, so 007 stays text.
std::optional<NumberCell> CellOfText(std::string_view text);

// Workbooks write a character that XML lacks as _x001B_.
std::string UnescapeCell(std::string text);
std::string EscapeCell(std::string_view text);  // For XML too.

}  // namespace weir::record
