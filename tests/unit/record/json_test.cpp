#include "base/error.h"
#include "read_back.h"

namespace weir::record {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TEST(JsonLines, FlattensDepthFirst) {
  EXPECT_THAT(
      ReadBatch(R"({"a":{"b":[1,{"c":null}]},"x.y":"é\n\u00e9\ud83d\ude00","t":true})", "f.jsonl").cells,
      ElementsAre("a:object= a.b:array= a.b[]:number=1 a.b[]:object= a.b[].c:null= "
                  "\"x.y\":string=é\né😀 t:boolean=true"));
}

TEST(JsonLines, NumbersKeepTheirDigits) {
  const std::string line = R"({"a":1.0,"b":123456789012345678901234567890,"c":1e999,"d":-0,"e":47.50})";
  EXPECT_THAT(ReadBatch(line, "f.jsonl").records, ElementsAre(line));
}

TEST(JsonLines, ABadLineCostsOnlyItself) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"a":"open)", "no closing quote"},
      {R"({"a":1,})", "a key in double quotes"},
      {R"({"a":01})", "needless 0"},
      {R"({"a":1.})", "a digit"},
      {R"({"a":NaN})", "JSON has no NaN"},
      {R"({"a":[1,2)", "the record ends"},
      {R"({"a":1}{"a":2})", "end of the line"},
      {R"({"a":"\q"})", "escape"},
      {"{\"a\":\"caf\xE9\"}", "not UTF-8"},
      {"[1]", "an array"},
      {"42", "must be a JSON object"},
      {std::string("\0\1\2", 3), "must be a JSON object"},
  };
  for (const auto& [line, cause] : cases) {
    const ReadBack read = ReadBatch("{\"a\":1}\r\n\n" + line + "\n{\"a\":2}", "f.jsonl");
    EXPECT_THAT(read.records, ElementsAre(R"({"a":1})", R"({"a":2})")) << line;
    EXPECT_THAT(read.problems, ElementsAre(AllOf(StartsWith("3: "), HasSubstr(cause))));
    EXPECT_EQ(read.raws.at(1), line);
  }
}

TEST(JsonLines, ARepeatedKeyKeepsBothValues) {
  const ReadBack read = ReadBatch(R"({"a":1,"a":2,"b":3})", "f.jsonl");
  EXPECT_THAT(read.cells, ElementsAre("a:number=1 a#2:number=2 b:number=3"));
  EXPECT_THAT(read.records, ElementsAre(R"({"a":1,"a":2,"b":3})"));
}

TEST(JsonLines, KeysThatDifferLateAreToldApart) {
  const std::string stem(40, 'k');
  const Lines lines = {"{\"" + stem + "a\":1}", "{\"" + stem + "b\":2}", "{\"" + stem + "\":3}"};
  EXPECT_EQ(ReadBatch(lines[0] + "\n" + lines[1] + "\n" + lines[2], "f.jsonl").records, lines);
}

TEST(JsonLines, ALineIsOneRecordEvenIfItLooksWrapped) {
  const std::string line = R"({"data":[{"a":1},{"a":2}]})";
  EXPECT_THAT(ReadBatch(line, "f.jsonl").records, ElementsAre(line));
}

TEST(JsonDocument, FindsTheRecords) {
  const std::pair<std::string, std::string> cases[] = {
      {R"([{"a":1}, {"a":2}])", ""},
      {"[{\"a\":1}]\n[{\"a\":2}]", ""},
      {"[\n{\"a\":1},\n{\"a\":2}\n]", ""},
      {"{\"a\":1}\n{\"a\":2}\n", ""},
      {"{\n \"a\": 1\n}\n{\n \"a\": 2\n}\n", ""},
      {R"({"runid":7,"data":[{"a":1},{"a":2}]})", "data"},
      {"{\"orders\":[\n{\"a\":1},\n{\"a\":2}\n]}", "orders"},
      {R"({"links":[{"href":"a very long address"}],"r":{"results":[{"a":1},{"a":2}]},"n":2})", "r.results"},
  };
  for (const auto& [text, wrapper] : cases) {
    for (const char* name : {"f.json", "stdin"}) {
      const ReadBack read = ReadBatch(text, name, {}, 3);
      EXPECT_THAT(read.records, ElementsAre(R"({"a":1})", R"({"a":2})")) << text;
      EXPECT_THAT(read.problems, IsEmpty());
      EXPECT_EQ(read.layout.wrapper, wrapper);
    }
  }
}

TEST(JsonDocument, AnArrayIsReadThoughNamedAsLines) {
  EXPECT_THAT(ReadBatch("[\n {\"a\": 1}\n]\n", "f.jsonl").records, ElementsAre(R"({"a":1})"));
}

