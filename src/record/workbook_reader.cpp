#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "record/archives.h"
#include "record/batch_reader.h"
#include "record/read_limits.h"
#include "record/workbook.h"
#include "record/workbook_cells.h"
#include "record/xml_reader.h"

namespace weir::record {
namespace {

constexpr int64_t kSheetRows = 1 << 20;
constexpr int64_t kSheetColumns = 1 << 14;

// Of a shared or an inline string, whose start has just been read. Pronunciations are left out.
std::string RichText(XmlReader& xml, std::string_view element) {
  std::string text;
  for (bool spoken = false; !xml.Ends(element) && xml.Next();) {
    spoken = (spoken || xml.Starts("rPh")) && !xml.Ends("rPh");
    if (xml.Starts("t") && !spoken) text += xml.Text();
    if (text.size() > kMaxRecordBytes)
      throw BadData(fmt::format("a cell is larger than {} MiB", kMaxRecordMiB));
  }
  return UnescapeCell(std::move(text));
}

// What the sheets of a workbook share.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  explicit Workbook(std::string zip) : bytes(std::make_shared<const std::string>(std::move(zip))) {
    std::map<std::string, std::string> parts;
    for (XmlReader xml(Part("xl/_rels/workbook.xml.rels")); xml.Next();) {
      if (!xml.Starts("Relationship")) continue;
      const std::string target = xml.Attribute("Target");
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      const std::string type = xml.Attribute("Type");
      if (type.ends_with("/worksheet")) parts[xml.Attribute("Id")] = part;
      if (type.ends_with("/sharedStrings") && strings.empty()) ReadStrings(part);
      if (type.ends_with("/styles") && styles.empty()) ReadStyles(part);
    }
    for (XmlReader xml(Part("xl/workbook.xml")); xml.Next();) {
      if (xml.Starts("workbookPr"))
        from_1904 = from_1904 || xml.Attribute("date1904") == "1" || xml.Attribute("date1904") == "true";
      if (!xml.Starts("sheet")) continue;
      if (auto part = parts.extract(xml.Attribute("id")))
        sheets.push_back(
            {xml.Attribute("name"), part.mapped(), ToLower(xml.Attribute("state")).ends_with("hidden")});
    }
    if (sheets.empty()) throw BadData("it has no sheet, so it may be another kind of Office document");
  }

  std::unique_ptr<ByteSource> Part(const std::string& name) const {
    return OpenZipPart(SharedSource(bytes), name);
  }

  void ReadStrings(const std::string& part) {
    size_t size = 0;
    for (XmlReader xml(Part(part)); xml.Next();) {
      if (xml.Starts("si")) size += sizeof(std::string) + strings.emplace_back(RichText(xml, "si")).size();
      if (size > kMaxWorkbookMiB << 20)
        throw BadData(fmt::format("its strings come to more than {} MiB, the limit", kMaxWorkbookMiB));
    }
  }

  void ReadStyles(const std::string& part) {
    std::map<std::string, std::string> codes;
    bool of_cells = false;
    for (XmlReader xml(Part(part)); xml.Next() && !xml.Ends("cellXfs");) {
      of_cells = of_cells || xml.Starts("cellXfs");
      const std::string id = xml.Attribute("numFmtId");
      if (xml.Starts("numFmt")) codes[id] = xml.Attribute("formatCode");
      if (of_cells && xml.Starts("xf")) styles.push_back(StyleOfFormat(ParseInt(id).value_or(0), codes[id]));
    }
  }

  std::shared_ptr<const std::string> bytes;
  std::vector<Sheet> sheets;
  std::vector<std::string> strings;
  std::vector<CellStyle> styles;
  bool from_1904 = false;
};

// The cells of one sheet that have a value, in order.
class SheetCells {
 public:
  SheetCells(const Workbook& book, const Workbook::Sheet& sheet) : book_(book), xml_(book.Part(sheet.part)) {}

  bool Next() {
    while (xml_.Next()) {
      if (xml_.Starts("row")) {
        const int64_t before = row;
        row = ParseInt(xml_.Attribute("r")).value_or(row + 1);
        if (row <= before || row > kSheetRows) throw BadData("its rows are out of order");
        column = 0;
      } else if (xml_.Starts("c")) {
        ReadCell();
        if (!text.empty()) return true;
      }
    }
    return false;
  }

  int64_t row = 0;  // Both from 1.
  int64_t column = 0;
  std::string text;

 private:
  void ReadCell() {
    const std::string place = xml_.Attribute("r");
    int64_t named = 0;
    for (const char letter : place.substr(0, std::min<size_t>(place.find_first_of("0123456789"), 4)))
      named = named * 26 + (letter & 0x1F);
    if (row == 0 || (named != 0 && named <= column) || std::max(named, column + 1) > kSheetColumns)
      throw BadData("its cells are out of order");
    column = named != 0 ? named : column + 1;
    const std::string type = xml_.Attribute("t");
    const auto style = static_cast<size_t>(ParseInt(xml_.Attribute("s")).value_or(0));
    bool formula = false;
    text.clear();
    while (!xml_.Ends("c") && xml_.Next()) {
      formula = formula || xml_.Starts("f");
      if (xml_.Starts("v")) text = Value(xml_.Text(), type, style);
      if (xml_.Starts("is")) text = RichText(xml_, "is");
    }
    if (formula && text.empty() && type != "str")
      throw BadData(
          fmt::format("the formula in {} has no stored result; open the file in a spreadsheet, and save it",
                      Printable(Shorten(place, 20))));
  }

