#include "record/csv_odd_rows.h"

#include <algorithm>

#include "base/text.h"
#include "record/byte_search.h"
#include "record/csv_values.h"

namespace weir::record {
namespace {

bool IsNoValue(std::string_view text) { return text.empty() || SpellingOfNull(text) != NullSpelling::kNo; }
bool IsNumberCell(std::string_view text) { return StyleOfNumber(text) != NumberStyle::kNone; }

bool IsYearCell(std::string_view text) {
  return text.size() == 4 && (text.starts_with("19") || text.starts_with("20")) && ParseInt(text);
}

// Starts as 2026-01-05, 1/5/26 or 05.01.2026 do.
bool IsDateCell(std::string_view text) {
  const size_t first = text.find_first_not_of("0123456789");
  if (first == 0 || first > 4 || std::string_view("-/.").find(text[first]) == std::string_view::npos)
    return false;
  const size_t second = text.find_first_not_of("0123456789", first + 1);
  return second > first + 1 && second <= first + 3 && text[second] == text[first];
}

// Headings such as months and hours, or the 0,1,2 of a table that has no names.
bool CountsUp(const std::vector<std::string_view>& texts) {
  if (texts.size() < 2 || (texts[0] != "0" && texts[0] != "1")) return false;
  for (size_t place = 1; place < texts.size(); ++place) {
    if (ParseInt(texts[place]) != std::optional<int64_t>(texts[0][0] - '0' + place)) return false;
  }
  return true;
}

}  // namespace

bool HasTotalsLabel(std::span<const Cell> row) {
  static constexpr std::string_view kLabels[] = {"total", "totals", "grand total", "subtotal", "sum",
                                                 "summe", "gesamt", "totale",      "totaal"};
  const auto first = std::ranges::find_if(row, [](const Cell& cell) { return !cell.text.empty(); });
  if (first == row.end() || row.size() < 2 || first->text.size() > 12) return false;
  std::string_view text = first->text;
  const int initial = text[0] | 0x20;
  if (initial != 't' && initial != 's' && initial != 'g') return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  const auto same = [](char written, char lower) { return (written | 0x20) == lower; };
  return std::ranges::any_of(kLabels,
                             [&](std::string_view label) { return std::ranges::equal(text, label, same); }) &&
         std::ranges::any_of(row, IsNumberCell, &Cell::text);
}

bool UsualRows::Column::Fits(std::string_view text) const {
  return !typed() || IsNoValue(text) || (numbers > 0 ? IsNumberCell(text) : IsDateCell(text));
}

void UsualRows::Add(std::span<const Cell> row) {
  if (HasTotalsLabel(row)) {
    ++totals_;
    return;
  }
  ++rows_;
  for (size_t place = 0; place < columns_.size(); ++place) {
    const std::string_view text = row[place].text;
    if (IsNoValue(text)) continue;
    Column& column = columns_[place];
    const bool number = IsNumberCell(text);
    ++column.filled;
    column.numbers += number;
    column.years += IsYearCell(text);
    column.dates += !number && IsDateCell(text);
  }
}

bool UsualRows::IsValues(std::span<const Cell> header) const {
  std::vector<std::string_view> fitting;
  bool only_years = true;  // Above other numbers, years are headings.
  for (size_t place = 0; place < columns_.size(); ++place) {
    const Column& column = columns_[place];
    const std::string_view text = header[place].text;
    if (!column.typed()) continue;
    if (!column.Fits(text) || (place == 0 && text.empty())) return false;
    if (IsNoValue(text)) continue;
    fitting.push_back(text);
    only_years = only_years && IsYearCell(text) && column.years * 2 < column.filled;
  }
  return !only_years && !CountsUp(fitting);
}

// One word in a column of numbers may be a value, unless the row has nothing else.
bool UsualRows::IsUnits(std::span<const Cell> row) const {
  size_t misfits = 0;
  size_t others = 0;
  for (size_t place = 0; place < columns_.size(); ++place) {
    const std::string_view text = row[place].text;
    if (IsNoValue(text)) continue;
    if (IsNumberCell(text) || IsDateCell(text)) return false;
    ++(columns_[place].Fits(text) ? others : misfits);
  }
  return rows_ >= 2 && columns_.size() > 1 && (misfits >= 2 || (misfits == 1 && others == 0));
}

bool UsualRows::IsTotals(std::span<const Cell> row, bool last) const {
  bool lacks_a_value = false;
  for (size_t place = 0; place < columns_.size(); ++place) {
    if (!columns_[place].Fits(row[place].text)) return true;
    lacks_a_value = lacks_a_value || (row[place].text.empty() && columns_[place].filled == rows_);
  }
  // In a column of words that has it again and again, "Total" is a value.
  return rows_ >= 2 && totals_ <= 1 && (last || lacks_a_value);
}

bool UsualRows::IsSeveralRows(std::string_view raw, CsvRow unquoted, bool trailing_delimiter) const {
  const std::string padded = std::string(raw).append(2 * ByteBlock::kSize, '\0');
  size_t lines = 0;
  bool typed = false;
  for (std::string_view rest(padded.data(), raw.size()); !rest.empty(); rest.remove_prefix(unquoted.size())) {
    unquoted.Split(rest, /*final=*/true);
    if (unquoted.width() != columns_.size() + trailing_delimiter) return false;
    for (size_t place = 0; place < columns_.size(); ++place) {
      const std::string_view text = unquoted.cells()[place].text;
      if (text.find('"') != std::string_view::npos) continue;
      if (!columns_[place].Fits(text)) return false;
      typed = typed || (columns_[place].typed() && !IsNoValue(text));
    }
    ++lines;
  }
  // Text of two lines has the right number of commas by chance.
  return lines > 1 && columns_.size() > 1 && (typed || (lines - 1) * (columns_.size() - 1) >= 4);
}

}  // namespace weir::record
