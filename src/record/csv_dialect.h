#pragma once

#include <string>
#include <vector>

#include "record/csv_odd_rows.h"
#include "record/input.h"
#include "record/reader.h"

namespace weir::record {

// How one column's cells are read.
struct CsvColumn {
  bool na_is_code = false;
  bool numeric = false;
  bool decimal_comma = false;
  bool has_fractions = false;
  bool grouped = false;  // It has shown points between thousands, so 1.234 is a whole number.
};

struct CsvDialect {
  std::vector<CsvColumn> columns;
  UsualRows usual;
  bool starts_with_units = false;  // And no setting says what to do with them.
  size_t header_bytes = 0;         // Up to the first row of data.
  std::string problem;             // Why the batch cannot be read at all.
  // The file does not show whether 1,234 is a fraction or a thousand.
  bool comma_in_doubt = false;
};

// Works out the delimiter, the quotes, the header, the decimal mark and the spellings of null from the first
// rows, and fills in the CSV part of `layout`. Consumes nothing.
CsvDialect SniffCsv(Input& input, const ReadOptions& options, Layout& layout);

}  // namespace weir::record
