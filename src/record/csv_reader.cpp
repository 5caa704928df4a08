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
#include "record/read_limits.h"

namespace weir::record {
namespace {

class CsvReader final : public BatchReader {
 public:
  CsvReader(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options)
      : BatchReader(std::move(input), std::move(layout)), nulls_(options.nulls) {
    if (!options.encoding && !layout_.byte_order_mark && layout_.encoding == Encoding::kUtf8) {
      input_ = DecodeUtf8OrWindows1252(std::move(input_), layout_);
    }
    dialect_ = SniffCsv(*input_, options, layout_);
    row_ = CsvRow(layout_.delimiter, line_end(), layout_.padded);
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
        dialect_(whole.dialect_),
        row_(layout_.delimiter, line_end(), layout_.padded) {}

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
    if (done_ || !dialect_.problem.empty()) return CutOneRecord(chunk);
    const std::string_view text = input_->Want(bytes);
    const std::string_view lines = text.substr(0, text.substr(0, bytes).rfind(line_end()) + 1);
    // Only a line with a quote can start a row that goes on in the next.
    size_t size = 0;
    while (size < lines.size()) {
      const size_t quote = lines.find('"', size);
      size = quote == std::string_view::npos ? lines.size() : lines.rfind(line_end(), quote) + 1;
      if (size == lines.size() || row_.Split(text.substr(size), false) != CsvRow::Status::kWhole ||
          row_.width() != layout_.columns.size()) {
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
        return RefuseLine("a quote is opened and never closed");
      } else if (row_.blank()) {
        TakeRow();
      } else {
        return ReadRow();
      }
    }
    return false;
  }

  bool ReadRow() {
    const std::string_view raw = row_.raw();
    if (row_.width() != layout_.columns.size()) {
      if (row_.lines() > 1) return RefuseLine("a quote is not closed where its cell should end");
      if (raw.find('\0') == std::string_view::npos) {
        return RefuseLine(fmt::format("the row has {}, but the {} has {}", Count(row_.width(), "cell"),
                                      layout_.header ? "header" : "list under `read: {columns: ...}`",
                                      layout_.columns.size()));
      }
    }
    TakeRow();
    if (raw.size() > kMaxRecordBytes) return TooLarge(raw);
    if (!row_.ascii() && AsciiPrefix(raw) != raw.size()) {
      if (raw.find('\0') != std::string_view::npos)
        return Unreadable(raw, "the row holds NUL bytes, so it is not text");
      if (const size_t at = FindInvalidUtf8(raw); at != std::string_view::npos) {
        return Unreadable(raw,
                          fmt::format("byte {} of the row is not {} like the rest; if the whole file has "
                                      "another encoding, set `read: {{encoding: ...}}`",
                                      at + 1, Name(layout_.encoding)));
      }
    }
    record_.raw = raw;
    record_.problem = {};
    record_.cells = row_.cells();
    MarkNulls();
    if (layout_.decimal_comma) ReadDecimalCommas();
    return true;
  }

  void MarkNulls() {
    const bool declared = nulls_.has_value();
    for (Cell& cell : row_.cells()) {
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
    for (Cell& cell : row_.cells()) {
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
    std::string_view line = input_->view();
    line = line.substr(0, line.find(line_end()));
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
