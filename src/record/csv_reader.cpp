#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "record/batch_reader.h"
#include "record/byte_search.h"
#include "record/csv_dialect.h"
#include "record/csv_row.h"
#include "record/csv_values.h"
#include "record/encoding.h"
#include "record/former_reading.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

class CsvReader final : public BatchReader {
 public:
  CsvReader(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options)
      : BatchReader(std::move(input), std::move(layout)),
        nulls_(options.nulls),
        skip_totals_(options.skip_totals),
        quotes_declared_(options.quotes.has_value()) {
    if (options.former_windows_1252 && !options.encoding && !layout_.byte_order_mark) {
      input_ = DecodeUtf8OrWindows1252(std::move(input_), layout_);
    }
    dialect_ = SniffCsv(*input_, options, layout_);
    row_ = NewRow(layout_.quotes);
    try {
      for (const std::string& column : layout_.columns) fields_.Child(0, column);
    } catch (const BadData& bad) {
      dialect_.problem = bad.what();
    }
    if (!dialect_.problem.empty()) return;
    line_ += CountByte(input_->view().substr(0, dialect_.header_bytes), line_end());
    input_->Consume(dialect_.header_bytes);
  }

  CsvReader(std::string rows, const CsvReader& whole)
      : BatchReader(std::make_unique<Input>(std::move(rows)), whole.layout_),
        nulls_(whole.nulls_),
        skip_totals_(whole.skip_totals_),
        quotes_declared_(whole.quotes_declared_),
        is_chunk_(true),
        dialect_(whole.dialect_),
        row_(NewRow(layout_.quotes)) {}

  // A null keeps its spelling, so that it is written back as it came.
  Json Current() const override {
    Json record = Json::Object();
    record.members().reserve(record_.cells.size());
    for (const Cell& cell : record_.cells)
      record.members().push_back({layout_.columns[cell.field - 1], cell.text});
    return record;
  }

  bool splittable() const override { return true; }

  bool NextChunk(Chunk& chunk, size_t bytes) override {
    if (done_ || !dialect_.problem.empty() || dialect_.starts_with_units) return CutOneRecord(chunk);
    const std::string_view text = input_->Want(bytes);
    const std::string_view lines =
        WithoutLastTotals(text.substr(0, text.substr(0, bytes).rfind(line_end()) + 1));
    // Only a line with a quote can start a row that goes on in the next.
    size_t size = 0;
    while (size < lines.size()) {
      const size_t quote = lines.find('"', size);
      size = quote == std::string_view::npos ? lines.size() : lines.rfind(line_end(), quote) + 1;
      if (size == lines.size() || row_.Split(text.substr(size), false) != CsvRow::Status::kWhole ||
          !HasItsWidth() || SwallowsRows() || (row_.loose_quote() && row_.lines() > 1)) {
        break;
      }
      size += row_.size();
    }
    if (size > 0) {
      CutChunk(chunk, size, line_end());
      return true;
    }
    return CutOneRecord(chunk);
  }

  std::unique_ptr<Reader> OpenChunk(Chunk chunk) const override {
    if (!chunk.problem.empty()) return Reader::OpenChunk(std::move(chunk));
    return Continue(std::make_unique<CsvReader>(std::move(chunk.bytes), *this), chunk.first_line);
  }

 private:
  char line_end() const { return layout_.cr_only ? '\r' : '\n'; }

  std::string Blanks() const { return std::string(" \t\r\n\x1A") + layout_.delimiter; }
  CsvRow NewRow(Quotes quotes) const { return {layout_.delimiter, line_end(), layout_.padded, quotes}; }
  std::span<Cell> RowCells() { return row_.cells().first(layout_.columns.size()); }

  bool HasItsWidth() const {
    return layout_.trailing_delimiter ? row_.width() == layout_.columns.size() + 1 && row_.open_ended()
                                      : row_.width() == layout_.columns.size();
  }

  bool SwallowsRows() const {
    return row_.lines() > 1 && !quotes_declared_ &&
           dialect_.usual.IsSeveralRows(row_.raw(), NewRow(Quotes::kNone), layout_.trailing_delimiter);
  }

