#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "record/layout.h"
#include "record/record.h"

namespace weir::record {

// Splits CSV rows. A quote inside a cell that does not start with one is text.
class CsvRow {
 public:
  enum class Status {
    kWhole,
    kNeedsMore,  // The text ends first.
    kOpenQuote,  // A quote is never closed, or closes on a later line in the middle of a cell.
  };

  // With `padded`, one space after a delimiter belongs to it.
  CsvRow(char delimiter, char line_end, bool padded = false, Quotes quotes = Quotes::kDoubled)
      : delimiter_(delimiter), line_end_(line_end), padded_(padded), quotes_(quotes) {}

  // Splits the row that starts `text`, which must be the end of an Input's view. `final` says that no
  // more text will come. Cells are strings, and the Nth has the field N + 1.
  Status Split(std::string_view text, bool final);

  // Past kMaxFields cells are counted, but not kept.
  size_t width() const { return width_; }
  std::span<Cell> cells() { return {cells_.data(), std::min(width_, cells_.size())}; }
  std::string_view raw() const { return raw_; }  // Without its line end.
  size_t size() const { return size_; }          // With it.
  size_t lines() const { return lines_; }
  // Whether the row is known to be ASCII without NUL.
  bool ascii() const { return ascii_; }
  // Nothing but delimiters and white space.
  bool blank() const;
  // Whether text follows a cell's closing quote.
  bool loose_quote() const { return loose_quote_; }
  // Whether the row ends in a delimiter.
  bool open_ended() const { return width_ > 1 && width_ <= cells_.size() && cells_[width_ - 1].text.empty(); }

 private:
  bool SplitPlain(std::string_view text);
  Status SplitAny(std::string_view text, bool final);
  const char* QuotedCell(const char* at, std::string_view text, std::string_view& content);
  size_t ClosingQuote(std::string_view rest, bool& escapes) const;
  std::string_view Unescape(std::string_view content, size_t row_bytes);
  const char* CellEnd(const char* at, const char* end) const;

  char delimiter_;
  char line_end_;
  bool padded_;
  Quotes quotes_;
  std::vector<Cell> cells_;
  size_t width_ = 0;
  std::string_view raw_;
  size_t size_ = 0;
  size_t lines_ = 0;
  bool ascii_ = false;
  bool misquoted_ = false;
  bool loose_quote_ = false;
  std::string unescaped_;
};

}  // namespace weir::record
