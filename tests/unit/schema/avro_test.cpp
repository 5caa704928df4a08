#include "schema/avro.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "schema/outline.h"

namespace weir::schema {
namespace {

constexpr std::string_view kTree =
    R"({"type": "record", "name": "Node", "namespace": "shop", "aliases": ["Old", "x.Older"],
  "doc": "A node", "fields": [
    {"name": "next", "type": ["null", "Node"], "default": null, "aliases": ["after"]},
    {"name": "state", "type": {"type": "enum", "name": "State", "namespace": "", "symbols": ["A", "B"], "default": "B"}},
    {"name": "states", "type": {"type": "map", "values": {"type": "array", "items": "State"}}},
    {"name": "price", "type": {"type": "fixed", "name": "Money", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2}}]})";

TEST(AvroSchemaTest, ResolvesNamesAliasesAndRecursion) {
  const AvroSchema schema = AvroSchema::Parse(kTree);
  const AvroType& node = schema.root();
  EXPECT_EQ(node.name, "shop.Node");
  EXPECT_THAT(node.aliases, ::testing::ElementsAre("shop.Old", "x.Older"));
  EXPECT_EQ(node.fields[0].type->branches[1], &node);
  EXPECT_TRUE(node.fields[0].default_value.has_value());
  EXPECT_FALSE(node.fields[1].default_value.has_value());
  EXPECT_EQ(node.fields[2].type->element->element, node.fields[1].type);
  EXPECT_EQ(Describe(*node.fields[3].type), "decimal(9, 2)");
}

TEST(AvroSchemaTest, WhatItPrintsMeansTheSame) {
  const Json printed = AvroSchema::Parse(kTree).ToJson();
  const AvroSchema again = AvroSchema::Parse(printed.Dump());
  EXPECT_EQ(again.ToJson(), printed);
  EXPECT_EQ(again.root().fields[1].type->name, "State");
  EXPECT_EQ(again.root().attributes["doc"].text(), "A node");
  EXPECT_EQ(ToJson(OutlineOf(again.root())), ToJson(OutlineOf(AvroSchema::Parse(kTree).root())));
}

TEST(AvroSchemaTest, AnOutlineSurvivesBeingSaved) {
  const Json saved = ToJson(OutlineOf(AvroSchema::Parse(kTree).root()));
  const Outline outline = OutlineFromJson(saved);
  EXPECT_EQ(ToJson(outline), saved);
  EXPECT_EQ(outline.children[2].children[0].children[0].path.str(), "states{}[]");
}

TEST(AvroSchemaTest, InlinesReferencedTypes) {
  const AvroSchema schema =
      AvroSchema::Parse(R"(["null", "a.Id"])", {{"a.Id", R"({"type": "fixed", "name": "a.Id", "size": 2})"}});
  EXPECT_EQ(schema.ToJson().Dump(), R"(["null",{"type":"fixed","name":"a.Id","size":2}])");
}

TEST(AvroSchemaTest, IgnoresALogicalTypeThatDoesNotFit) {
  for (const char* text :
       {R"({"type": "string", "logicalType": "date"})", R"({"type": "long", "logicalType": "epoch"})",
        R"({"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 3})",
        R"({"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 10})"}) {
    EXPECT_EQ(AvroSchema::Parse(text).root().logical, AvroType::Logical::kNone) << text;
  }
}

TEST(AvroSchemaTest, SaysWhereAFaultIs) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("integer")", "field a: \"integer\" is neither"},
      {R"(["int", "int"])", "has int twice"},
      {R"(["int", ["long"]])", "may not hold a union"},
      {R"({"type": "array"})", "has no \"items\""},
      {R"({"type": "fixed", "name": "F", "size": -1})", "needs a \"size\""},
      {R"({"type": "enum", "name": "E", "symbols": ["A"], "default": "B"})", "not a symbol"},
      {R"({"type": "record", "name": "R", "fields": []})", "R is defined twice"}};
  for (const auto& [type, complaint] : cases) {
    const std::string text =
        R"({"type": "record", "name": "R", "fields": [{"name": "a", "type": )" + type + "}]}";
    EXPECT_THAT([&] { AvroSchema::Parse(text); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(complaint)));
  }
}

}  // namespace
}  // namespace weir::schema
