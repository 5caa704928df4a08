#include "base/error.h"
#include "read_back.h"
#include "record/binary_cursor.h"
#include "record/binary_schema.h"
#include "support/random_data.h"

namespace weir::record {
namespace {

using std::string_literals::operator""s;

ReadOptions ProtoOptions(std::string_view fields, std::string_view syntax = "proto3") {
  const std::string text = fmt::format("syntax = \"{}\"; message M {{ {} }}", syntax, fields);
  return {.format = Format::kProtobuf,
          .schema =
              CompileSchema({.language = schema::Language::kProtobuf, .name = "m.proto", .text = text}, "")};
}

std::string Delimited(const Lines& messages) {
  std::string bytes;
  for (const std::string& message : messages) {
    AppendVarint(message.size(), bytes);
    bytes += message;
  }
  return bytes;
}

}  // namespace

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Protobuf, ReadsAndWritesTheWireFormat) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"int32 a = 1;", "\x08\x96\x01", R"({"a":150})"},
      {"sint64 a = 1;", "\x08\x03", R"({"a":-2})"},
      {"int32 a = 1;", "\x08" + std::string(9, '\xFF') + "\x01", R"({"a":-1})"},
      {"fixed64 a = 1;", "\x09" + std::string(8, '\xFF'), R"({"a":18446744073709551615})"},
      {"repeated int32 a = 6;", "\x32\x03\x03\x8E\x02", R"({"a":[3,270]})"},
      {"map<int32, bool> a = 1;", "\x0A\x04\x08\x07\x10\0"s, R"({"a":{"7":false}})"},
      {"enum E { NONE = 0; } E a = 1; E b = 2;", "\x10\x05", R"({"a":"NONE","b":"5"})"},
      {"int32 plain = 1; optional int32 unset = 2; optional int32 zero = 3; M m = 4;", "\x18\0"s,
       R"({"plain":0,"zero":0})"},
      {"string a = 1;", "\x0A\x01x\x38\x05", R"({"a":"x","#7":"OAU="})"},
  };
  for (const auto& [fields, bytes, record] : cases) {
    const ReadBack read = ReadBatch(Delimited({bytes}), "f", ProtoOptions(fields));
    EXPECT_THAT(read.records, ElementsAre(record));
    EXPECT_EQ(WriteBatch({record}, read.layout), Delimited({bytes})) << fields;
  }
}

TEST(Protobuf, LaterValuesWinAndMessagesMerge) {
  const ReadOptions options =
      ProtoOptions("int32 a = 1; M m = 2; oneof o { int32 x = 3; int32 y = 4; } repeated int32 r = 5;");
  const std::string bytes =
      "\x20\x01\x08\x01\x12\x02\x08\x05\x28\x01\x08\x02\x12\x02\x28\x09\x18\x03\x2A\x01\x02";
  EXPECT_THAT(ReadBatch(Delimited({bytes}), "f", options).records,
              ElementsAre(R"({"a":2,"m":{"a":5,"r":[9]},"x":3,"r":[1,2]})"));
}

TEST(Protobuf, ReadsGroupsAndInsistsOnRequiredFields) {
  const ReadOptions options = ProtoOptions("optional group G = 1 { required int32 a = 2; }", "proto2");
  const ReadBack read = ReadBatch(Delimited({"\x0B\x10\x01\x0C"}), "f", options);
  EXPECT_THAT(read.records, ElementsAre(R"({"g":{"a":1}})"));
  EXPECT_EQ(WriteBatch(read.records, read.layout), Delimited({"\x0B\x10\x01\x0C"}));
  EXPECT_THROW(WriteBatch({R"({"g":{}})"}, read.layout), Error);
}

TEST(Protobuf, ABadMessageCostsOnlyItself) {
  const ReadOptions options = ProtoOptions("string a = 1;");
  const std::pair<std::string, std::string> cases[] = {
      {"\x0A\x05x", "cut short"},    {"\x0A\xFF\xFF\xFF\xFF\x7F", "cut short"},
      {"\x0A\x01\xFF", "not UTF-8"}, {"\x0F", "not a field's tag"},
      {"\x0C", "never began"},       {std::string(5000, '\x13'), "more than 100 deep"},
  };
  for (const auto& [bytes, cause] : cases) {
    const ReadBack read = ReadBatch(Delimited({"", bytes, "\x0A\x01x"}), "f", options);
    EXPECT_THAT(read.records, ElementsAre(R"({"a":""})", R"({"a":"x"})"));
    EXPECT_THAT(read.problems, ElementsAre(AllOf(StartsWith("2: "), HasSubstr(cause))));
  }
  EXPECT_THAT(ReadBatch("\xFF\xFF\xFF\xFF\x7Fxy", "f", options).problems,
              ElementsAre(HasSubstr("the limit is 16 MiB")));
  EXPECT_THAT(ReadBatch("\x05xy", "f", options).problems,
              ElementsAre(HasSubstr("declares 5 bytes, and 2 are left")));
  EXPECT_THAT(ReadBatch("\x01x", "f.pb").problems, ElementsAre(HasSubstr("schema: FILE.proto")));
}

TEST(Protobuf, DamagedBytesNeverThrowAndWhatIsReadCanBeWritten) {
  const ReadOptions options = ProtoOptions(
      "sint32 a = 1; double b = 2; bytes c = 3; repeated M d = 4; map<string, M> e = 5; repeated fixed32 f = "
      "6; "
      "oneof o { bool g = 7; string h = 8; } float i = 9;");
  const Layout layout{.format = Format::kProtobuf, .schema = options.schema};
  const std::string sound = WriteBatch(
      {R"({"a":-5,"b":0.1,"c":"AP8=","d":[{"h":"x"},{}],"e":{"k":{"i":2.5}},"f":[1,2],"g":false})"}, layout);
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    RandomData random(seed);
    const ReadBack read = ReadBatch(Delimited({random.Mutate(sound.substr(1))}), "f", options);
    ASSERT_EQ(ReadBatch(WriteBatch(read.records, layout), "f", options).records, read.records)
        << "seed " << seed;
    ReadBatch(random.Mutate(sound), "f", options);
  }
}

}  // namespace weir::record