  // Only this reader can tell whether the batch ends with such a row. `lines` starts the input's view.
  std::string_view WithoutLastTotals(std::string_view lines) {
    const size_t last = lines.rfind(line_end(), lines.find_last_not_of(Blanks())) + 1;
    const bool labelled = row_.Split(input_->view().substr(last), false) == CsvRow::Status::kWhole &&
                          HasTotalsLabel(row_.cells());
    return labelled ? lines.substr(0, last) : lines;
  }

  // Reads on if nothing in sight follows the row, and then splits that again.
  bool IsLastRow() {
    if (is_chunk_) return false;
    const size_t size = row_.size();
    const auto is_last = [&] {
      return input_->view().find_first_not_of(Blanks(), size) == std::string_view::npos;
    };
    while (is_last() && input_->view().size() <= kMaxRecordBytes && input_->More()) {
    }
    row_.Split(input_->view(), input_->ended());
    return is_last();
  }

  bool IsTotals() {
    if (skip_totals_ == false || !HasTotalsLabel(RowCells())) return false;
    const bool last = IsLastRow();
    return dialect_.usual.IsTotals(RowCells(), last);
  }

  bool Advance() override {
    if (!dialect_.problem.empty()) return RefuseBatch();
    while (!done_) {
      const std::string_view text = input_->view();
      const bool final = input_->ended() && input_->damage().empty();
      if (final && text.empty()) break;
      record_.line = line_;
      const CsvRow::Status status = row_.Split(text, final);
      if (status == CsvRow::Status::kNeedsMore && text.size() <= kMaxRecordBytes) {
        done_ = input_->ended();
        if (done_) return ReportDamage();
        input_->More();
      } else if (status != CsvRow::Status::kWhole) {
        return RefuseQuote("a quote is opened and never closed");
      } else if (row_.blank()) {
        TakeRow();
      } else if (!HasItsWidth() || !IsTotals()) {
        return ReadRow();
      } else {
        TakeRow();
        if (!skip_totals_) return RefuseOddRow("totals");
      }
    }
    return false;
  }

  bool RefuseOddRow(std::string_view what) {
    return Unreadable(row_.raw(),
                      fmt::format("the row seems to hold {0}; set `read: {{{0}: skip}}` to pass over it, or "
                                  "`{{{0}: keep}}` if it is a record",
                                  what));
  }

  std::string_view FirstLine() const { return input_->view().substr(0, input_->view().find(line_end())); }

  bool MayEscapeQuotes() const {
    return !quotes_declared_ && layout_.quotes == Quotes::kDoubled &&
           FirstLine().find("\\\"") != std::string_view::npos;
  }

  bool RefuseQuote(std::string_view cause) {
    return RefuseLine(fmt::format("{}; {}", cause,
                                  MayEscapeQuotes()
                                      ? "if backslashes escape quotes, set `read: {quotes: backslash}`"
                                      : "if quotes are plain text, set `read: {quotes: none}`"));
  }

  bool RefuseWidth() {
    const std::string cause =
        fmt::format("the row has {}, but the {} has {}", Count(row_.width(), "cell"),
                    layout_.header ? "header" : "list under `read: {columns: ...}`", layout_.columns.size());
    if (layout_.trailing_delimiter) return RefuseLine(cause + " and the other rows end in a delimiter");
    if (layout_.columns.size() > 1) return RefuseLine(cause);
    return RefuseLine(cause +
                      "; for one column, set `read: {delimiter: ...}` to a character that no value holds");
  }

