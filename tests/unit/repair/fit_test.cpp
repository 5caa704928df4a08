#include "repair/readers/fit.h"

#include "expr/place.h"
#include "repair/readers/need.h"
#include "repair_testing.h"

namespace weir::repair {
namespace {

using FieldNames = std::vector<std::string>;

std::vector<FieldPath> PathsOf(const FieldNames& names) {
  std::vector<FieldPath> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(FieldPath::Parse(name));
  return paths;
}

Reader Declaring(const FieldNames& names) {
  return [declared = PathsOf(names)](const FieldPath& field) {
    const auto names_it = [&](const FieldPath& one) { return expr::StartsWith(one, field); };
    if (std::ranges::any_of(declared, names_it)) return Use::kByName;
    return OverlapsAny(declared, field) ? Use::kYes : Use::kNo;
  };
}

Link LinkFor(const std::string& steps, const FieldNames& changed, const FieldNames& arrived = {}) {
  return {ParseRepair("steps: [" + steps + "]"),
          {.whole_batch = false, .fields = PathsOf(changed), .arrived = PathsOf(arrived)}};
}

// The record as products with these fields get it from one topic, or the stream that takes it.
std::string Given(const std::vector<Link>& links, const std::vector<FieldNames>& products,
                  const char* record) {
  std::vector<Reader> readers;
  readers.reserve(products.size());
  for (const FieldNames& fields : products) readers.push_back(Declaring(fields));
  std::unique_ptr<Rows> rows = RowsOf({Json::Parse(record)});
  for (const Repair& repair : Fit(links, readers, true).chain) rows = repair.Apply(std::move(rows), {});
  Row row;
  EXPECT_TRUE(rows->Next(row));
  return row.aside.empty() ? row.value.Dump() : row.aside;
}

TEST(Fit, NamesWithinArrays) {
  const std::vector links = {LinkFor("{move: {from: 'l[].n', to: 'l[].o'}}", {"l[].o"}, {"l[].n"})};
  const char* record = R"({"l":[{"n":1},{"o":2}]})";
  EXPECT_EQ(Given(links, {{"l[].n"}}, record), R"({"l":[{"n":1},{"n":2}]})");
  EXPECT_EQ(Given(links, {{"l"}}, record), R"({"l":[{"o":1},{"o":2}]})");
  EXPECT_EQ(Given(links, {{"l[].n"}, {"l[].o"}}, record), R"({"l":[{"o":1,"n":1},{"o":2,"n":2}]})");
}

TEST(Fit, ANameThatTheRepairRestoresIsNoNewName) {
  const std::vector shifted = {
      LinkFor("{move: {from: b, to: c}}, {move: {from: a, to: b}}", {"b", "c"}, {"a"})};
  EXPECT_EQ(Given(shifted, {{"b"}}, R"({"a":1,"b":2})"), R"({"b":1,"c":2})");
  const std::vector tidied = {LinkFor("{move: {from: a, to: note}, when: a = 'n/a'}", {"a"})};
  EXPECT_EQ(Given(tidied, {{"a"}}, R"({"a":"n/a"})"), R"({"note":"n/a"})");
}

TEST(Fit, AFieldThatWasThereBeforeIsNotFilledFromAnother) {
  std::vector links = {LinkFor("{move: {from: region, to: country}}", {"country"})};
  EXPECT_EQ(Given(links, {{"region"}}, R"({"country":"DE"})"), R"({"country":"DE"})");
  EXPECT_EQ(Given(links, {{"region"}}, R"({"region":"EU"})"), R"({"region":"EU"})");
  links[0].covers = false;
  EXPECT_EQ(Given(links, {{"region"}}, R"({"country":"DE"})"), R"({"country":"DE"})");
}

TEST(Fit, ALaterRepairReachesAPlainRename) {
  const std::vector links = {LinkFor("{move: {from: n, to: o}}", {"o"}, {"n"}),
                             LinkFor("{scale: {field: o, by: 0.1}}", {"o"})};
  EXPECT_EQ(Given(links, {{"n"}}, R"({"n":50,"x":1})"), R"({"n":5,"x":1})");
  EXPECT_TRUE(Needs(Declaring({"n"}), links, 0));
  EXPECT_FALSE(Needs(Declaring({"n"}), {links[0]}, 0));
  EXPECT_FALSE(Needs(Declaring({"x"}), links, 1));
}

TEST(Fit, ALaterRouteTestsTheConvertedValue) {
  const std::vector links = {LinkFor("{move: {from: n, to: o}}, {scale: {field: o, by: 0.01}}", {"o"}, {"n"}),
                             LinkFor("{route: {to: big}, when: o > 10}", {"o"})};
  EXPECT_EQ(Given(links, {{"n"}}, R"({"n":500,"x":1})"), R"({"n":500,"x":1})");
  EXPECT_EQ(Given(links, {{"n"}}, R"({"n":5000,"x":1})"), "big");
  EXPECT_EQ(Given(links, {{"x"}}, R"({"n":5000,"x":1})"), R"({"o":50,"x":1})");
  EXPECT_EQ(Given(links, {{"x"}, {"o"}}, R"({"n":5000,"x":1})"), "big");
}

TEST(Fit, ARouteConcernsEveryChangedFieldButARenamedOne) {
  std::vector links = {
      LinkFor("{move: {from: n, to: o}}, {route: {to: bad}, when: a is null}", {"o", "a", "b"}, {"n"})};
  links[0].change.renamed = PathsOf({"o"});
  EXPECT_EQ(Given(links, {{"b"}}, R"({"n":1})"), "bad");
  EXPECT_EQ(Given(links, {{"o"}}, R"({"n":1})"), R"({"o":1})");
  links[0].change.whole_batch = true;
  EXPECT_EQ(Given(links, {{"x"}}, R"({"n":1})"), "bad");
}

TEST(Fit, ADropOfTheChangedFieldIsForItsUsersAndAnyOtherForTheRest) {
  const std::vector links = {LinkFor("{drop: {field: a}}, {drop: {field: secret}}", {"a"}, {"secret"})};
  const char* record = R"({"a":1,"secret":2,"x":3})";
  EXPECT_EQ(Given(links, {{"a"}}, record), R"({"x":3})");
  EXPECT_EQ(Given(links, {{"x"}}, record), R"({"a":1,"x":3})");
  EXPECT_EQ(Given(links, {{"a", "secret"}}, record), R"({"secret":2,"x":3})");
}

}  // namespace
}  // namespace weir::repair
