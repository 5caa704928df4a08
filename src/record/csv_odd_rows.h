#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "record/csv_row.h"

// Tells the CSV rows that are no records: a header's stand-in, units, totals, and several rows inside one
// stray pair of quotes.
namespace weir::record {

// What a file's first rows show about its columns.
class UsualRows {
 public:
  explicit UsualRows(size_t columns = 0) : columns_(columns) {}

  // Each row that is as wide as the header, in order.
  void Add(std::span<const Cell> row);

  // These two judge a row that was not added.
  bool IsValues(std::span<const Cell> header) const;
  bool IsUnits(std::span<const Cell> row) const;
  // For a row with HasTotalsLabel. `last` says that the batch ends with it.
  bool IsTotals(std::span<const Cell> row, bool last) const;
  // For a row of several lines: whether each would be a sound row if quotes were text.
  bool IsSeveralRows(std::string_view raw, CsvRow unquoted, bool trailing_delimiter) const;

 private:
  struct Column {
    size_t filled = 0;
    size_t numbers = 0;
    size_t years = 0;
    size_t dates = 0;

    bool typed() const { return filled > 0 && (numbers == filled || dates == filled); }
    bool Fits(std::string_view text) const;
  };

  std::vector<Column> columns_;
  size_t rows_ = 0;
  size_t totals_ = 0;  // Rows with such a label, which count for nothing else.
};

// Whether the row's first value is a word such as "Total".
bool HasTotalsLabel(std::span<const Cell> row);

}  // namespace weir::record
