#include "base/error.h"
#include "read_back.h"
#include "record/avro_container.h"
#include "record/avro_datum.h"
#include "record/binary_schema.h"
#include "record/exact_number.h"
#include "record/expected_schema.h"
#include "support/random_data.h"

namespace weir::record {
namespace {

using std::string_literals::operator""s;

Layout AvroLayout(std::string_view fields, std::string codec = "null") {
  const std::string text = fmt::format(R"({{"type":"record","name":"R","fields":[{}]}})", fields);
  return {.format = Format::kAvro,
          .schema = CompileSchema({.name = "r.avsc", .text = text}, ""),
          .avro_codec = std::move(codec)};
}

Layout OneAvroField(std::string_view type) {
  return AvroLayout(fmt::format(R"({{"name":"v","type":{}}})", type));
}

// A container whose blocks hold these bytes, each declared to be one record.
std::string AvroFileOf(const Layout& layout, const Lines& datums, int64_t count = 1) {
  std::string file = WriteBatch({}, layout);
  const std::string sync = file.substr(file.size() - kAvroSyncBytes);
  for (const std::string& datum : datums) {
    AppendZigZag(count, file);
    AppendAvroBytes(PackAvroBlock(datum, layout.avro_codec), file);
    file += sync;
  }
  return file;
}

constexpr std::string_view kEveryAvroType = R"(
  {"name":"b","type":"boolean"}, {"name":"l","type":"long"}, {"name":"f","type":"float"},
  {"name":"s","type":["null","string"]}, {"name":"raw","type":"bytes"},
  {"name":"e","type":{"type":"enum","name":"E","symbols":["X","Y"]}},
  {"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
  {"name":"a","type":{"type":"array","items":["null","double"]}},
  {"name":"m","type":{"type":"map","values":"int"}}, {"name":"next","type":["null","R"]})";
constexpr std::string_view kEveryAvroValue =
    R"({"b":true,"l":-9223372036854775808,"f":0.1,"s":"é","raw":"AP8=","e":"Y","d":-47.50,"a":[null,1e+300,"NaN"],)"
    R"("m":{"k":1},"next":{"b":false,"l":0,"f":-0,"s":null,"raw":"","e":"X","d":0.00,"a":[],"m":{},"next":null}})";

}  // namespace

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

TEST(Avro, ReadsAndWritesTheEncodingOfTheSpecification) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {R"("long")", "\x80\x01", "64"},
      {R"("string")",
       "\x06"
       "foo",
       R"("foo")"},
      {R"({"type":"array","items":"long"})", "\x04\x06\x36\0"s, "[3,27]"},
      {R"(["null","string"])",
       "\x02\x02"
       "a",
       R"("a")"},
      {R"({"type":"int","logicalType":"date"})", "\x01", R"("1969-12-31")"},
      {R"({"type":"fixed","name":"F","size":3,"logicalType":"decimal","precision":6,"scale":3})",
       "\xFF\xFF\x80", "-0.128"},
      {R"({"type":"bytes","logicalType":"big-decimal"})", "\x06\x02\x0F\x02", "1.5"},
      {R"({"type":"fixed","name":"U","size":16,"logicalType":"uuid"})", "0123456789abcdef",
       R"("30313233-3435-3637-3839-616263646566")"},
      {R"(["float","double"])", "\x02\x01\0\0\0\0\0\xF0\x3F"s, "1.0000000000000002"},
  };
  for (const auto& [type, bytes, value] : cases) {
    const Layout layout = OneAvroField(type);
    const std::string record = "{\"v\":" + value + "}";
    EXPECT_THAT(ReadBatch(AvroFileOf(layout, {bytes}), "f").records, ElementsAre(record));
    EXPECT_EQ(WriteBatch({record}, layout), AvroFileOf(layout, {bytes})) << type;
  }
}

TEST(Avro, EveryTypeAndCodecReadsBack) {
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    const Lines records(3000, std::string(kEveryAvroValue));
    const ReadBack read = ReadBatch(WriteBatch(records, AvroLayout(kEveryAvroType, codec)), "f", {}, 1000);
    EXPECT_EQ(read.records.at(0), kEveryAvroValue);
    EXPECT_TRUE(read.records == records);
    EXPECT_EQ(read.layout.avro_codec, codec);
  }
}

TEST(Avro, DecimalsOfAnySizeKeepTheirDigits) {
  RandomData random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string digits = fmt::format("{}{}", random.Pick({"", "-"}), 1 + random.Below(300));
    for (size_t more = random.Below(3) * random.Below(30); more > 0; --more)
      digits += std::to_string(random.Below(10));
    ASSERT_EQ(DecimalFromBytes(BytesFromInteger(digits), 0), digits);
  }
}

