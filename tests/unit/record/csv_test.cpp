#include "base/error.h"
#include "base/text.h"
#include "read_back.h"
#include "record/encoding.h"
#include "record/former_reading.h"

namespace weir::record {
namespace {

constexpr std::string_view kClean = "city,amount,note\nZürich,1.5,a\nKöln,20.25,\n";

std::string InEncoding(std::string_view text, const Encoding& encoding) {
  std::string bytes;
  EXPECT_TRUE(Converter(Encoding::kUtf8, encoding).Convert(text, bytes));
  return bytes;
}

Lines ProblemsInChunks(const std::string& text, size_t bytes) {
  const auto reader = OpenReader(StringSource(text), "f.csv");
  ReadBack joined;
  for (Chunk chunk; reader->NextChunk(chunk, bytes);) Drain(*reader->OpenChunk(std::move(chunk)), joined);
  return joined.problems;
}

}  // namespace

using ::testing::AllOf;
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
      InEncoding("\uFEFF" + clean, "utf-32le"),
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

TEST(Csv, AnEncodingIsDeclaredAndNeverGuessed) {
  for (const auto& [encoding, word] : {std::pair("windows-1251", "Москва"),
                                       {"windows-1252", "café €"},
                                       {"shift_jis", "東京"},
                                       {"iso-2022-jp", "東京"},
                                       {"utf-16le", "𝄞é"}}) {
    const std::string text = fmt::format("n,city\n1,{}\n", word);
    const std::string bytes = InEncoding(text, encoding);
    for (const size_t step : {1, 4096}) {
      const ReadBack read =
          ReadBatch(bytes, "f.csv", OptionsFrom(fmt::format("encoding: {}", encoding)), step);
      EXPECT_THAT(read.records, ElementsAre(fmt::format(R"({{"n":"1","city":"{}"}})", word)));
      EXPECT_EQ(WriteBatch(read.records, read.layout), bytes);
    }
    if (std::string_view(encoding).starts_with("iso")) continue;  // Its bytes are all ASCII.
    EXPECT_THAT(ReadBatch(bytes, "f.csv").problems, ElementsAre(HasSubstr("read: {encoding: ")));
  }
  EXPECT_THROW(OptionsFrom("encoding: klingon"), Error);
  EXPECT_THROW(OptionsFrom("encoding: utf-8//ignore"), Error);
  EXPECT_THROW(WriteBatch({R"({"a":"Москва"})"}, {.encoding = Encoding::kWindows1252}), Error);
}

TEST(Csv, WhatIsNoCharacterInTheDeclaredEncodingCostsOneRow) {
  const std::string half =
      InEncoding("a\nx", "utf-16le") + std::string("\x00\xD8", 2) + InEncoding("\ny\n", "utf-16le");
  const ReadBack read = ReadBatch(half, "f.csv", OptionsFrom("encoding: UTF-16LE"));
  EXPECT_THAT(read.records, ElementsAre(R"({"a":"y"})"));
  EXPECT_THAT(read.problems, ElementsAre(StartsWith("2: byte 2 of the row is not utf-16le")));
}

TEST(Csv, WhatWasStoredBeforeTheUpgradeReadsAsItDid) {
  const std::string text = "a,b\n" + Repeat("plain,1\n", 40000) + "caf\xE9 \x80,2\nTotal,40002\n";
  const FormerReading former{.through = Sequence{7}};
  const ReadBack read = ReadBatch(text, "f.csv", AsFormerlyRead({}, former, Sequence{7}));
  EXPECT_THAT(read.problems, IsEmpty());
  EXPECT_EQ(read.records.at(40000), R"({"a":"café €","b":"2"})");
  EXPECT_EQ(read.layout.encoding, Encoding::kWindows1252);
  EXPECT_EQ(ReadBatch(text, "f.csv", AsFormerlyRead({}, former, Sequence{8})).problems.size(), 2);
}

TEST(Csv, BackslashesEscapeQuotesWhereNothingElseAddsUp) {
  const std::string text = "id,name\n1,\"24\\\" screen\"\n2,\"a\\\\b, 5\\\"\"\n3,plain\n";
  const ReadBack read = ReadBatch(text, "f.csv");
  EXPECT_THAT(read.cells, ElementsAre("id:string=1 name:string=24\" screen",
                                      "id:string=2 name:string=a\\b, 5\"", "id:string=3 name:string=plain"));
  EXPECT_EQ(WriteBatch(read.records, read.layout), text);
  EXPECT_THAT(ReadBatch("id,path\n1,\"C:\\\"\n", "f.csv").cells, ElementsAre("id:string=1 path:string=C:\\"));

  const std::string late = "id,name\n" + Repeat("1,plain\n", 100000) + "2,\"24\\\" screen\"\n";
  EXPECT_THAT(ReadBatch(late, "f.csv").problems, ElementsAre(HasSubstr("quotes: backslash")));
  EXPECT_EQ(ReadBatch(late, "f.csv", OptionsFrom("quotes: backslash")).cells.back(),
            "id:string=2 name:string=24\" screen");
}

TEST(Csv, StrayQuotesDoNotSwallowRows) {
  const std::string text = "id,name,n\n1,nut,5\n2,\"big bolt,6\n3,pin,7\n4,rod 5\",8\n";
  const ReadBack read = ReadBatch(text, "f.csv");
  EXPECT_THAT(read.problems,
              ElementsAre(AllOf(StartsWith("3: a quote makes one cell of 3"), HasSubstr("quotes: none"))));
  EXPECT_EQ(read.records.size(), 3);
  EXPECT_EQ(ProblemsInChunks(text, 1000), read.problems);
  const ReadBack plain = ReadBatch(text, "f.csv", OptionsFrom("quotes: none"));
  EXPECT_EQ(plain.cells.at(1), "id:string=2 name:string=\"big bolt n:string=6");
  EXPECT_EQ(WriteBatch(plain.records, plain.layout), text);
  EXPECT_EQ(ReadBatch(text, "f.csv", OptionsFrom("quotes: doubled")).records.size(), 2);
  EXPECT_THAT(ReadBatch("id,address\n1,x\n2,\"Main St\nBath, UK\"\n", "f.csv").problems, IsEmpty());
}

TEST(Csv, ADelimiterMayEndEachRow) {
  EXPECT_EQ(ReadBatch("a,\n1,\n2,x\n", "f.csv").layout.columns.size(), 2);
  EXPECT_EQ(ReadBatch("a,\n1,\n", "f.csv", AsFormerlyRead({}, {Sequence{1}})).layout.columns.size(), 2);
  for (const std::string header : {"sku,qty,note", "sku,qty,note,", "Prices of the day\n\nsku,qty,note"}) {
    const std::string text = header + "\nA,1,x,\nB,2,,\nC,3,y,\n";
    const ReadBack read = ReadBatch(text, "f.csv");
    EXPECT_EQ(read.cells, ReadBatch("sku,qty,note\nA,1,x\nB,2,\nC,3,y\n", "f.csv").cells);
    EXPECT_EQ(WriteBatch(read.records, read.layout), text);
    EXPECT_THAT(ReadBatch(text + "D,4,\n", "f.csv").problems, ElementsAre(HasSubstr("end in a delimiter")));
    EXPECT_EQ(ReadBatch(text + Repeat("D,4,,\n", 300) + "E,5,x,y\n", "f.csv").problems.size(), 1);
  }
}

TEST(Csv, AFirstRowOfValuesIsNoHeader) {
  for (const char* text :
       {"1,2026-01-05,3.50\n2,2026-01-05,4\n", "ann,34\nbob,51\n", "7\n8\n", "2019,5\n2020,6\n"}) {
    const ReadBack read = ReadBatch(text, "f.csv");
    EXPECT_THAT(read.records, IsEmpty());
    EXPECT_THAT(read.problems, ElementsAre(HasSubstr("read: {columns:"))) << text;
    EXPECT_EQ(ReadBatch(text, "f.csv", OptionsFrom("header: true")).records.size(), 1);
  }
  for (const char* header : {"land,2019,2020", "land,1/22/20,1/23/20", "land,1,2", "land,count,50"})
    EXPECT_THAT(ReadBatch(std::string(header) + "\nPeru,5,6\n", "f.csv").problems, IsEmpty()) << header;
}

TEST(Csv, ARowOfTotalsNamesItsSetting) {
  const std::pair<std::string, std::string> files[] = {{"id,day,n\n1,a,2\n2,b,3\n", "Total,,5\n"},
                                                       {"shop,n\nnorth,2\nsouth,3\n", "GRAND TOTAL:,5\n\n"},
                                                       {"a;b;n\nx;y;2\nx;z;3\n", ";Summe;5"}};
  for (const auto& [clean, totals] : files) {
    const ReadBack read = ReadBatch(clean + totals, "f.csv", {}, 1);
    EXPECT_THAT(read.problems, ElementsAre(AllOf(StartsWith("4: "), HasSubstr("totals: skip"))));
    for (const size_t bytes : {1, 12, 1000})
      EXPECT_EQ(ProblemsInChunks(clean + totals, bytes), read.problems);
    const ReadBack skipped = ReadBatch(clean + totals, "f.csv", OptionsFrom("totals: skip"));
    EXPECT_EQ(skipped.cells, ReadBatch(clean, "f.csv").cells);
    EXPECT_THAT(skipped.problems, IsEmpty());
    EXPECT_EQ(ReadBatch(clean + totals, "f.csv", OptionsFrom("totals: keep")).records.size(), 3);
  }
  EXPECT_THAT(ReadBatch("firm,n\nBP,1\nTotal,2\nEni,3\n", "f.csv").problems, IsEmpty());
  EXPECT_THAT(ReadBatch("sex,n\n" + Repeat("f,1\nm,2\nTotal,3\n", 2), "f.csv").problems, IsEmpty());
}

TEST(Csv, ARowOfUnitsNamesItsSetting) {
  const std::string rows = "a,1.5,20\nb,2.5,21\n";
  for (const char* units : {",m/s,°C\n", "text,[m/s],[°C]\n", ",,°C\n"}) {
    const std::string text = "site,wind,heat\n" + (units + rows);
    const ReadBack read = ReadBatch(text, "f.csv");
    EXPECT_THAT(read.problems, ElementsAre(AllOf(StartsWith("2: "), HasSubstr("units: skip"))));
    EXPECT_EQ(ProblemsInChunks(text, 1000), read.problems);
    const ReadBack skipped = ReadBatch(text, "f.csv", OptionsFrom("units: skip"));
    EXPECT_EQ(skipped.cells, ReadBatch("site,wind,heat\n" + rows, "f.csv").cells);
    EXPECT_EQ(WriteBatch(skipped.records, skipped.layout), text);
    EXPECT_EQ(ReadBatch(text, "f.csv", OptionsFrom("units: keep")).records.size(), 3);
  }
  EXPECT_THAT(ReadBatch("site,wind,heat\nc,calm,19\n" + rows, "f.csv").problems, IsEmpty());
}

TEST(Csv, TheValuesOfOneColumnAreNoTitles) {
  EXPECT_THAT(ReadBatch("tag\nred\nteal\nblue;green\n", "f.csv").cells,
              ElementsAre("tag:string=red", "tag:string=teal", "tag:string=blue;green"));
  const ReadBack comma = ReadBatch("name\nAnn Lee\nBo Ray\nLee, Cy\n", "f.csv");
  EXPECT_EQ(comma.records.size(), 2);
  EXPECT_THAT(comma.problems, ElementsAre(HasSubstr("read: {delimiter:")));

  const std::string doubtful = "tags\nred;teal\nblue;green\n";
  EXPECT_THAT(ReadBatch(doubtful, "f.csv").problems, ElementsAre(HasSubstr("skip_rows: 1")));
  EXPECT_EQ(ReadBatch(doubtful, "f.csv", OptionsFrom("skip_rows: 1")).records.size(), 1);
  EXPECT_EQ(ReadBatch(doubtful, "f.csv", OptionsFrom("delimiter: tab")).records.size(), 2);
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

TEST(Csv, AFormerWindows1252FeedTakesAsciiAndUtf8Too) {
  const ReadOptions options = AsFormerlyRead({}, {.encoding = Encoding::kWindows1252});
  EXPECT_TRUE(ReadBatch("a\nx\n", "f.csv", options).layout.only_ascii);
  for (const char* text : {"a\né\n", "a\n\xE9\n"}) {
    EXPECT_THAT(ReadBatch(text, "f.csv", options).cells, ElementsAre("a:string=é"));
    EXPECT_FALSE(ReadBatch(text, "f.csv", options).layout.only_ascii);
  }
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
