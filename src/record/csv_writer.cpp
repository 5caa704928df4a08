#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "record/csv_values.h"
#include "record/text_output.h"

namespace weir::record {
namespace {

using VisitColumn = std::function<void(const std::string& column, const Json& value)>;

void VisitColumns(const Json& object, const std::string& prefix, const VisitColumn& visit) {
  for (const auto& [key, value] : object.members()) {
    if (!value.members().empty()) {
      VisitColumns(value, prefix + key + '.', visit);
    } else if (prefix.empty()) {
      visit(key, value);
    } else {
      visit(prefix + key, value);
    }
  }
}

class CsvWriter final : public Writer {
 public:
  CsvWriter(ByteSink& out, const Layout& layout)
      : out_(out, layout),
        columns_(layout.columns),
        delimiter_(layout.delimiter),
        separator_(std::string(1, delimiter_) + (layout.padded ? " " : "")),
        quotes_(layout.quotes),
        row_end_(layout.trailing_delimiter ? std::string(1, delimiter_) : ""),
        needs_quotes_{delimiter_, '"', '\r', '\n'},
        commas_(columns_.size(), layout.decimal_comma) {
    // With one column no delimiter shows, so a reader might take any of the usual ones for it.
    if (columns_.size() == 1) needs_quotes_ += ",;\t|";
    for (size_t place = 0; place < columns_.size(); ++place) places_.emplace(columns_[place], place);
    for (const std::string& column : layout.point_columns) {
      if (places_.contains(column)) commas_[places_[column]] = false;
    }
    out_.Write(layout.title);
    if (layout.header && !columns_.empty()) WriteHeader(layout);
    out_.Write(layout.units);
  }

  void Write(const Json& record) override {
    if (!record.is_object())
      Fail(ErrorCode::kInvalid, "a record must be an object, not {}", Name(record.type()));
    if (columns_.empty()) Fail(ErrorCode::kInvalid, "a record without fields cannot be written as CSV");
    values_.assign(columns_.size(), nullptr);
    size_t next = 0;
    VisitColumns(record, {}, [&](const std::string& column, const Json& value) {
      if (value.is_null()) return;
      const size_t place = next < columns_.size() && columns_[next] == column ? next : PlaceOf(column);
      if (values_[place] != nullptr) {
        Fail(ErrorCode::kInvalid, "a record has two values for the CSV column `{}`", Printable(column));
      }
      values_[place] = &value;
      next = place + 1;
    });
    row_.clear();
    for (size_t place = 0; place < values_.size(); ++place) {
      if (place > 0) row_ += separator_;
      if (values_[place] != nullptr) AppendValue(*values_[place], commas_[place]);
    }
    row_ += row_end_;
    WriteRow();
  }

  void WriteRaw(std::string_view raw) override { out_.WriteLine(raw); }
  void Finish() override { out_.Finish(); }

 private:
  void WriteHeader(const Layout& layout) {
    std::vector<std::string> headings = columns_;
    for (const auto& [column, heading] : layout.headings) {
      if (places_.contains(column)) headings[places_[column]] = heading;
    }
    // Without quotes, these would pass for a mark of the dialect.
    const bool like_mark = headings[0].starts_with("sep=") || headings[0].starts_with("\xEF\xBB\xBF");
    const bool like_padding = !layout.padded && headings.size() > 1 &&
                              std::all_of(headings.begin() + 1, headings.end(),
                                          [](const auto& text) { return text.starts_with(' '); });
    for (size_t place = 0; place < headings.size(); ++place) {
      if (place > 0) row_ += separator_;
      AppendCell(headings[place], like_mark || like_padding);
    }
    if (layout.header_trails) row_ += row_end_;
    WriteRow();
  }

  size_t PlaceOf(const std::string& column) const {
    const auto found = places_.find(column);
    if (found == places_.end())
      Fail(ErrorCode::kInvalid, "the CSV header has no column for `{}`", Printable(column));
    return found->second;
  }

  void AppendValue(const Json& value, bool decimal_comma) {
    if (value.is_array() || value.is_object()) return AppendCell(value.Dump());
    const NumberStyle style = decimal_comma ? StyleOfNumber(value.text()) : NumberStyle::kNone;
    const bool has_point = style == NumberStyle::kPoint || style == NumberStyle::kPointOrGroups;
    if (has_point && value.text().find(',') == std::string::npos) {
      return AppendCell(ReplaceAll(value.text(), ".", ","));
    }
    AppendCell(value.text());
  }

  void AppendCell(std::string_view text, bool quoted = false) {
    if (quotes_ == Quotes::kNone) {
      if (text.find_first_of(std::string{delimiter_, '\r', '\n'}) != std::string_view::npos)
        Fail(ErrorCode::kInvalid,
             "a value holds the delimiter or a line end, which `quotes: none` cannot write");
      row_ += text;
    } else if (!quoted && text.find_first_of(needs_quotes_) == std::string_view::npos) {
      row_ += text;
    } else if (quotes_ == Quotes::kBackslash) {
      row_ += '"' + ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\"", "\\\"") + '"';
    } else {
      row_ += '"' + ReplaceAll(text, "\"", "\"\"") + '"';
    }
  }

  // A row with nothing in it would be skipped as blank, so its first cell is quoted.
  void WriteRow() {
    if (row_.find_first_not_of(std::string{delimiter_, ' ', '\t', '\x1A'}) == std::string::npos) {
      if (quotes_ == Quotes::kNone)
        Fail(ErrorCode::kInvalid, "`quotes: none` cannot write a row without values");
      row_.insert(std::min(row_.find(delimiter_), row_.size()), 1, '"');
      row_.insert(0, 1, '"');
    }
    out_.WriteLine(row_);
  }

  TextOutput out_;
  std::vector<std::string> columns_;
  char delimiter_;
  std::string separator_;
  Quotes quotes_;
  std::string row_end_;
  std::string needs_quotes_;
  std::vector<bool> commas_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<const Json*> values_;
  std::string row_;
};

}  // namespace

std::unique_ptr<Writer> OpenCsvWriter(ByteSink& out, const Layout& layout) {
  return std::make_unique<CsvWriter>(out, layout);
}

void ColumnCollector::Add(const Json& record) {
  VisitColumns(record, {}, [&](const std::string& column, const Json&) {
    if (known_.insert(column).second) columns_.push_back(column);
  });
}

}  // namespace weir::record
