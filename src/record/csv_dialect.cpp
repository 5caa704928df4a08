#include "record/csv_dialect.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"
#include "record/csv_row.h"
#include "record/csv_values.h"
#include "record/encoding.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

constexpr size_t kSampleBytes = 64 << 10;
constexpr size_t kShapeRows = 40;
constexpr size_t kValueRows = 200;

struct Sample {
  std::string_view text;
  bool final = false;
  char line_end = '\n';
  bool padded = false;
  Quotes quotes = Quotes::kDoubled;
};

struct RowShape {
  size_t start = 0;
  size_t width = 0;
  size_t filled = 0;
  size_t numbers = 0;
  bool open_ended = false;

  bool Matches(const RowShape& header) const {
    return width == header.width || (open_ended && width == header.width + 1);
  }
};

// Calls `visit(row, start)` for up to `most` rows that are not blank.
template <typename Visit>
void VisitRows(const Sample& sample, size_t at, char delimiter, size_t most, Visit visit) {
  CsvRow row(delimiter, sample.line_end, sample.padded, sample.quotes);
  while (at < sample.text.size() && most > 0) {
    if (row.Split(sample.text.substr(at), sample.final) != CsvRow::Status::kWhole) {
      at = std::min(sample.text.find(sample.line_end, at), sample.text.size()) + 1;
      --most;
      continue;
    }
    if (!row.blank()) {
      visit(row, at);
      --most;
    }
    at += row.size();
  }
}

std::vector<RowShape> ShapeRows(const Sample& sample, size_t at, char delimiter) {
  std::vector<RowShape> shapes;
  VisitRows(sample, at, delimiter, kShapeRows, [&](CsvRow& row, size_t start) {
    RowShape shape{.start = start, .width = row.width(), .open_ended = row.open_ended()};
    for (const Cell& cell : row.cells()) {
      shape.filled += !cell.text.empty();
      shape.numbers += StyleOfNumber(cell.text) != NumberStyle::kNone;
    }
    shapes.push_back(shape);
  });
  return shapes;
}

// The most common number of cells, and how many rows have it.
std::pair<size_t, size_t> UsualWidth(const std::vector<RowShape>& rows) {
  std::map<size_t, size_t> counts;
  for (const RowShape& row : rows) ++counts[row.width];
  std::pair<size_t, size_t> usual{1, 0};
  for (const auto& [width, count] : counts) {
    if (count >= usual.second || usual.first == 1) usual = {width, count};
  }
  return usual;
}

// Titles fill few cells and stand above a row of names. When in doubt the first row is the header, so
// that a row of data is never mistaken for one.
size_t FindHeader(const Sample& sample, const std::vector<RowShape>& rows) {
  const size_t width = UsualWidth(rows).first;
  for (size_t index = 0; index < rows.size(); ++index) {
    const RowShape& row = rows[index];
    const char first = sample.text[row.start];
    const bool unnamed_index = row.width == width && first != '#' && row.filled + 1 == width &&
                               std::string_view(",;\t|").find(first) != std::string_view::npos;
    const bool sparse = row.filled * 2 <= width && (row.width != width || row.filled <= 2) && !unnamed_index;
    if (sparse || (first == '#' && row.width != width)) continue;
    const bool names = row.numbers == 0 || (row.numbers < row.filled && rows[0].filled == 1 && width > 2);
    const bool rows_trail = row.width + 1 == width && index + 1 < rows.size() && rows[index + 1].Matches(row);
    return (row.width == width || rows_trail) && names ? index : 0;
  }
  return 0;
}

