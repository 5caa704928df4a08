#include <cstdlib>

#include "base/files.h"
#include "base/hash.h"
#include "repair_testing.h"
#include "support/temp_folder.h"

namespace weir::repair {
namespace {

class ProgramStep : public ::testing::Test {
 protected:
  std::vector<Row> Run(const std::string& script, const std::vector<std::string>& records,
                       const std::string& options = "", const std::string& when = "true") {
    const std::string text =
        fmt::format("steps:\n  - program: {{file: fix.sh, sha256: '{}'{}}}\n    when: {}", Sha256Hex(script),
                    options, when);
    return ApplyTo(ParseRepair(text, script), records, {&SystemFiles(), folder_.path()});
  }

  std::string Failure(const std::string& script, const std::string& options = "") {
    return ErrorOf([&] { Run(script, {"{}", "{}"}, options); });
  }

  testing::TempFolder folder_;
};

TEST_F(ProgramStep, SeesOnlyChosenRecordsAndKeepsUntouchedDigits) {
  const auto rows =
      Run("sed 's/old/new/; s/47.50/47.5/'",
          {R"({"n":1,"old":1,"x":47.50})", R"({"n":2,"old":1})", R"({"n":3,"x":47.50})"}, "", "n <> 2");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0].value.Dump(), R"({"n":1,"new":1,"x":47.50})");
  EXPECT_EQ(rows[0].raw, "");
  EXPECT_EQ(rows[1].raw, R"({"n":2,"old":1})");
  EXPECT_EQ(rows[2].raw, R"({"n":3,"x":47.50})");
  EXPECT_EQ(rows[2].line, 3);
  EXPECT_TRUE(SystemFiles().List(folder_ / "scratch").empty());
}

TEST_F(ProgramStep, RunsOnceForOneInput) {
  const std::string script = R"(while read -r line; do echo "{\"pid\": $$}"; done)";
  const Json first = Run(script, {"{}"})[0].value;
  EXPECT_EQ(Run(script, {"{}"})[0].value.Dump(), first.Dump());
  EXPECT_NE(Run(script, {R"({"a":1})"})[0].value.Dump(), first.Dump());
}

TEST_F(ProgramStep, NullGoesAsideOnlyWhereTheStepSays) {
  EXPECT_EQ(Run("sed 's/.*/null/'", {"{}"}, ", aside: junk")[0].aside, "junk");
  const Row row = Run("sed 's/.*/null/'", {R"({"a":1})"})[0];
  EXPECT_TRUE(row.failed);
  EXPECT_EQ(row.value.Dump(), R"({"a":1})");
}

TEST_F(ProgramStep, DoesNotInheritTheEnvironment) {
  setenv("WEIR_TEST_SECRET", "made-up", 1);
  EXPECT_EQ(Run(R"(echo "{\"s\": \"$WEIR_TEST_SECRET\"}")", {"{}"})[0].value.Dump(), R"({"s":""})");
  unsetenv("WEIR_TEST_SECRET");
}

TEST_F(ProgramStep, FailuresAreExplainedAndNotStored) {
  using ::testing::HasSubstr;
  EXPECT_THAT(Failure("head -n 1"), HasSubstr("printed 1 line for 2 records"));
  EXPECT_THAT(Failure("yes '{}'"), HasSubstr("more than 2 lines"));
  EXPECT_THAT(Failure("echo starting; cat"), HasSubstr("line 1 that fix.sh printed is no record"));
  EXPECT_THAT(Failure("cat; echo broken >&2; exit 3"), HasSubstr("status 3: broken"));
  EXPECT_THAT(Failure("sleep 60", ", timeout: 50ms"), HasSubstr("stopped after 50ms"));
  EXPECT_FALSE(SystemFiles().Stat(folder_ / "outputs-v1"));
  EXPECT_TRUE(SystemFiles().List(folder_ / "scratch").empty());
}

TEST_F(ProgramStep, AnEditedCopyIsNotRun) {
  Run("cat", {"{}"});
  WriteFile(SystemFiles(), folder_ / ("programs/" + Sha256Hex("cat") + "/fix.sh"), "exit 1");
  EXPECT_EQ(Run("cat", {R"({"a":1})"})[0].value.Dump(), R"({"a":1})");
}

TEST_F(ProgramStep, AMissingOrWrongDigestPrintsTheRightOne) {
  for (const char* text :
       {"steps: [{program: {file: f.py}}]", "steps: [{program: {file: f.py, sha256: abc}}]"}) {
    EXPECT_THAT(ErrorOf([&] { ParseRepair(text, "pass"); }),
                ::testing::HasSubstr("sha256: " + Sha256Hex("pass")));
  }
}

}  // namespace
}  // namespace weir::repair