  bool ReadRow() {
    const std::string_view raw = row_.raw();
    if (row_.loose_quote() && MayEscapeQuotes()) return RefuseQuote("text follows a cell's closing quote");
    if (!HasItsWidth()) {
      if (row_.lines() > 1) return RefuseQuote("a quote is not closed where its cell should end");
      if (raw.find('\0') == std::string_view::npos) return RefuseWidth();
    } else if (SwallowsRows()) {
      return RefuseLine(
          fmt::format("a quote makes one cell of {} lines that each look like a row; set `read: "
                      "{{quotes: none}}` if quotes are plain text, or `{{quotes: {}}}` if it is one cell",
                      row_.lines(), Name(layout_.quotes)));
    }
    TakeRow();
    if (std::exchange(dialect_.starts_with_units, false)) return RefuseOddRow("units");
    if (raw.size() > kMaxRecordBytes) return TooLarge(raw);
    if (!row_.ascii() && AsciiPrefix(raw) != raw.size()) {
      if (raw.find('\0') != std::string_view::npos)
        return Unreadable(raw, "the row holds NUL bytes, so it is not text");
      if (const size_t at = FindInvalidUtf8(raw); at != std::string_view::npos) {
        return Unreadable(raw, fmt::format("byte {} of the row {}", at + 1, NotInEncoding(layout_.encoding)));
      }
    }
    record_.raw = raw;
    record_.problem = {};
    record_.cells = RowCells();
    MarkNulls();
    if (layout_.decimal_comma) ReadDecimalCommas();
    return true;
  }

  void MarkNulls() {
    const bool declared = nulls_.has_value();
    for (Cell& cell : RowCells()) {
      if (declared) {
        if (std::find(nulls_->begin(), nulls_->end(), cell.text) != nulls_->end())
          cell.type = Json::Type::kNull;
      } else if (MayBeNull(cell.text)) [[unlikely]] {
        const CsvColumn& column = dialect_.columns[cell.field - 1];
        const NullSpelling spelling = SpellingOfNull(cell.text);
        if (spelling == NullSpelling::kAlways ||
            (spelling == NullSpelling::kUnlessCode && !column.na_is_code) ||
            (spelling == NullSpelling::kAmongNumbers && column.numeric)) {
          cell.type = Json::Type::kNull;
        }
      }
    }
  }

  void ReadDecimalCommas() {
    numbers_.clear();
    numbers_.reserve(row_.size() + kCellPadding);  // So that views of it stay valid.
    for (Cell& cell : RowCells()) {
      const CsvColumn& column = dialect_.columns[cell.field - 1];
      const NumberStyle style = column.decimal_comma ? StyleOfNumber(cell.text) : NumberStyle::kNone;
      if (style == NumberStyle::kNone || style == NumberStyle::kInteger || style == NumberStyle::kPoint)
        continue;
      if (style == NumberStyle::kSpaced && !column.has_fractions) continue;
      if ((style == NumberStyle::kPointOrGroups && !column.grouped) ||
          (style == NumberStyle::kCommaOrGroups && dialect_.comma_in_doubt)) {
        Unreadable(row_.raw(),
                   fmt::format("a number like {} in column `{}` can be a fraction or a whole number with its "
                               "thousands marked; set `read: {{decimal: comma}}` or `{{decimal: point}}`",
                               style == NumberStyle::kPointOrGroups ? "1.234" : "1,234",
                               Printable(layout_.columns[cell.field - 1])));
        return;
      }
      const size_t offset = numbers_.size();
      AppendWithPoint(cell.text, numbers_);
      cell.text = std::string_view(numbers_).substr(offset);
    }
  }

  void TakeRow() {
    input_->Consume(row_.size());
    line_ += row_.lines();
  }

  // Gives up one line only, so that a lost quote does not take the rows after it along.
  bool RefuseLine(std::string problem) {
    std::string_view line = FirstLine();
    ++line_;
    if (line.size() > kMaxRecordBytes) {
      TooLarge(line);
      input_->SkipPast(line_end());
      return true;
    }
    input_->Consume(std::min(line.size() + 1, input_->view().size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return Unreadable(line, std::move(problem));
  }

  bool RefuseBatch() {
    if (std::exchange(done_, true)) return false;
    record_.line = 1 + CountByte(layout_.title, line_end());
    return ReportDamage() || Unreadable(input_->view().substr(0, kExcerptBytes), dialect_.problem);
  }

  std::optional<std::vector<std::string>> nulls_;
  std::optional<bool> skip_totals_;
  bool quotes_declared_;
  bool is_chunk_ = false;
  CsvDialect dialect_;
  CsvRow row_{',', '\n'};
  std::string numbers_;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Reader> OpenCsv(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options) {
  layout.format = Format::kCsv;
  return std::make_unique<CsvReader>(std::move(input), std::move(layout), options);
}

}  // namespace weir::record