// Whether the lines above the header may as well be the values of a file with one column, the "header" being
// the first value with a delimiter in it.
bool MayBeOneColumn(const Sample& sample, const std::vector<RowShape>& rows, size_t header) {
  if (header == 0 || rows[header - 1].width != 1 || rows[0].width != 1) return false;
  const std::string_view title = sample.text.substr(rows[0].start, rows[header].start - rows[0].start);
  const auto below = std::span(rows).subspan(header + 1);
  if (title.starts_with('#') || CountByte(title, sample.line_end) > header ||
      std::ranges::any_of(below, [](const RowShape& row) { return row.numbers > 0; })) {
    return false;
  }
  const bool one_word = title.substr(0, title.find(sample.line_end)).find(' ') == std::string_view::npos;
  return one_word || (header >= 3 && below.empty()) || std::ranges::count(below, 1U, &RowShape::width) > 0;
}

bool IsOneColumn(const Sample& sample, const std::vector<RowShape>& rows) {
  return MayBeOneColumn(sample, rows, FindHeader(sample, rows)) &&
         std::ranges::count(rows, 1U, &RowShape::width) * 2 > std::ssize(rows);
}

// Backslashes are escapes if the quotes add up only then.
Quotes ChooseQuotes(const Sample& sample, size_t start, char delimiter) {
  if (sample.text.find("\\\"") == std::string_view::npos) return Quotes::kDoubled;
  const auto faults = [&](Quotes quotes) {
    CsvRow row(delimiter, sample.line_end, /*padded=*/false, quotes);
    size_t count = 0;
    for (size_t at = start; at < sample.text.size();) {
      const CsvRow::Status status = row.Split(sample.text.substr(at), sample.final);
      if (status == CsvRow::Status::kNeedsMore) break;
      if (status == CsvRow::Status::kOpenQuote) return count + 1;
      count += row.loose_quote();
      at += row.size();
    }
    return count;
  };
  return faults(Quotes::kDoubled) > 0 && faults(Quotes::kBackslash) == 0 ? Quotes::kBackslash
                                                                         : Quotes::kDoubled;
}

char ChooseDelimiter(const Sample& sample, size_t at, char expected) {
  char best = expected;
  std::tuple<size_t, size_t> best_score;
  for (const char delimiter : {expected, ',', ';', '\t', '|'}) {
    if (sample.text.substr(at, kSampleBytes).find(delimiter) == std::string_view::npos) continue;
    if (delimiter == best && std::get<0>(best_score) > 0) continue;
    const std::vector<RowShape> rows = ShapeRows(sample, at, delimiter);
    if (rows.empty() || IsOneColumn(sample, rows)) continue;
    const RowShape& header = rows[FindHeader(sample, rows)];
    const size_t width = header.width;
    const size_t agreeing =
        std::count_if(rows.begin(), rows.end(), [&](const RowShape& row) { return row.Matches(header); });
    // A delimiter that the first line lacks must be borne out by most rows.
    if (width < 2 || (rows[0].width == 1 && agreeing * 2 <= rows.size() && rows.size() > 6)) continue;
    if (std::tuple(agreeing, width) > best_score) {
      best_score = {agreeing, width};
      best = delimiter;
    }
  }
  return best;
}

void NameColumns(std::span<const Cell> headings, Layout& layout) {
  std::unordered_set<std::string> written;
  for (const Cell& heading : headings) written.emplace(Trim(heading.text));
  std::unordered_set<std::string> taken;
  for (const Cell& heading : headings) {
    const size_t place = layout.columns.size() + 1;
    std::string name(Trim(heading.text));
    if (name.empty() || taken.contains(name)) {
      name = fmt::format("{}_{}", name.empty() ? "column" : name, place);
      while (written.contains(name) || taken.contains(name)) name += '_';
    }
    if (name != heading.text) layout.headings.emplace_back(name, heading.text);
    taken.insert(name);
    layout.columns.push_back(std::move(name));
  }
}

struct ColumnEvidence {
  size_t values = 0;  // Without those that might be null.
  size_t codes = 0;
  size_t numbers = 0;
  size_t points = 0;
  size_t commas = 0;
  size_t doubtful_points = 0;
  size_t doubtful_commas = 0;
  bool grouped = false;

