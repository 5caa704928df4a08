#include "schema/compat.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/text.h"

namespace weir::schema {
namespace {

Source AvroRecord(const std::string& fields) {
  return {Language::kAvro, "a.avsc", R"({"type": "record", "name": "R", "fields": [)" + fields + "]}"};
}
Source AvroField(const std::string& type) { return AvroRecord(R"({"name": "a", "type": )" + type + "}"); }
Source ProtoFields(const std::string& fields) {
  return {Language::kProtobuf, "a.proto", "syntax = \"proto3\"; message M {" + fields + "}"};
}
Source JsonText(const std::string& text) { return {Language::kJsonSchema, "a.json", text}; }

std::string Verdicts(const std::vector<Source>& versions, const Source& next,
                     std::string_view mode = "BACKWARD") {
  std::vector<std::string> lines;
  for (const Change& change : Compare(versions, next, ParseMode(mode)).changes) {
    EXPECT_EQ(SafeWay(change, next.language).empty(), change.verdict == Change::Rating::kSafe);
    lines.push_back(fmt::format("{} {} {}{}", Name(change.verdict), Name(change.kind), change.path.str(),
                                change.to ? ">" + change.to->str() : ""));
  }
  return Join(lines, "; ");
}

TEST(CompatTest, DirectionsAreTheRegistrys) {
  const Source one = AvroField(R"("int")");
  const Source two = AvroRecord(R"({"name": "a", "type": "int"}, {"name": "b", "type": "string"})");
  EXPECT_EQ(Verdicts({one}, two, "BACKWARD"), "incompatible field_added b");
  EXPECT_EQ(Verdicts({one}, two, "FORWARD"), "hazard field_added b");
  EXPECT_EQ(Verdicts({two}, one, "BACKWARD"), "hazard field_removed b");
  EXPECT_EQ(Verdicts({two}, one, "forward"), "incompatible field_removed b");
  EXPECT_EQ(Verdicts({two}, one, "NONE"), "hazard field_removed b");
}

TEST(CompatTest, OnlyTransitiveModesLookPastTheLatest) {
  const std::vector<Source> versions = {AvroRecord(""),
                                        AvroRecord(R"({"name": "a", "type": "int", "default": 0})")};
  EXPECT_EQ(Verdicts(versions, AvroField(R"("int")"), "FULL"), "");
  EXPECT_EQ(Verdicts(versions, AvroField(R"("int")"), "FULL_TRANSITIVE"), "incompatible field_added a");
}

TEST(CompatTest, ASharedTypeFailsInEachPlace) {
  const auto with = [](const std::string& type) {
    return AvroRecord(
        R"({"name": "to", "type": {"type": "record", "name": "P", "fields": [{"name": "zip", "type": ")" +
        type + R"("}]}}, {"name": "via", "type": ["null", {"type": "array", "items": "P"}]})");
  };
  EXPECT_EQ(Verdicts({with("string")}, with("int")),
            "incompatible type_changed to.zip; incompatible type_changed via[].zip; "
            "hazard type_changed to.zip; hazard type_changed via[].zip");
}

TEST(CompatTest, FindsAMoveThatDefaultsHide) {
  const Source flat = AvroRecord(R"({"name": "category_code", "type": "string", "default": ""})");
  const Source nested = AvroRecord(R"({"name": "category", "default": {"code": ""},
      "type": {"type": "record", "name": "C", "fields": [{"name": "code", "type": "string"}]}})");
  EXPECT_EQ(Verdicts({flat}, nested, "FULL"), "hazard rename_hidden category_code>category.code");
}

TEST(CompatTest, PairsARenameByItsNameAmongSeveral) {
  const auto with = [](const std::vector<std::string>& names) {
    std::vector<std::string> fields;
    fields.reserve(names.size());
    for (const std::string& name : names)
      fields.push_back(R"({"type": "int", "default": 0, "name": ")" + name + "\"}");
    return AvroRecord(Join(fields, ","));
  };
  EXPECT_EQ(Verdicts({with({"cust_id"})}, with({"weight", "customer_id"})),
            "hazard rename_hidden cust_id>customer_id; safe field_added weight");
  EXPECT_EQ(Verdicts({with({"colour"})}, with({"weight", "size"})),
            "hazard field_removed colour; safe field_added weight; safe field_added size");
}

TEST(CompatTest, NamesLegalHazardsInAvro) {
  const auto logical = [](const std::string& name) {
    return AvroField(R"({"type": "long", "logicalType": ")" + name + "\"}");
  };
  const auto decimal = [](int scale) {
    return fmt::format(R"({{"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": {}}})",
                       scale);
  };
  EXPECT_EQ(Verdicts({AvroField(R"("int")")}, AvroField(R"("long")")), "hazard number_widened a");
  EXPECT_EQ(Verdicts({AvroField(R"("float")")}, AvroField(R"("double")")), "hazard number_widened a");
  EXPECT_EQ(Verdicts({AvroField(R"("long")")}, AvroField(R"("float")")), "hazard precision_lost a");
  EXPECT_EQ(Verdicts({AvroField(decimal(2))}, AvroField("[" + decimal(2) + R"(, "float"])")),
            "hazard precision_lost a");
  EXPECT_EQ(Verdicts({AvroField(decimal(2))}, AvroField(decimal(4)), "FULL"), "hazard meaning_changed a");
  EXPECT_EQ(Verdicts({logical("timestamp-millis")}, logical("timestamp-micros"), "FULL"),
            "hazard unit_changed a");
  EXPECT_EQ(Verdicts({AvroField(R"("int")")}, AvroField(R"(["null", "int"])")), "hazard became_nullable a");
}

