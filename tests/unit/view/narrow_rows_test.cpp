// Narrow rows are a short cut, so they must give just what whole rows give.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "recover/shadow/difference.h"
#include "support/random_data.h"
#include "view/rewrite.h"

namespace weir::view {
namespace {

using record::RandomData;

std::string RandomStep(RandomData& random) {
  const auto field = [&] {
    return random.Pick({"a", "b", "c", "z", "a.b", "b.c", "z.y", "a[]", "c[].a", "b{}"});
  };
  const auto plain = [&] { return random.Pick({"a", "b", "c", "a.b"}); };
  const std::string one = field();
  const std::string other = field();
  const std::string step = random.Pick<std::string>({
      fmt::format("move: {{from: '{}', to: '{}'}}", one, other),
      fmt::format("copy: {{from: '{}', to: '{}'}}", one, other),
      fmt::format("swap: {{fields: ['{}', '{}']}}", one, other),
      fmt::format("drop: {{field: '{}'}}", one),
      fmt::format("default: {{field: '{}', value: 1.50}}", one),
      fmt::format("set: {{field: '{}', sql: '{} + 1'}}", one, plain()),
      fmt::format("cast: {{field: '{}', to: string}}", one),
      fmt::format("scale: {{field: '{}', by: 0.01}}", one),
      fmt::format("map: {{field: '{}', values: {{a: b, '12': twelve}}}}", one),
      fmt::format("dedupe: {{by: ['{}']}}", plain()),
      "route: {to: odd}",
  });
  const bool conditional = random.Below(3) == 0 || step.starts_with("route");
  return fmt::format("  - {}\n{}", step, conditional ? fmt::format("    when: {} > 0\n", plain()) : "");
}

std::vector<repair::Repair> RandomChain(RandomData& random) {
  std::vector<repair::Repair> chain;
  for (const size_t length = 1 + random.Below(3); chain.size() < length;) {
    try {
      chain.push_back(repair::Repair::Parse("steps:\n" + RandomStep(random), "fix.yaml", nullptr));
    } catch (const Error&) {
      continue;  // Not every pair of fields makes a step.
    }
  }
  return chain;
}

// Compact, spaced out, with needless escapes, or damaged.
std::string RandomLine(RandomData& random) {
  const Json record = random.Object(3);
  switch (random.Below(8)) {
    case 0:
      return ReplaceAll(record.Pretty(), "\n", "");
    case 1:
      return ReplaceAll(record.Dump(), "\"a", "\"\\u0061");
    case 2:
      return ReplaceAll(record.Dump(), "null", random.Pick({" null", "null    "}));
    case 3:
      return ReplaceAll(random.Mutate(record.Dump()), "\n", " ");
    default:
      return record.Dump();
  }
}

View RandomView(RandomData& random) {
  std::vector<std::string> lines = {"{\"a\":1}"};
  for (size_t count = random.Below(15); count > 0; --count) lines.push_back(RandomLine(random));
  const bool document = random.Below(5) == 0;
  const std::string bytes = document ? "[" + Join(lines, ",\n") + "]" : Join(lines, "\n");
  View view{.name = document ? "f.json" : "f.jsonl", .open = [bytes] { return StringSource(bytes); }};
  if (random.Below(4) == 0) view.read_options.maps = {random.Pick({FieldPath(), FieldPath::Parse("b")})};
  return view;
}

std::string Outcome(const repair::Row& row) {
  return fmt::format("{} {} [{}] [{}] {} {}", row.index, row.line, row.aside, row.reason, row.failed,
                     row.raw);
}

TEST(NarrowRows, EqualWholeRowsUnderAnyRepair) {
  int changed = 0;
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    SCOPED_TRACE(seed);
    RandomData random(seed);
    const View view = RandomView(random);
    const std::vector<repair::Repair> chain = RandomChain(random);
    const std::vector<detect::Stray> strays = {{.index = 0, .reason = "odd"}};
    std::unique_ptr<repair::Rows> whole = LandedRows(view, strays);
    for (const repair::Repair& repair : chain) whole = repair.Apply(std::move(whole), {});
    const std::unique_ptr<NarrowRows> narrow = NarrowRows::Open(view, strays, chain);
    ASSERT_NE(narrow, nullptr);

    repair::Row expected;
    repair::Row got;
    while (whole->Next(expected)) {
      ASSERT_TRUE(narrow->Next(got));
      ASSERT_EQ(Outcome(got), Outcome(expected));
      if (!expected.aside.empty()) continue;
      ASSERT_EQ(narrow->Text(got), expected.value.Dump());
      ASSERT_EQ(narrow->Whole(got).Dump(), expected.value.Dump());
      changed += expected.raw.empty() ? 1 : 0;
    }
    ASSERT_FALSE(narrow->Next(got));
  }
  EXPECT_GT(changed, 3000);
}

TEST(NarrowRows, ShowShadowTheSameDifferences) {
  size_t altered = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    RandomData random(seed);
    const View view = RandomView(random);
    const repair::Repair repair = RandomChain(random).front();
    const std::unique_ptr<NarrowRows> old_rows = NarrowRows::Open(view, {}, {}, repair.Touches());
    const std::unique_ptr<NarrowRows> new_rows = NarrowRows::Open(view, {}, {repair});
    for (repair::Row before, after; old_rows->Next(before) && new_rows->Next(after);) {
      if (!after.aside.empty()) continue;
      const Json whole_before = old_rows->Whole(before);
      const Json whole_after = new_rows->Whole(after);
      ASSERT_EQ(before.value == after.value, whole_before == whole_after);
      const recover::Difference narrow = recover::Differ().Next(before.value, after.value);
      const recover::Difference whole = recover::Differ().Next(whole_before, whole_after);
      ASSERT_TRUE(narrow.altered == whole.altered && narrow.gone == whole.gone)
          << whole_before.Dump() << " to " << whole_after.Dump();
      altered += whole.altered.size();
    }
  }
  EXPECT_GT(altered, 1000U);
}

TEST(NarrowRows, AreNotUsedWhereWholeRecordsMatter) {
  const auto open = [](const std::string& name, const std::string& bytes, const std::string& step) {
    const View view{.name = name, .open = [bytes] { return StringSource(bytes); }};
    return NarrowRows::Open(view, {}, {repair::Repair::Parse("steps: [" + step + "]", "fix.yaml", nullptr)});
  };
  EXPECT_EQ(open("f.jsonl", "{\"a\":1}", "dedupe: {to: twice}"), nullptr);
  EXPECT_EQ(open("f.jsonl", "{\"a\":1}", "cast: {field: '{}', to: string}"), nullptr);
  EXPECT_EQ(open("f.csv", "a,b\n1,2\n", "drop: {field: a}"), nullptr);
}

}  // namespace
}  // namespace weir::view
