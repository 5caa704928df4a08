#include "net/subprocess.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/error.h"
#include "net/child_process.h"
#include "support/temp_folder.h"

namespace weir::net {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

ProcessOptions Shell(const std::string& script) { return {.arguments = {"sh", "-c", script}}; }

TEST(RunProcess, StreamsMoreThanAPipeHoldsBothWays) {
  const std::string bytes(3 << 20, 'x');
  StringSink output;
  EXPECT_TRUE(RunProcess({.arguments = {"cat"}}, StringSource(bytes).get(), output).ok());
  EXPECT_TRUE(output.text == bytes);
}

TEST(RunProcess, SurvivesAProgramThatDoesNotRead) {
  StringSink output;
  EXPECT_EQ(RunProcess(Shell("exit 3"), StringSource(std::string(1 << 20, 'x')).get(), output).exit_code, 3);
}

TEST(RunProcess, KeepsTheEndOfStandardError) {
  StringSink output;
  const ProcessResult result = RunProcess(Shell("seq 100000 >&2; kill -TERM $$"), nullptr, output);
  EXPECT_EQ(result.exit_code, 128 + 15);
  EXPECT_THAT(result.errors, EndsWith("100000\n"));
  EXPECT_LE(result.errors.size(), 4096U);
}

TEST(RunProcess, KillsWhatOutlastsTheTimeout) {
  for (const char* script : {"sleep 600", "sleep 600 & exit 0", "exec >&-; sleep 600"}) {
    ProcessOptions options = Shell(script);
    options.timeout = Duration(50);
    StringSink output;
    EXPECT_TRUE(RunProcess(options, nullptr, output).timed_out) << script;
  }
}

TEST(RunProcess, StopsWhenCancelled) {
  const std::atomic<bool> cancel = true;
  StringSink output;
  EXPECT_FALSE(RunProcess({.arguments = {"sleep", "600"}, .cancel = &cancel}, nullptr, output).ok());
}

TEST(RunProcess, SetsFolderAndEnvironment) {
  const testing::TempFolder folder;
  setenv("WEIR_TEST_PRIVATE", "inherited", 1);
  ProcessOptions options = Shell("echo \"$WEIR_TEST_PRIVATE|$GIVEN|$PWD\"");
  options.directory = folder.path();
  options.environment = {{"GIVEN", "a b"}};
  StringSink output;
  RunProcess(options, nullptr, output);
  options.inherit_environment = false;
  RunProcess(options, nullptr, output);
  EXPECT_EQ(output.text, fmt::format("inherited|a b|{0}\n|a b|{0}\n", folder.path()));
}

TEST(RunProcess, NamesAMissingProgram) {
  StringSink output;
  EXPECT_THAT([&] { RunProcess({.arguments = {"weir-no-such-program"}}, nullptr, output); },
              ThrowsMessage<Error>(HasSubstr("cannot start 'weir-no-such-program'")));
}

TEST(ChildProcess, AnswersLineByLineDespiteNoiseOnStandardError) {
  ChildProcess child(Shell("while read -r line; do seq 50000 >&2; echo \"got $line\"; done"));
  EXPECT_EQ(child.ReadLine(Duration(1)), std::nullopt);
  for (const std::string line : {"one", "two"}) {
    child.WriteLine(line);
    EXPECT_EQ(child.ReadLine(std::chrono::seconds(60)), "got " + line);
  }
}

TEST(ChildProcess, GivesItsLastLinesAndThenItsStatus) {
  ChildProcess child(Shell("printf 'a\\r\\nb'; echo why >&2; exit 4"));
  EXPECT_EQ(child.ReadLine(std::chrono::seconds(60)), "a");
  EXPECT_EQ(child.ReadLine(std::chrono::seconds(60)), "b");
  EXPECT_THAT([&] { child.ReadLine(std::chrono::seconds(60)); }, ThrowsMessage<Error>(HasSubstr("status 4")));
  EXPECT_EQ(child.errors(), "why\n");
  EXPECT_THROW(child.WriteLine("late"), Error);
}

TEST(ChildProcess, RefusesAnEndlessLine) {
  ChildProcess child(Shell("head -c 300000 /dev/zero"), 1000);
  EXPECT_THAT([&] { child.ReadLine(std::chrono::seconds(60)); },
              ThrowsMessage<Error>(HasSubstr("more than")));
}

}  // namespace
}  // namespace weir::net
