#include <gmock/gmock.h>

#include <map>

#include "base/files.h"
#include "base/text.h"
#include "sources/cursor.h"
#include "sources/source.h"
#include "support/http_stub.h"
#include "support/temp_folder.h"

namespace weir::sources {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::HttpStub;
using ::testing::Not;
using ::testing::ThrowsMessage;

class RecordingIntake final : public SourceIntake {
 public:
  Json State() override { return state_; }
  void Save(const Json& state) override { state_ = state; }
  void Land(const std::string& name, ByteSource& bytes, const Json& state) override {
    if (before_reading) before_reading();
    landed.push_back(name + " " + ReadAll(bytes));
    if (!state.is_null()) state_ = state;
  }

  std::vector<std::string> landed;
  std::function<void()> before_reading;

 private:
  Json state_;
};

class Sources : public ::testing::Test {
 protected:
  // Runs the source once, and returns what it lands.
  std::vector<std::string> Run(const std::string& yaml) {
    const SourceContext context{SystemFiles(), SystemClock(), folder_.path(), folder_ / "spool"};
    intake_.landed.clear();
    notices_ = MakeSource(Setting::Parse(yaml, folder_ / "weir.yaml"))->Fetch(context, intake_);
    return intake_.landed;
  }
  std::vector<std::string> Poll(const HttpStub& server, const std::string& keys = "") {
    return Run(fmt::format("{{poll: '{}', {}}}", server.url("/v"), keys));
  }
  void Put(const std::string& name, const std::string& bytes) {
    WriteFile(SystemFiles(), folder_ / name, bytes);
  }