  void Add(std::string_view text) {
    if (text.empty() || SpellingOfNull(text) != NullSpelling::kNo) return;
    const NumberStyle style = StyleOfNumber(text);
    ++values;
    numbers += style != NumberStyle::kNone;
    points += style == NumberStyle::kPoint;
    commas += style == NumberStyle::kComma;
    doubtful_points += style == NumberStyle::kPointOrGroups;
    doubtful_commas += style == NumberStyle::kCommaOrGroups;
    grouped = grouped || (style == NumberStyle::kComma && text.find('.') != std::string_view::npos);
    codes += text.size() <= 5 &&
             std::all_of(text.begin(), text.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
  }
  bool numeric() const { return numbers > 0 && numbers * 10 >= values * 9; }
};

bool NamesAPlace(std::string_view column) {
  const std::string lower = ToLower(column);
  for (const char* word : {"country", "iso", "region", "continent"}) {
    if (lower.find(word) != std::string::npos) return true;
  }
  return false;
}

// Calls `visit(cells, start)` for the first rows of data that are as wide as they should be.
template <typename Visit>
void VisitData(const Sample& sample, const Layout& layout, const CsvDialect& dialect, Visit visit) {
  VisitRows(sample, dialect.header_bytes, layout.delimiter, kValueRows, [&](CsvRow& row, size_t start) {
    if (row.width() == layout.columns.size() + layout.trailing_delimiter)
      visit(row.cells().first(layout.columns.size()), start);
  });
}

bool RowsTrail(const Sample& sample, const Layout& layout, const CsvDialect& dialect) {
  const std::vector<RowShape> rows = ShapeRows(sample, dialect.header_bytes, layout.delimiter);
  const auto trails = [&](const RowShape& row) {
    return row.open_ended && row.width == layout.columns.size() + 1;
  };
  return std::ranges::count_if(rows, trails) * 2 > std::ssize(rows);
}

// A last column with neither a heading nor values is only a delimiter at each line's end.
void DropEmptyLastColumn(const Sample& sample, Layout& layout, const CsvDialect& dialect) {
  if (layout.headings.empty() || layout.columns.size() < 2 ||
      layout.headings.back() != std::pair(layout.columns.back(), std::string())) {
    return;
  }
  bool empty = true;
  VisitData(sample, layout, dialect,
            [&](std::span<const Cell> cells, size_t) { empty = empty && cells.back().text.empty(); });
  if (!empty) return;
  layout.columns.pop_back();
  layout.headings.pop_back();
  layout.trailing_delimiter = layout.header_trails = true;
}

// Looks for a first row that is no header, and a second that is no record.
void JudgeFirstRows(const Sample& sample, const ReadOptions& options, Layout& layout, CsvDialect& dialect) {
  UsualRows later(layout.columns.size());
  dialect.usual = later;
  std::optional<size_t> first;
  VisitData(sample, layout, dialect, [&](std::span<const Cell> cells, size_t start) {
    dialect.usual.Add(cells);
    if (first) later.Add(cells);
    first = first.value_or(start);
  });
  if (!layout.header) return;
  CsvRow row(layout.delimiter, sample.line_end, sample.padded, sample.quotes);
  row.Split(sample.text.substr(layout.title.size()), sample.final);
  if (!options.header && dialect.usual.IsValues(row.cells())) {
    dialect.problem =
        "the first row holds values, so the header seems to be missing; list the names in `read: {columns: "
        "[...]}`, or set `read: {header: true}` if these are the names";
  }
  if (first != dialect.header_bytes || options.skip_units == false) return;
  row.Split(sample.text.substr(dialect.header_bytes), sample.final);
  if (!later.IsUnits(row.cells())) return;
  dialect.usual = std::move(later);
  dialect.starts_with_units = !options.skip_units;
  if (dialect.starts_with_units) return;
  layout.units = sample.text.substr(dialect.header_bytes, row.size());
  dialect.header_bytes += row.size();
}

void JudgeValues(const Sample& sample, const ReadOptions& options, Layout& layout, CsvDialect& dialect) {
  std::vector<ColumnEvidence> evidence(layout.columns.size());
  VisitData(sample, layout, dialect, [&](std::span<const Cell> cells, size_t) {
    for (const Cell& cell : cells) evidence[cell.field - 1].Add(cell.text);
  });
  ColumnEvidence all;
  for (const ColumnEvidence& column : evidence) {
    if (!column.numeric()) continue;
    all.points += column.points;
    all.commas += column.commas;
    all.doubtful_points += column.doubtful_points;
    all.doubtful_commas += column.doubtful_commas;
  }
  // Semicolons are what spreadsheets write where the comma is the decimal mark. Between commas a
  // quoted "1,5" stays text, for the detectors to report as a change of format.
  const bool usual = layout.delimiter == ';' && all.points + all.doubtful_points == 0;
  layout.decimal_comma = options.decimal_comma.value_or(layout.delimiter != ',' && (all.commas > 0 || usual));
  layout.decimals_seen = all.points + all.commas > 0;
  dialect.comma_in_doubt = !options.decimal_comma && all.commas == 0 && all.doubtful_commas > 0;

  for (size_t index = 0; index < evidence.size(); ++index) {
    const ColumnEvidence& column = evidence[index];
    const bool keeps_points =
        (column.points > 0 && column.commas == 0) || (column.values > 0 && !column.numeric());
    if (layout.decimal_comma && keeps_points) layout.point_columns.push_back(layout.columns[index]);
    dialect.columns.push_back({
        .na_is_code =
            column.values > 0 ? column.codes * 10 >= column.values * 8 : NamesAPlace(layout.columns[index]),
        .numeric = column.numeric(),
        .decimal_comma = layout.decimal_comma && !keeps_points,
        .has_fractions = column.commas > 0,
        .grouped = column.grouped || options.decimal_comma.has_value(),
    });
  }
}

// Line ends inside quotes don't count: spreadsheets put a bare line feed there, whatever ends their rows.
void JudgeLineEnds(std::string_view text, Layout& layout) {
  const std::string before_cell = std::string(",;\t| \r\n\"") + layout.delimiter;
  size_t returns = 0;
  size_t feeds = 0;
  bool return_first = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && (at == 0 || before_cell.find(text[at - 1]) != std::string::npos)) {
      const size_t close = text.find('"', at + 1);
      if (close != std::string_view::npos) at = close;
    } else if (text[at] == '\r') {
      return_first = return_first || feeds == 0;
      ++returns;
    } else if (text[at] == '\n' && feeds++ == 0) {
      layout.crlf = at > 0 && text[at - 1] == '\r';
    }
  }
  layout.cr_only = !layout.crlf && return_first && returns > 2 * feeds;
}

