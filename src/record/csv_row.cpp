#include "record/csv_row.h"

#include "record/byte_search.h"
#include "record/read_limits.h"

namespace weir::record {

inline const char* CsvRow::CellEnd(const char* at, const char* end) const {
  for (; at < end; at += ByteBlock::kSize) {
    const ByteBlock block(at);
    const uint32_t stops = block.Equal(delimiter_) | block.Equal(line_end_);
    if (stops != 0) return std::min(at + std::countr_zero(stops), end);
  }
  return end;
}

CsvRow::Status CsvRow::Split(std::string_view text, bool final) {
  loose_quote_ = false;
  ascii_ = !padded_ && SplitPlain(text);
  return ascii_ ? Status::kWhole : SplitAny(text, final);
}

// The usual row, which is ASCII, has no quote and is no wider than those before, in one pass. The NUL
// after the text ends the search.
bool CsvRow::SplitPlain(std::string_view text) {
  const char delimiter = delimiter_;
  const char line_end = line_end_;
  Cell* cell = cells_.data();
  const Cell* const last = cell + cells_.size();
  const char* start = text.data();
  for (const char* at = start;; at += ByteBlock::kSize) {
    const ByteBlock block(at);
    const uint32_t stops = block.Equal(line_end) | block.Equal('"') | block.Outside(1);
    const uint32_t first_stop = stops & -stops;
    for (uint32_t ends = (block.Equal(delimiter) & (first_stop - 1)) | first_stop; ends != 0;
         ends &= ends - 1) {
      if (cell == last) return false;
      const char* end = at + std::countr_zero(ends);
      cell->type = Json::Type::kString;
      cell++->text = {start, end};
      start = end + 1;
    }
    if (stops != 0) break;
  }
  if (start[-1] != line_end) return false;
  width_ = cell - cells_.data();
  raw_ = text.substr(0, start - 1 - text.begin());
  size_ = raw_.size() + 1;
  lines_ = 1;
  if (raw_.ends_with('\r')) {
    raw_.remove_suffix(1);
    cell[-1].text.remove_suffix(1);
  }
  return true;
}

CsvRow::Status CsvRow::SplitAny(std::string_view text, bool final) {
  const char* at = text.data();
  const char* const end = text.end();
  size_t width = 0;
  lines_ = 1;
  misquoted_ = false;
  unescaped_.clear();
  for (;; at += 1 + (padded_ && at[1] == ' ')) {
    std::string_view content;
    if (*at == '"' && quotes_ != Quotes::kNone) {
      at = QuotedCell(at, text, content);
      if (at == nullptr) return final || misquoted_ ? Status::kOpenQuote : Status::kNeedsMore;
    } else {
      const char* start = at;
      at = CellEnd(at, end);
      content = {start, at};
      if (*at != delimiter_ && content.ends_with('\r')) content.remove_suffix(1);
    }
    if (width == cells_.size() && width <= kMaxFields) [[unlikely]] {
      cells_.push_back({.field = static_cast<FieldId>(width + 1)});
    }
    if (width < cells_.size()) {
      cells_[width].type = Json::Type::kString;
      cells_[width].text = content;
    }
    ++width;
    if (*at != delimiter_) break;
  }
  if (at == end && !final) return Status::kNeedsMore;
  width_ = width;
  raw_ = text.substr(0, at - text.begin());
  size_ = raw_.size() + (at != end);
  if (raw_.ends_with('\r')) raw_.remove_suffix(1);
  return Status::kWhole;
}

size_t CsvRow::ClosingQuote(std::string_view rest, bool& escapes) const {
  const auto find = [&](size_t from) {
    return quotes_ == Quotes::kBackslash ? rest.find_first_of("\"\\", from) : rest.find('"', from);
  };
  size_t at = find(0);
  for (; at != std::string_view::npos && (rest[at] == '\\' || rest.data()[at + 1] == '"'); at = find(at + 2))
    escapes = true;
  return at;
}

// A backslash before anything but a quote or a backslash is text.
std::string_view CsvRow::Unescape(std::string_view content, size_t row_bytes) {
  unescaped_.reserve(row_bytes + kCellPadding);  // So that earlier views stay valid.
  const size_t offset = unescaped_.size();
  for (size_t place = 0; place < content.size(); ++place) {
    const bool escape = content[place] == '"' || (quotes_ == Quotes::kBackslash && content[place] == '\\' &&
                                                  (content[place + 1] == '"' || content[place + 1] == '\\'));
    if (escape) ++place;
    unescaped_ += content[place];
  }
  return std::string_view(unescaped_).substr(offset);
}

// Returns the delimiter or line end after the cell, or null if its quote is not closed properly.
const char* CsvRow::QuotedCell(const char* at, std::string_view text, std::string_view& content) {
  const std::string_view rest(at + 1, text.end());
  bool escapes = false;
  const size_t close = ClosingQuote(rest, escapes);
  if (close == std::string_view::npos) return nullptr;
  content = rest.substr(0, close);
  const size_t breaks = CountByte(content, line_end_);
  lines_ += breaks;

  const char* after = content.end() + 1;
  while (*after != delimiter_ && *after != line_end_ && (*after == ' ' || *after == '\r')) ++after;
  if (after != text.end() && *after != delimiter_ && *after != line_end_) {
    // `"5" bolts` on one line is a cell written without escapes; over several lines, a lost quote.
    loose_quote_ = true;
    misquoted_ = breaks > 0;
    if (misquoted_) return nullptr;
    after = CellEnd(after, text.end());
    content = {at, after};
    if (*after != delimiter_ && content.ends_with('\r')) content.remove_suffix(1);
  } else if (escapes) {
    content = Unescape(content, text.size());
  }
  return after;
}

bool CsvRow::blank() const {
  for (const char byte : raw_) {
    if (byte != delimiter_ && !IsJsonSpace(byte) && byte != '\x1A') return false;  // DOS ends a file with 1A.
  }
  return true;
}

}  // namespace weir::record