  testing::TempFolder folder_;
  RecordingIntake intake_;
  std::vector<SourceNotice> notices_;
};

HttpStub::Handler Pages(const std::map<std::string, net::HttpResponse>& pages) {
  return [pages](const HttpStub::Request& request) {
    return pages.contains(request.target) ? pages.at(request.target) : net::HttpResponse{404};
  };
}

TEST_F(Sources, DirectoryTakesEachFinishedFileOnceInDateOrder) {
  Put("a-2026-01-02.csv", "2");
  Put("b-2026-01-01.csv", "1");
  Put("c.csv.part", "3");
  Put("notes.txt", "4");
  EXPECT_THAT(Run("{directory: ., pattern: '*.csv*', settle: 1h}"), ElementsAre());
  EXPECT_THAT(Run("{directory: ., pattern: '*.csv*', settle: 0s}"),
              ElementsAre("b-2026-01-01.csv 1", "a-2026-01-02.csv 2"));
  EXPECT_THAT(Run("{directory: ., pattern: '*.csv*', settle: 0s}"), ElementsAre());
}

TEST_F(Sources, DirectoryNamesAFileAfterItsSubfolders) {
  for (const std::string day : {"01", "02"}) {
    MakeDirectories(SystemFiles(), folder_ / ("in/2026/01/" + day));
    Put("in/2026/01/" + day + "/part.csv", day);
  }
  EXPECT_THAT(Run("{directory: in/, settle: 0s}"),
              ElementsAre("2026-01-01-part.csv 01", "2026-01-02-part.csv 02"));
}

TEST_F(Sources, DirectoryWaitsForAMarkerAndKeepsLaterDaysBehind) {
  Put("2026-01-01.csv", "1");
  Put("2026-01-02.csv", "2");
  Put("2026-01-02.csv.done", "");
  EXPECT_THAT(Run("{directory: ., marker: .done}"), ElementsAre());
  Put("2026-01-01.csv.done", "");
  EXPECT_THAT(Run("{directory: ., marker: .done}"), ElementsAre("2026-01-01.csv 1", "2026-01-02.csv 2"));
}

TEST_F(Sources, DirectoryLeavesAFileThatChangesWhileItIsRead) {
  Put("a.csv", "half");
  intake_.before_reading = [&] { Put("a.csv", "half and half"); };
  EXPECT_THAT(Run("{directory: ., settle: 0s}"), ElementsAre());
  intake_.before_reading = nullptr;
  EXPECT_THAT(Run("{directory: ., settle: 0s}"), ElementsAre("a.csv half and half"));
}

TEST_F(Sources, DirectoryLeavesAFileThatAWriterHasOpen) {
  auto file = SystemFiles().Open(folder_ / "a.csv", FileSystem::Mode::kReplace);
  file->WriteAt(0, "half");
  EXPECT_THAT(Run("{directory: ., settle: 0s}"), ElementsAre());
  file.reset();
  EXPECT_THAT(Run("{directory: ., settle: 0s}"), ElementsAre("a.csv half"));
}

TEST_F(Sources, PollSendsHeadersAndTheETagAndReportsASunset) {
  const HttpStub server([](const HttpStub::Request& request) -> net::HttpResponse {
    if (request.Header("If-None-Match") == "\"1\"") return {304};
    return {200,
            {{"ETag", "\"1\""}, {"Sunset", "Wed, 11 Nov 2026 11:11:11 GMT"}, {"Deprecation", "@1767225600"}},
            R"({"data": [{"a": 1.0}]})"};
  });
  EXPECT_THAT(Poll(server, "headers: {X-Key: k}"), ElementsAre(R"(poll-1.json {"data": [{"a": 1.0}]})"));
  EXPECT_THAT(Poll(server), ElementsAre());
  EXPECT_EQ(server.requests().at(0).Header("X-Key"), "k");
  EXPECT_EQ(server.requests().at(1).Header("If-None-Match"), "\"1\"");
  ASSERT_EQ(notices_.size(), 2U);
  EXPECT_THAT(notices_[0].message, HasSubstr("switched off on 2026-11-11"));
  EXPECT_THAT(notices_[1].message, HasSubstr("deprecated on 2026-01-01"));
}

TEST_F(Sources, PollJoinsThePagesOfEveryPagingStyle) {
  const std::string one = R"({"data": [{"a": 1.50}], "next": "/v?p=2", "token": "t 2"})";
  const std::string two = R"({"data": [{"a": 2}], "next": null})";
  const std::string none = R"({"data": [], "next": null})";
  const HttpStub server(
      Pages({{"/v", {200, {{"Link", "</v?p=9>; rel=\"last\", </v?p=2>; rel=\"next\""}}, one}},
             {"/v?p=1", {200, {}, one}},
             {"/v?p=2", {200, {}, two}},
             {"/v?p=3", {200, {}, none}},
             {"/v?o=0", {200, {}, one}},
             {"/v?o=1", {200, {}, two}},
             {"/v?o=2", {200, {}, none}},
             {"/v?t=t%202", {200, {}, two}}}));
  for (const std::string style :
       {"link", "{next: next}", "{token: token, parameter: t}", "{page: p}", "{offset: o}"}) {
    intake_.Save(nullptr);
    EXPECT_THAT(Poll(server, "paging: " + style), ElementsAre("poll-1.jsonl {\"a\":1.50}\n{\"a\":2}\n"))
        << style;
    EXPECT_THAT(Poll(server, "paging: " + style), ElementsAre()) << style;
  }
}

TEST_F(Sources, PollLandsNothingOfAFailedRunAndKeepsItsHeadersAtHome) {
  const HttpStub elsewhere(Pages({}));
  for (const auto& [next, complaint] : std::map<std::string, std::string>{
           {"/missing", "HTTP 404"}, {"/v", "circle"}, {elsewhere.url("/v"), "own address only"}}) {
    const HttpStub server(Pages({{"/v", {200, {{"Link", "<" + next + ">; rel=next"}}, "a,b\n1,2\n"}}}));
    EXPECT_THAT([&] { Poll(server, "paging: link"); }, ThrowsMessage<Error>(HasSubstr(complaint)));
    EXPECT_THAT(intake_.landed, ElementsAre());
  }
  EXPECT_TRUE(elsewhere.requests().empty());
}

TEST_F(Sources, PollRidesOutABlipAndPassesOnALongRetryAfter) {
  int calls = 0;
  const HttpStub server([&](const HttpStub::Request&) -> net::HttpResponse {
    if (++calls == 1) return {503};
    return calls == 2 ? net::HttpResponse{200, {}, "a,b\n1,2\n"}
                      : net::HttpResponse{429, {{"Retry-After", "900"}}};
  });
  EXPECT_THAT(Poll(server), ElementsAre("poll-1.csv a,b\n1,2\n"));
  EXPECT_THAT([&] { Poll(server); }, ::testing::Throws<SourceThrottled>(::testing::Property(
                                         &SourceThrottled::wait, std::chrono::minutes(15))));
}

TEST_F(Sources, CommandLandsOnlyWhatItsLookBackHasNotSeen) {
  const std::string source =
      "{command: 'echo {cursor} > asked; cat rows', cursor: {field: id, start: 0, lookback: 2}}";
  Put("rows", "id,v\n5,a\n7,b\n7,b\n");
  EXPECT_THAT(Run(source), ElementsAre("run-1.csv id,v\n5,a\n7,b\n7,b\n"));
  EXPECT_THAT(Run(source), ElementsAre());
  Put("rows", "id,v\n5,changed\n6,late\n7,b\n7,b\n7,b\nx'y,odd\n");
  EXPECT_THAT(Run(source), ElementsAre("run-2.csv id,v\n5,changed\n6,late\n7,b\nx'y,odd\n"));
  EXPECT_THAT(notices_.at(0).message, HasSubstr("in 1 record the cursor field id"));
  Run(source);
  EXPECT_EQ(ReadFile(SystemFiles(), folder_ / "asked"), "5\n");
}

TEST_F(Sources, ARecordFromTheFutureDoesNotMoveTheCursor) {
  const std::string source =
      "{command: 'echo $WEIR_CURSOR > asked; cat rows', cursor: {field: day, start: 2020-01-01}}";
  Put("rows", "day,v\n2020-02-02,a\n9999-12-31,b\n");
  Run(source);
  Run(source);
  EXPECT_EQ(ReadFile(SystemFiles(), folder_ / "asked"), "2020-02-02\n");
}

TEST_F(Sources, AFailedCommandLandsNothingAndItsErrorsHideSecrets) {
  EXPECT_THAT(
      [&] {
        Run("{command: 'echo a,b; echo 1,2; echo denied $T pg://u:pw9@h >&2; exit 3', env: {T: s3cret!}}");
      },
      ThrowsMessage<Error>(
          AllOf(HasSubstr("status 3: denied"), Not(HasSubstr("s3cret")), Not(HasSubstr("pw9")))));
  EXPECT_THAT(intake_.landed, ElementsAre());
}

TEST(CursorValue, MovesBackInTheFormItCameIn) {
  const auto back = [](const char* text, const char* by) {
    return CursorValue::Parse(text)->Minus(ParseDuration(by)->count()).text();
  };
  EXPECT_EQ(back("2026-03-01 00:30:00.123456+02", "1h"), "2026-02-28 23:30:00.123456+02");
  EXPECT_EQ(back("2026-03-01T00:30:00Z", "1500ms"), "2026-03-01T00:29:58Z");
  EXPECT_EQ(back("2026-03-01", "1h"), "2026-02-28");
  EXPECT_LT(*CursorValue::Parse("2026-03-01 01:00:00.9+02"), *CursorValue::Parse("2026-03-01T00:00:00Z"));
  EXPECT_LT(*CursorValue::Parse("2026-03-01 01:00:00.09"), *CursorValue::Parse("2026-03-01 01:00:00.1"));
  for (const char* text :
       {"", "1'", "2026-03-01'", "2026-03-01 00:00:00 or", "2026-13-01", "2026-03-01T00:00:00+"}) {
    EXPECT_FALSE(CursorValue::Parse(text)) << text;
  }
}

}  // namespace
}  // namespace weir::sources