TEST(Avro, AValueThatDoesNotFitIsRefusedByName) {
  const Layout layout = AvroLayout(R"({"name":"a","type":{"type":"array","items":["null","int"]}})");
  const std::pair<std::string, std::string> cases[] = {
      {R"({"a":[1.5]})", "`a[]` holds a fraction"},
      {R"({"a":[3000000000]})", "`a[]` holds a number, which is no null or int"},
      {R"({})", "`a` is missing"},
      {R"({"a":[],"b":1})", "`b` is not in the schema"},
  };
  for (const auto& [record, cause] : cases) {
    EXPECT_THAT([&] { WriteBatch({record}, layout); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

TEST(Avro, ResolutionFollowsAliasesDefaultsAndPromotions) {
  const Layout writer = AvroLayout(R"({"name":"gone","type":{"type":"map","values":"string"}},
      {"name":"old","type":"int"}, {"name":"e","type":{"type":"enum","name":"E","symbols":["A","NEW"]}},
      {"name":"u","type":["null","string"]})");
  const Layout reader = AvroLayout(R"({"name":"u","type":"bytes"},
      {"name":"e","type":{"type":"enum","name":"E","symbols":["OTHER","A"],"default":"OTHER"}},
      {"name":"new","aliases":["old"],"type":["null","double"]}, {"name":"added","type":"bytes","default":"\u00ff"})");
  const std::string file = WriteBatch(
      {R"({"gone":{"k":"v"},"old":7,"e":"NEW","u":"hi"})", R"({"gone":{},"old":1,"e":"A","u":null})"},
      writer);
  const ReadBack read = ReadBatch(file, "f", {.schema = reader.schema, .resolve = true});
  EXPECT_THAT(read.records, ElementsAre(R"({"u":"aGk=","e":"OTHER","new":7,"added":"/w=="})"));
  EXPECT_THAT(read.problems, ElementsAre(HasSubstr("`u` is null, which cannot be read as bytes")));
}

TEST(Avro, RepairedAndUntouchedRecordsLeaveUnderTheUsualSchema) {
  const Layout usual = AvroLayout(R"({"name":"code","type":"string","default":"none"})");
  const std::string file = WriteBatch({R"({"extra":1})"}, AvroLayout(R"({"name":"extra","type":"int"})"));
  const ReadBack landed = ReadBatch(file, "f");
  StringSink sink;
  const auto writer = OpenWriter(sink, UnderExpectedSchema(landed.layout, {}, SaveSchema(usual)));
  writer->WriteRaw(landed.raws.at(0));
  writer->Write(Json::Parse(R"({"extra":2,"code":"c1"})"));
  writer->Finish();
  EXPECT_EQ(sink.text, WriteBatch({R"({"code":"none"})", R"({"code":"c1"})"}, usual));
  EXPECT_THROW(UnderExpectedSchema(landed.layout, {}, Json::Parse(R"({"version":2})")), Error);
}

TEST(Avro, ABadRecordCostsItsBlockOnly) {
  const std::string huge = "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F";
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {R"("string")",
       "\x08"
       "ab",
       "at `v`: it is cut short"},
      {R"("string")", huge, "cut short"},
      {R"("string")", "\x01", "a length is -1"},
      {R"("string")", "\x02\xFF", "not UTF-8"},
      {R"("long")", std::string(11, '\xFF'), "more than 64 bits"},
      {R"(["null","int"])", "\x04", "choice 2"},
      {R"({"type":"array","items":"null"})", huge, "it declares"},
      {R"(["null","R"])", std::string(200, '\x02'), "more than 100 deep"},
  };
  for (const auto& [type, bytes, cause] : cases) {
    const ReadBack read = ReadBatch(AvroFileOf(OneAvroField(type), {"\0"s, bytes, "\0"s}), "f");
    EXPECT_EQ(read.records.size(), 2) << cause;
    EXPECT_THAT(read.problems, ElementsAre(AllOf(StartsWith("2: "), HasSubstr(cause))));
  }
}

TEST(Avro, ABadContainerSaysWhy) {
  Layout layout = OneAvroField(R"("int")");
  const std::string header = WriteBatch({}, layout);
  const std::string file = AvroFileOf(layout, {"\x02", "\x04"});
  for (size_t size = 4; size < file.size(); ++size) {
    const bool between_blocks = size >= header.size() && (size - header.size()) % (3 + kAvroSyncBytes) == 0;
    EXPECT_EQ(ReadBatch(file.substr(0, size), "f").problems.size(), between_blocks ? 0 : 1) << size;
  }
  const ReadBack oversize = ReadBatch(header + "\x02\xFE\xFF\xFF\xFF\x7F" + file.substr(header.size()), "f");
  EXPECT_THAT(oversize.problems, ElementsAre(HasSubstr("the limit is 64 MiB")));
  EXPECT_THAT(oversize.records, ElementsAre(R"({"v":2})"));
  EXPECT_THAT(ReadBatch("Obx" + file.substr(3), "f.avro").problems, ElementsAre(HasSubstr("magic bytes")));
  EXPECT_THAT(ReadBatch(AvroFileOf(AvroLayout(""), {""}, INT64_MAX), "f").problems,
              ElementsAre(HasSubstr("in 0 bytes")));
  layout.avro_codec = "zstandard";
  EXPECT_THAT(ReadBatch(AvroFileOf(layout, {std::string(65 << 20, '\0')}), "f").problems,
              ElementsAre(HasSubstr("unpacks to more than 64 MiB")));
}

TEST(Avro, DamagedBytesNeverThrowAndWhatIsReadCanBeWritten) {
  const Layout layout = AvroLayout(kEveryAvroType);
  const std::string datum = ReadBatch(WriteBatch({std::string(kEveryAvroValue)}, layout), "f").raws.at(0);
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    RandomData random(seed);
    Layout packed = layout;
    packed.avro_codec = random.Pick({"null", "deflate", "snappy", "zstandard"});
    ReadBatch(random.Mutate(AvroFileOf(packed, {datum, datum})), "f.avro",
              {.schema = layout.schema, .resolve = true});
    const ReadBack read = ReadBatch(AvroFileOf(layout, {random.Mutate(datum)}), "f");
    try {
      ASSERT_EQ(ReadBatch(WriteBatch(read.records, layout), "f").records, read.records) << "seed " << seed;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("decimal")) << "seed " << seed;  // Past the schema's precision.
    }
  }
}

}  // namespace weir::record
