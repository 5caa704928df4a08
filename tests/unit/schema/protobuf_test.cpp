#include "schema/protobuf.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace weir::schema {
namespace {

constexpr std::string_view kShop = R"(
  syntax = "proto3";
  package shop;
  import "google/protobuf/timestamp.proto";
  import "confluent/meta.proto";
  import "money.proto";
  message First {}
  message Order {
    map<string, int32> counts = 1;
    message Line { repeated sint64 sizes = 1; }
    google.protobuf.Timestamp at = 2;
    int32 plain = 3 [(confluent.field_meta).tags = "PII"];
    optional int32 maybe = 4;
    oneof payment { Money cash = 5; }
    reserved 7 to 9;
  })";

ProtoSchema Shop() {
  return ProtoSchema::Parse(
      kShop, {{"money.proto", "syntax = \"proto3\"; package shop; message Money { int64 cents = 1; }"}});
}

TEST(ProtoSchemaTest, DescribesFieldsAcrossImports) {
  const ProtoSchema schema = Shop();
  const ProtoMessage& order = *schema.FindMessage("Order");
  EXPECT_EQ(Describe(order.fields[0]), "map<string, int32>");
  EXPECT_EQ(order.FindField("at")->message->fields[0].name, "seconds");
  EXPECT_FALSE(order.FindField("plain")->has_presence);
  EXPECT_TRUE(order.FindField("maybe")->has_presence);
  EXPECT_EQ(order.FindField("maybe")->oneof, "");
  EXPECT_EQ(order.FindField(5)->oneof, "payment");
}

TEST(ProtoSchemaTest, MessageIndexesSkipMapEntries) {
  const ProtoSchema schema = Shop();
  const std::vector<int64_t> line = {1, 0};
  EXPECT_EQ(schema.MessageAt(line)->name, "shop.Order.Line");
  EXPECT_EQ(schema.IndexesOf(*schema.MessageAt(line)), line);
  for (const std::vector<int64_t>& wrong : {std::vector<int64_t>{2}, {-1}, {1, 1}})
    EXPECT_EQ(schema.MessageAt(wrong), nullptr);
}

TEST(ProtoSchemaTest, LoadsADescriptorSet) {
  // a.proto: message M { optional int32 n = 1; }
  const std::string set =
      "\x0a\x19\x0a\x07"
      "a.proto\x22\x0e\x0a\x01M\x12\x09\x0a\x01n\x18\x01\x20\x01\x28\x05";
  EXPECT_EQ(Describe(*ProtoSchema::Parse(set).FindMessage("M")->FindField("n")), "int32");
}

TEST(ProtoSchemaTest, SaysWhatIsWrong) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "message M {";
  const std::pair<std::string, std::string> cases[] = {
      {"syntax = \"proto3\";\nmessage M { int32 a = ; }", "line 2"},
      {"syntax = \"proto3\"; message M { Nope a = 1; }", "\"Nope\" is not defined"},
      {"import \"gone.proto\";", "\"gone.proto\" was not found"},
      {"import \"loop.proto\";", "imports itself"},
      {"edition = \"2023\"; message M {}", "editions are not supported"},
      {deep, "nests deeper"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { ProtoSchema::Parse(entry.first, {{"loop.proto", "import \"loop.proto\";"}}); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace weir::schema