Sample TakeSample(Input& input, Layout& layout) {
  std::string_view text = input.Want(kSampleBytes);
  while (CountByte(text, '\n') + CountByte(text, '\r') < kShapeRows && text.size() <= kMaxRecordBytes) {
    const bool more = input.More();
    text = input.view();
    if (!more) break;
  }
  if (text.find('\r') != std::string_view::npos) JudgeLineEnds(text, layout);
  return {text, input.ended() && input.damage().empty(), layout.cr_only ? '\r' : '\n'};
}

size_t SkipLines(const Sample& sample, size_t count) {
  size_t at = 0;
  for (; count > 0 && at < sample.text.size(); --count) {
    at = std::min(sample.text.find(sample.line_end, at), sample.text.size() - 1) + 1;
  }
  return at;
}

// `id, name, amount`
bool IsPadded(const Sample& sample, size_t at, char delimiter) {
  const std::string_view header = sample.text.substr(at, sample.text.find(sample.line_end, at) - at);
  for (size_t place = 0; place + 1 < header.size(); ++place) {
    if (header[place] == delimiter && header[place + 1] != ' ') return false;
  }
  return header.find(std::string{delimiter, ' '}) != std::string_view::npos;
}

// Reads the header at `at`, or says what is wrong with it.
std::string ReadHeader(const Sample& sample, size_t at, Layout& layout, CsvDialect& dialect) {
  CsvRow row(layout.delimiter, sample.line_end, sample.padded, sample.quotes);
  const CsvRow::Status status = row.Split(sample.text.substr(at), sample.final);
  if (status == CsvRow::Status::kOpenQuote) return "a quote in the header is never closed";
  if (status == CsvRow::Status::kNeedsMore)
    return fmt::format("the header is larger than {} MiB", kMaxRecordMiB);
  if (row.width() > kMaxFields) {
    return fmt::format("the header has {}, and the limit is {}", Count(row.width(), "column"),
                       Count(kMaxFields, "field"));
  }
  if (FindInvalidUtf8(row.raw()) != std::string_view::npos) {
    return "the header " + NotInEncoding(layout.encoding);
  }
  NameColumns(row.cells(), layout);
  dialect.header_bytes = at + row.size();
  return {};
}

}  // namespace