  std::string Value(std::string stored, std::string_view type, size_t style) const {
    if (type == "b") return stored == "1" ? "TRUE" : "FALSE";
    if (type.empty() || type == "n")
      return CellText(std::move(stored),
                      style < book_.styles.size() ? book_.styles[style] : CellStyle::kNumber,
                      book_.from_1904);
    if (type != "s") return UnescapeCell(std::move(stored));
    const auto index = static_cast<size_t>(ParseInt(stored).value_or(-1));
    if (index >= book_.strings.size()) throw BadData("a cell names a string that the workbook lacks");
    return book_.strings[index];
  }

  const Workbook& book_;
  XmlReader xml_;
};

// A sheet, and the columns that have values.
struct SheetExtent {
  const Workbook::Sheet* sheet = nullptr;
  int64_t first = kSheetColumns;
  int64_t last = 0;
};

SheetExtent ChooseSheet(const Workbook& book, const std::string& wanted) {
  SheetExtent chosen;
  std::vector<std::string> all;
  std::vector<std::string> filled;
  for (const Workbook::Sheet& sheet : book.sheets) {
    all.push_back(Printable(sheet.name));
    if (wanted.empty() ? sheet.hidden : sheet.name != wanted) continue;
    SheetExtent extent{&sheet};
    for (SheetCells cells(book, sheet); cells.Next();) {
      extent.first = std::min(extent.first, cells.column);
      extent.last = std::max(extent.last, cells.column);
    }
    if (extent.last > 0) filled.push_back(all.back());
    if (extent.last > 0 || chosen.sheet == nullptr) chosen = extent;
  }
  if (chosen.sheet == nullptr || filled.size() > 1) {
    throw BadData(fmt::format("it has {} {}; pick one with `read: {{sheet: NAME}}`",
                              all.size() > 1 ? "the sheets" : "the sheet",
                              Shorten(ListInWords(filled.empty() ? all : filled), 300)));
  }
  return chosen;
}

// Each row of the sheet is a line, so that messages give the row's number.
class SheetAsCsv final : public ByteSource {
 public:
  SheetAsCsv(std::unique_ptr<Workbook> book, SheetExtent extent)
      : book_(std::move(book)), extent_(extent), cells_(*book_, *extent.sheet), more_(cells_.Next()) {}

  size_t Read(char* buffer, size_t size) override {
    if (given_ == line_.size() && more_) NextLine();
    const size_t count = line_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  void NextLine() {
    line_.assign(cells_.row - row_ - 1, '\n');
    given_ = 0;
    row_ = cells_.row;
    int64_t column = extent_.first;
    for (; more_ && cells_.row == row_; more_ = cells_.Next()) {
      line_.append(cells_.column - column, ',');
      column = cells_.column;
      const bool plain =
          cells_.text.find_first_of(",\"\r\n") == std::string::npos && !cells_.text.starts_with(' ');
      line_ += plain ? cells_.text : '"' + ReplaceAll(cells_.text, "\"", "\"\"") + '"';
      if (line_.size() > 2 * kMaxRecordBytes)
        throw BadData(fmt::format("a row is larger than {} MiB, the limit", kMaxRecordMiB));
    }
    line_.append(extent_.last - column, ',') += '\n';
  }

  std::unique_ptr<Workbook> book_;
  SheetExtent extent_;
  SheetCells cells_;
  bool more_;
  int64_t row_ = 0;
  std::string line_;
  size_t given_ = 0;
};

}  // namespace

bool StartsAsWorkbook(Input& zip) {
  constexpr size_t kNameOffset = 30;
  const std::string_view start = zip.Want(2 * kNameOffset);
  const std::string_view name = start.substr(std::min(start.size(), kNameOffset));
  return name.starts_with("[Content_Types].xml") || name.starts_with("_rels/") ||
         name.starts_with("docProps/") || name.starts_with("xl/");
}

std::unique_ptr<Reader> OpenWorkbook(Input& zip, ReadOptions options) {
  Layout layout{.format = Format::kCsv, .compression = Compression::kWorkbook};
  std::string start(zip.view().substr(0, kExcerptBytes));
  try {
    if (zip.Want((kMaxWorkbookMiB << 20) + 1).size() > kMaxWorkbookMiB << 20)
      throw BadData(fmt::format("it is larger than {} MiB, the limit", kMaxWorkbookMiB));
    auto book = std::make_unique<Workbook>(zip.Cut(zip.view().size()));
    const SheetExtent extent = ChooseSheet(*book, options.sheet);
    layout.member = extent.sheet->name;
    layout.empty = extent.last == 0;
    options.encoding = Encoding::kUtf8;
    options.delimiter = ',';
    options.quotes = Quotes::kDoubled;
    options.decimal_comma = false;
    auto csv = std::make_unique<Input>(std::make_unique<SheetAsCsv>(std::move(book), extent));
    return OpenCsv(std::move(csv), layout, options);
  } catch (const BadData& bad) {
    layout.empty = true;
    return OpenUnreadable({std::move(start), 1, fmt::format("the workbook cannot be read: {}", bad.what())},
                          std::move(layout));
  }
}

}  // namespace weir::record