TEST(JsonDocument, AnOrderWithItemsIsOneRecord) {
  const std::string order = R"({"order_id":7,"items":[{"sku":"a"},{"sku":"b"}]})";
  for (const char* name : {"f.json", "stdin"})
    EXPECT_THAT(ReadBatch(order, name).records, ElementsAre(order));
  EXPECT_EQ(ReadBatch(order, "f.json", OptionsFrom("wrapper: items")).records.size(), 2);
  EXPECT_EQ(ReadBatch(R"({"data":[{},{}]})", "f.json", OptionsFrom("wrapper: none")).records.size(), 1);
  EXPECT_THAT(ReadBatch(order, "f.json", OptionsFrom("wrapper: rows")).problems,
              ElementsAre(HasSubstr("no array at `rows`")));
}

TEST(JsonDocument, AnEmptyBatchHasNoRecords) {
  for (const char* text : {"", "\n \n", "[]", R"({"runid":7,"orders":[]})", "\xEF\xBB\xBF"}) {
    EXPECT_THAT(ReadBatch(text, "f.json").raws, IsEmpty()) << text;
  }
  for (const char* name : {"f.csv", "f.jsonl", "stdin"}) EXPECT_THAT(ReadBatch("", name).raws, IsEmpty());
  EXPECT_THAT(ReadBatch(R"({"id":1,"x":[],"y":[{}]})", "f.json", {.usual_wrapper = "x"}).raws, IsEmpty());
}

TEST(JsonDocument, ResumesAfterABadItem) {
  const ReadBack read = ReadBatch("[\n{\"a\":1},\n{\"a\":oops},\n7,\n{\"a\":2}\n]", "f.json");
  EXPECT_THAT(read.records, ElementsAre(R"({"a":1})", R"({"a":2})"));
  EXPECT_THAT(read.problems, ElementsAre(StartsWith("3: bad JSON"), StartsWith("4: a record must be")));
}

TEST(JsonDocument, EveryTruncationIsReported) {
  const std::string text = R"({"runid":7,"data":[{"a":"x"},{"a":[2]}],"next":null})";
  for (size_t size = 1; size < text.size(); ++size) {
    EXPECT_EQ(ReadBatch(text.substr(0, size), "f.json").problems.size(), 1) << text.substr(0, size);
  }
}

TEST(JsonDocument, ARewriteKeepsTheWrappersOtherKeys) {
  for (const size_t count : {1, 200000}) {
    const std::string text =
        R"({"runid":7,"data":[)" + Repeat(R"({"a":1},)", count) + R"({"a":1}],"next":"p2"})";
    const auto reader = OpenReader(StringSource(text), "f.json");
    StringSink sink;
    const auto writer = OpenWriter(sink, reader->layout());
    for (Record record; reader->Next(record);) writer->WriteRaw(record.raw);
    writer->Finish();
    EXPECT_TRUE(Json::Parse(sink.text) == Json::Parse(text));
  }
}

TEST(Compression, IsToldByContentAndMayHaveSeveralMembers) {
  for (const Compression kind : {Compression::kGzip, Compression::kZstd}) {
    const ReadBack read =
        ReadBatch(Compressed("a,b\n1,", kind) + Compressed("2\n3,4\n", kind), "upload", {}, 1);
    EXPECT_THAT(read.raws, ElementsAre("1,2", "3,4"));
    EXPECT_EQ(read.layout.compression, kind);
  }
}

TEST(Compression, EveryTruncationIsReportedAndNoHalfRecordPasses) {
  const std::pair<std::string, std::string> batches[] = {
      {"f.csv", "a\n1234\n1234\n"}, {"f.jsonl", "{\"a\":\"1234\"}\n"}, {"f.json", "[{\"a\":\"1234\"}]"}};
  for (const Compression kind : {Compression::kGzip, Compression::kZstd}) {
    for (const auto& [name, text] : batches) {
      const std::string whole = Compressed(text, kind);
      for (size_t size = 4; size < whole.size(); ++size) {
        const ReadBack read = ReadBatch(whole.substr(0, size), name);
        EXPECT_THAT(read.problems, ElementsAre(HasSubstr("cut short"))) << name << size;
        EXPECT_THAT(read.records, ::testing::Each(R"({"a":"1234"})"));
      }
    }
  }
}

TEST(Compression, AWrongChecksumIsReported) {
  std::string bytes = Compressed("{\"a\":1}\n", Compression::kGzip);
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(ReadBatch(bytes, "f.jsonl.gz").problems, ElementsAre(HasSubstr("gzip data is damaged")));
}

TEST(OpenReader, NamesWhatIsNotData) {
  EXPECT_THAT(ReadBatch("\xD0\xCF\x11\xE0rest", "f.csv").problems, ElementsAre(HasSubstr("Excel")));
  EXPECT_THAT(ReadBatch("<!DOCTYPE html>\n<p>502", "f.json").problems, ElementsAre(HasSubstr("error page")));
  EXPECT_THAT(ReadBatch(Repeat("\x01\x02junk\n", 50), "f").problems, ElementsAre(HasSubstr("binary")));
}

}  // namespace weir::record