CsvDialect SniffCsv(Input& input, const ReadOptions& options, Layout& layout) {
  layout.delimiter = options.delimiter.value_or(layout.delimiter);
  Sample sample = TakeSample(input, layout);
  sample.quotes = options.quotes.value_or(Quotes::kDoubled);
  size_t start = SkipLines(sample, options.skip_rows.value_or(0));
  const std::string_view text = sample.text;
  // Excel takes a first line of `sep=;` as the delimiter.
  if (text.starts_with("sep=") && text.size() > 5 && (text[5] == '\r' || text[5] == '\n') &&
      text[4] != '\0' && text[4] != '"' && text[4] != '\r' && text[4] != '\n') {
    layout.delimiter = options.delimiter.value_or(text[4]);
    start = std::max(start, SkipLines(sample, 1));
  } else {
    layout.delimiter =
        options.delimiter ? *options.delimiter : ChooseDelimiter(sample, start, layout.delimiter);
  }

  layout.quotes = sample.quotes =
      options.quotes ? *options.quotes : ChooseQuotes(sample, start, layout.delimiter);

  CsvDialect dialect;
  layout.header = options.columns.empty();
  if (layout.header) {
    const std::vector<RowShape> rows = ShapeRows(sample, start, layout.delimiter);
    const size_t first_text = text.find_first_not_of(std::string{layout.delimiter} + " \t\r\n", start);
    if (first_text == std::string_view::npos) {
      dialect.header_bytes = text.size();
      return dialect;
    }
    // Otherwise the first row could not be split, and reading it as the header says why.
    if (!rows.empty() && rows[0].start <= first_text) {
      const bool one_column = rows[0].width == 1 && UsualWidth(rows).second * 2 <= rows.size();
      const bool untitled = options.skip_rows || (one_column && rows.size() > 6) || IsOneColumn(sample, rows);
      const size_t header = untitled ? 0 : FindHeader(sample, rows);
      start = rows[header].start;
      if (!options.header && !options.delimiter && MayBeOneColumn(sample, rows, header)) {
        dialect.problem = fmt::format(
            "the first line can be a title, or the heading of the only column; set `read: {{skip_rows: {}}}` "
            "for a title, or else a `delimiter` that no value holds",
            header);
        return dialect;
      }
    }
    layout.padded = sample.padded = IsPadded(sample, start, layout.delimiter);
    dialect.problem = ReadHeader(sample, start, layout, dialect);
  } else {
    layout.columns = options.columns;
    dialect.header_bytes = start;
  }
  layout.title = text.substr(0, start);
  if (!dialect.problem.empty()) return dialect;
  layout.trailing_delimiter = RowsTrail(sample, layout, dialect);
  if (!layout.trailing_delimiter && !options.keeps_last_column &&
      layout.compression != Compression::kWorkbook)
    DropEmptyLastColumn(sample, layout, dialect);
  JudgeFirstRows(sample, options, layout, dialect);
  JudgeValues(sample, options, layout, dialect);
  return dialect;
}

}  // namespace weir::record
