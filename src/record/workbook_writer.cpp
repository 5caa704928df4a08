#include "base/error.h"
#include "base/text.h"
#include "record/archives.h"
#include "record/csv_row.h"
#include "record/workbook.h"
#include "record/workbook_cells.h"

namespace weir::record {
namespace {

// @ stands for the address that all of the format's names share.
constexpr std::pair<const char*, std::string_view> kFixedParts[] = {
    {"[Content_Types].xml",
     R"(<Types xmlns="@/package/2006/content-types">)"
     R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
     R"(<Override PartName="/xl/workbook.xml" ContentType="%.sheet.main+xml"/>)"
     R"(<Override PartName="/xl/styles.xml" ContentType="%.styles+xml"/>)"
     R"(<Override PartName="/xl/worksheets/sheet1.xml" ContentType="%.worksheet+xml"/></Types>)"},
    {"_rels/.rels",
     R"(<Relationships xmlns="@/package/2006/relationships"><Relationship Id="r1" Target="xl/workbook.xml")"
     R"( Type="@/officeDocument/2006/relationships/officeDocument"/></Relationships>)"},
    {"xl/_rels/workbook.xml.rels",
     R"(<Relationships xmlns="@/package/2006/relationships"><Relationship Id="r1")"
     R"( Target="worksheets/sheet1.xml" Type="@/officeDocument/2006/relationships/worksheet"/>)"
     R"(<Relationship Id="r2" Target="styles.xml" Type="@/officeDocument/2006/relationships/styles"/>)"
     R"(</Relationships>)"},
    {"xl/styles.xml",
     R"(<styleSheet xmlns="@/spreadsheetml/2006/main"><fonts><font/></fonts>)"
     R"(<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>)"
     R"(<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="14" applyNumberFormat="1"/>)"
     R"(<xf numFmtId="22" applyNumberFormat="1"/><xf numFmtId="21" applyNumberFormat="1"/></cellXfs>)"
     R"(<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)"},
};

// % stands for the start of its content types.
std::string SpeltOut(std::string_view xml) {
  return ReplaceAll(ReplaceAll(xml, "@", "http://schemas.openxmlformats.org"), "%",
                    "application/vnd.openxmlformats-officedocument.spreadsheetml");
}

std::string ColumnLetters(size_t place) {
  return (place >= 26 ? ColumnLetters(place / 26 - 1) : "") + static_cast<char>('A' + place % 26);
}

class WorkbookSink final : public FinishingSink {
 public:
  WorkbookSink(ByteSink& out, const Layout& layout)
      : zip_(WriteArchive(out, Compression::kZip, kFixedParts[0].first)),
        row_(layout.delimiter, '\n', layout.padded) {
    for (const auto& [name, xml] : kFixedParts) {
      if (name != kFixedParts[0].first) zip_->NextFile(name);
      zip_->Write(SpeltOut(xml));
    }
    zip_->NextFile("xl/workbook.xml");
    zip_->Write(SpeltOut(
        R"(<workbook xmlns="@/spreadsheetml/2006/main" xmlns:r="@/officeDocument/2006/relationships">)"));
    zip_->Write(fmt::format(R"(<sheets><sheet name="{}" sheetId="1" r:id="r1"/></sheets></workbook>)",
                            layout.member.empty() ? "Sheet1" : EscapeCell(layout.member)));
    zip_->NextFile("xl/worksheets/sheet1.xml");
    zip_->Write(SpeltOut(R"(<worksheet xmlns="@/spreadsheetml/2006/main"><sheetData>)"));
  }

  void Write(std::string_view csv) override {
    Input text(std::move(rest_.append(csv)));
    for (; !text.view().empty() && row_.Split(text.view(), false) == CsvRow::Status::kWhole;
         text.Consume(row_.size()))
      WriteRow();
    rest_ = text.view();
  }

  void Finish() override {
    zip_->Write("</sheetData></worksheet>");
    zip_->Finish();
  }

 private:
  void WriteRow() {
    std::string xml = fmt::format(R"(<row r="{}">)", ++rows_);
    for (const Cell& cell : row_.cells()) {
      if (cell.text.empty()) continue;
      xml += fmt::format(R"(<c r="{}{}" )", ColumnLetters(cell.field - 1), rows_);
      if (const std::optional<NumberCell> number = CellOfText(cell.text)) {
        xml += fmt::format(R"(s="{}"><v>{}</v></c>)", static_cast<int>(number->style), number->stored);
      } else if (cell.text == "TRUE" || cell.text == "FALSE") {
        xml += fmt::format(R"(t="b"><v>{:d}</v></c>)", cell.text == "TRUE");
      } else {
        xml += fmt::format(R"(t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>)",
                           EscapeCell(cell.text));
      }
    }
    zip_->Write(xml + "</row>");
  }

  std::unique_ptr<ZipSink> zip_;
  CsvRow row_;
  std::string rest_;  // The start of a row.
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<FinishingSink> WriteWorkbook(ByteSink& out, const Layout& layout) {
  if (layout.format != Format::kCsv || layout.encoding != Encoding::kUtf8 || layout.byte_order_mark ||
      layout.cr_only)
    Fail(ErrorCode::kInvalid,
         "a workbook cannot be written in that layout; add `compression: none` to the step");
  return std::make_unique<WorkbookSink>(out, layout);
}

}  // namespace weir::record