TEST(CompatTest, NamesLegalHazardsInProtobuf) {
  const auto full = [](const std::string& before, const std::string& after) {
    return Verdicts({ProtoFields(before)}, ProtoFields(after), "FULL");
  };
  EXPECT_EQ(full("int32 a = 1; string b = 2;", "int32 a = 1;"), "hazard field_removed b");
  EXPECT_EQ(full("int64 a = 1;", "int32 a = 1;"), "hazard number_narrowed a");
  EXPECT_EQ(full("optional int32 a = 1;", "int32 a = 1;"), "hazard presence_lost a");
  EXPECT_EQ(full("int64 at_s = 1;", "int64 at_ms = 1;"),
            "hazard field_renamed at_s>at_ms; hazard unit_changed at_s");
  EXPECT_EQ(full("float a = 1;", "double a = 1;"),
            "incompatible type_changed a; incompatible type_changed a");
}

TEST(CompatTest, ATransitiveModeCatchesAReusedNumber) {
  EXPECT_EQ(Verdicts({ProtoFields("string a = 1;"), ProtoFields("")}, ProtoFields("int32 b = 1;"),
                     "BACKWARD_TRANSITIVE"),
            "incompatible type_changed a; safe field_added b");
}

TEST(CompatTest, AnOptionalPropertyIsSafeOnlyInAClosedObject) {
  const auto object = [](const std::string& properties, bool open) {
    return JsonText(fmt::format(R"({{"type": "object", "properties": {{{}}}, "additionalProperties": {}}})",
                                properties, open));
  };
  const std::string name = R"("name": {"type": "string"})";
  EXPECT_EQ(Verdicts({object("", true)}, object(name, true)), "incompatible field_added name");
  EXPECT_EQ(Verdicts({object("", false)}, object(name, false)), "hazard field_added name");
}

TEST(CompatTest, WhatCannotBeDecidedIsSaidToBe) {
  for (const char* next :
       {R"({"type": "string", "pattern": "^[a-z0-9]*$"})", R"({"$ref": "https://example.com/word.json"})",
        R"x({"type": "string", "pattern": "^(?!0)"})x"}) {
    EXPECT_THAT(Verdicts({JsonText(R"({"type": "string", "pattern": "^[a-z]+$"})")}, JsonText(next)),
                ::testing::StartsWith("undecided"));
  }
}

TEST(CompatTest, FollowsRecursionAndTaggedUnionsInJsonSchema) {
  const auto tree = [](int longest) {
    return JsonText(fmt::format(R"({{"oneOf": [
        {{"type": "object", "required": ["kind"], "properties": {{"kind": {{"const": "leaf"}}, "text": {{"maxLength": {}}}}}}},
        {{"type": "object", "required": ["kind"], "properties": {{"kind": {{"const": "fork"}}, "left": {{"$ref": "#"}}}}}}]}})",
                                longest));
  };
  EXPECT_EQ(Verdicts({tree(5)}, tree(9)),
            "hazard constraint_changed text; hazard constraint_changed left.text");
  EXPECT_EQ(Verdicts({tree(9)}, tree(5)),
            "incompatible constraint_changed text; incompatible constraint_changed left.text");
}

TEST(CompatTest, RefusesJsonSchemasWithNoMeaning) {
  for (const char* text : {R"({"$ref": "#"})", R"({"$ref": "#/nowhere"})", R"({"type": "text"})",
                           R"({"minLength": -1})", R"({"properties": {"a": 1}})"}) {
    EXPECT_THROW(Verdicts({JsonText("{}")}, JsonText(text)), Error) << text;
  }
}

TEST(CompatTest, RefusesReferencesThatMultiply) {
  std::string definitions = R"("d0": {"type": "string"})";
  for (int i = 1; i <= 40; ++i) {
    definitions += fmt::format(
        R"(, "d{0}": {{"allOf": [{{"$ref": "#/$defs/d{1}"}}, {{"$ref": "#/$defs/d{1}"}}]}})", i, i - 1);
  }
  EXPECT_THROW(
      Verdicts({JsonText("{}")}, JsonText(R"({"$ref": "#/$defs/d40", "$defs": {)" + definitions + "}}")),
      Error);
}

TEST(CompatTest, GivesAVerdictOnASchemaTooLargeToSpellOut) {
  const auto doubling = [](const std::string& leaf) {
    std::string type =
        R"({"type": "record", "name": "T0", "fields": [{"name": "n", "type": ")" + leaf + "\"}]}";
    for (int i = 1; i < 30; ++i) {
      type = fmt::format(
          R"({{"type": "record", "name": "T{}", "fields": [{{"name": "a", "type": {}}}, {{"name": "b", "type": "T{}"}}]}})",
          i, type, i - 1);
    }
    return Source{Language::kAvro, "a.avsc", type};
  };
  const Comparison comparison = Compare({doubling("long")}, doubling("int"), Mode());
  EXPECT_EQ(comparison.verdict(), Change::Rating::kIncompatible);
  EXPECT_EQ(comparison.changes.back().kind, Change::Kind::kHazardsUnchecked);
}

}  // namespace
}  // namespace weir::schema
