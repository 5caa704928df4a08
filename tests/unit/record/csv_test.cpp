#include "base/error.h"
#include "base/text.h"
#include "read_back.h"
#include "record/encoding.h"

namespace weir::record {
namespace {

constexpr std::string_view kClean = "city,amount,note\nZürich,1.5,a\nKöln,20.25,\n";

std::string InEncoding(std::string_view text, Encoding encoding) {
  std::string bytes;
  AppendEncoded(text, encoding, bytes);
  return bytes;
}

}  // namespace

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(Csv, ReadsQuotesAndCountsLines) {
  const ReadBack read =
      ReadBatch("a,b\n\"x,\"\"y\"\"\",\"two\nlines\"\n5\" bolt,\"5\" nut\nshort\n", "f.csv");
  EXPECT_THAT(read.records,
              ElementsAre(R"({"a":"x,\"y\"","b":"two\nlines"})", R"({"a":"5\" bolt","b":"\"5\" nut"})"));
  EXPECT_THAT(read.problems, ElementsAre("5: the row has 1 cell, but the header has 2"));
}

TEST(Csv, ALostQuoteCostsOneLine) {
  for (const char* after : {"3,4\n5,6\n", "3,4\n\"5\",6\n"}) {
    const ReadBack read = ReadBatch(std::string("a,b\n1,\"oops\n") + after, "f.csv");
    EXPECT_THAT(read.problems, ElementsAre(StartsWith("2: a quote")));
    EXPECT_THAT(read.records, ElementsAre(R"({"a":"3","b":"4"})", R"({"a":"5","b":"6"})"));
  }
}

TEST(Csv, RowsWiderThanTheHeaderDoNotBecomeTheHeader) {
  const ReadBack read = ReadBatch("a,b,c\n" + Repeat("w,x,y,z\n", 9), "f.csv");
  EXPECT_THAT(read.layout.columns, ElementsAre("a", "b", "c"));
  EXPECT_EQ(read.problems.size(), 9);
}

TEST(Csv, EmptyAndRepeatedHeadingsGetNamesAndAreWrittenBack) {
  const std::string text = ",a,a, b\n1,2,3,4\n";
  const ReadBack read = ReadBatch(text, "f.csv");
  EXPECT_THAT(read.layout.columns, ElementsAre("column_1", "a", "a_3", "b"));
  EXPECT_EQ(WriteBatch(read.records, read.layout), text);
}

TEST(Csv, FilesAsPeopleSaveThemReadLikeTheCleanOneAndAreWrittenBackAlike) {
  const std::string clean(kClean);
  const std::string variants[] = {
      "\xEF\xBB\xBF" + clean,
      ReplaceAll(clean, "\n", "\r\n"),
      ReplaceAll(clean, "\n", "\r"),
      ReplaceAll(clean, ",", "\t"),
      ReplaceAll(clean, ",", "|"),
      ReplaceAll(clean, ",", ", "),
      ReplaceAll(clean, ",", ";"),
      ReplaceAll(ReplaceAll(clean, ",", ";"), ".", ","),
      "sep=;\n" + ReplaceAll(clean, ",", ";"),
      "\xFF\xFE" + InEncoding(clean, Encoding::kUtf16Le),
      "\xFE\xFF" + InEncoding(clean, Encoding::kUtf16Be),
      InEncoding(clean, Encoding::kUtf16Le),
      InEncoding(clean, Encoding::kWindows1252),
      "Sales report\nMade 2024-01-05\n\n" + clean,
      "Sales report,,\n,,\n" + clean,
      "# exported by a tool, version 2\n" + clean,
  };
  const ReadBack expected = ReadBatch(clean, "f.csv");
  for (const std::string& variant : variants) {
    for (const size_t step : {1, 4096}) {
      const ReadBack read = ReadBatch(variant, "f.csv", {}, step);
      EXPECT_EQ(read.cells, expected.cells) << Printable(variant);
      EXPECT_EQ(WriteBatch(read.records, read.layout), variant);
      EXPECT_NE(DescribeLayout(read.layout), DescribeLayout(expected.layout));
    }
  }
  EXPECT_EQ(ReadBatch(ReplaceAll(clean, "\n", "\n\n,,\n"), "f.csv").cells, expected.cells);
}

TEST(Csv, Windows1252IsNoticedLateInALongFile) {
  const ReadBack read = ReadBatch("a,b\n" + Repeat("plain,1\n", 40000) + "caf\xE9 \x80,2\n", "f.csv");
  EXPECT_EQ(read.records.back(), R"({"a":"café €","b":"2"})");
  EXPECT_EQ(read.layout.encoding, Encoding::kWindows1252);
}

TEST(Csv, AStrayByteInUtf8CostsOneRow) {
  const ReadBack read = ReadBatch("a\né\nö\nx\xE9\n", "f.csv");
  EXPECT_EQ(read.records.size(), 2);
  EXPECT_THAT(read.problems, ElementsAre(StartsWith("4: byte 2 of the row is not utf-8")));
}

TEST(Csv, SpellingsOfNullAreNullsThatKeepTheirText) {
  const std::string text = "code,n,plan\nDE,1,Gold\nNA,NA,None\nFR,None,NULL\n";
  const ReadBack read = ReadBatch(text, "f.csv");
  EXPECT_EQ(read.cells.at(1), "code:string=NA n:null=NA plan:string=None");
  EXPECT_EQ(read.cells.at(2), "code:string=FR n:null=None plan:null=NULL");
  EXPECT_EQ(WriteBatch(read.records, read.layout), text);
  EXPECT_THAT(ReadBatch("country,n\nNA,NA\n", "f.csv").cells, ElementsAre("country:string=NA n:null=NA"));
  EXPECT_THAT(ReadBatch("a,b\nNULL,-99\n", "f.csv", OptionsFrom("nulls: ['-99']")).cells,
              ElementsAre("a:string=NULL b:null=-99"));
}

TEST(Csv, ANumberThatCanBeReadTwoWaysNamesTheOption) {
  const std::string text = "a;b\nx;1,234\n";
  EXPECT_THAT(ReadBatch(text, "f.csv").problems, ElementsAre(HasSubstr("decimal: comma")));
  EXPECT_THAT(ReadBatch(text, "f.csv", OptionsFrom("decimal: comma")).cells,
              ElementsAre("a:string=x b:string=1.234"));
  EXPECT_THAT(ReadBatch("a;b\n1.2;1.234,5\n2.0;2.000\n", "f.csv").cells,
              ElementsAre("a:string=1.2 b:string=1234.5", "a:string=2.0 b:string=2000"));
}

TEST(Csv, SpacesMarkThousandsOnlyAmongFractions) {
  EXPECT_THAT(ReadBatch("a;phone\n1\u00A0234,5;612 345\n2 000;612 346\n", "f.csv").cells,
              ElementsAre("a:string=1234.5 phone:string=612 345", "a:string=2000 phone:string=612 346"));
}

TEST(Csv, AsciiShowsNoEncoding) {
  EXPECT_TRUE(ReadBatch("a\nx\n", "f.csv").layout.only_ascii);
  EXPECT_FALSE(ReadBatch("a\né\n", "f.csv").layout.only_ascii);
}

TEST(Csv, OptionsSettleTheHeader) {
  EXPECT_THAT(ReadBatch("1,2\n", "f.csv", OptionsFrom("columns: [a, b]")).records,
              ElementsAre(R"({"a":"1","b":"2"})"));
  EXPECT_THAT(ReadBatch("x,y\na:b\n1:2\n", "f", OptionsFrom("{skip_rows: 1, delimiter: ':'}")).records,
              ElementsAre(R"({"a":"1","b":"2"})"));
  EXPECT_THROW(OptionsFrom("delimiter: ab"), Error);
}

TEST(Csv, JudgesLineEndsOutsideQuotes) {
  EXPECT_THAT(ReadBatch("a,b\r1,\"x\ny\nz\"\r", "f.csv").records, ElementsAre(R"({"a":"1","b":"x\ny\nz"})"));
  EXPECT_TRUE(ReadBatch("\"a\nb\",c\r\n1,2\r\n", "f.csv").layout.crlf);
}

TEST(CsvWriter, QuotesHeadingsThatWouldPassForTheDialect) {
  for (const std::string header : {"\"sep=\",\"\"\n", "\"a\",\" b\"\n"}) {
    const ReadBack read = ReadBatch(header + "1, 2\n", "f.csv");
    EXPECT_EQ(ReadBatch(WriteBatch(read.records, read.layout), "f.csv").records, read.records);
  }
}

TEST(CsvWriter, WritesNestedValuesNullsAndDottedKeys) {
  const Lines records = {R"({"a.b":1,"c":{"d":null,"e":[1,2]}})", R"({"a.b":null})"};
  ColumnCollector collector;
  for (const std::string& record : records) collector.Add(Json::Parse(record));
  const Layout layout{.format = Format::kCsv, .columns = collector.columns()};
  const std::string text = WriteBatch(records, layout);
  EXPECT_EQ(text, "a.b,c.d,c.e\n1,,\"[1,2]\"\n\"\",,\n");
  EXPECT_THAT(ReadBatch(text, "f.csv").records,
              ElementsAre(R"({"a.b":"1","c.d":"","c.e":"[1,2]"})", R"({"a.b":"","c.d":"","c.e":""})"));
  EXPECT_THROW(WriteBatch({R"({"other":1})"}, layout), Error);
  EXPECT_THROW(WriteBatch({R"({"a.b":1,"a":{"b":2}})"}, layout), Error);
}

}  // namespace weir::record
