#include "http/message.h"

#include <gmock/gmock.h>

#include "http/origin_guard.h"
#include "http/prometheus.h"
#include "http/socket.h"

namespace weir::http {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

TEST(Request, DecodesPathAndQuery) {
  const Request request{.target = "/v1/a%2Fb/c+d?x=1+2&y=%26%3d&flag"};
  EXPECT_THAT(request.PathSegments(), ElementsAre("v1", "a/b", "c+d"));
  EXPECT_THAT(request.Query(), ElementsAre(Pair("x", "1 2"), Pair("y", "&="), Pair("flag", "")));
  for (const char* target : {"/%", "/%4", "/%4g", "/%00"}) {
    EXPECT_THROW(Request{.target = target}.PathSegments(), Refusal) << target;
  }
}

TEST(ErrorResponse, CarriesEveryErrorToTheClient) {
  for (int number = 0; number <= static_cast<int>(ErrorCode::kCorrupt); ++number) {
    const Response response = ErrorResponse(Error(static_cast<ErrorCode>(number), "why \"so\""));
    const Error error = ErrorFromResponse(response.status, response.body);
    EXPECT_EQ(static_cast<int>(error.code()), number);
    EXPECT_STREQ(error.what(), "why \"so\"");
  }
  EXPECT_EQ(ErrorFromResponse(409, "<html>").code(), ErrorCode::kUnavailable);
}

bool Passes(const Headers& headers, const std::vector<std::string>& hosts = {}, bool loopback = true,
            const std::string& target = "/v1/status") {
  try {
    GuardOrigin({.method = "GET", .target = target, .headers = headers}, hosts, loopback);
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

TEST(OriginGuard, AnswersOnlyToNamesThatNoStrangerControls) {
  for (const char* host : {"localhost:1", "LOCALHOST", "127.0.0.1:1", "[::1]:1"}) {
    EXPECT_TRUE(Passes({{"host", host}})) << host;
  }
  for (const char* host : {"other.example:1", "localhost.other.example", "127.0.0.1.other.example", ""}) {
    EXPECT_FALSE(Passes({{"host", host}})) << host;
  }
  EXPECT_TRUE(Passes({{"host", "weir.example:1"}}, {"weir.example"}));
  EXPECT_TRUE(Passes({{"host", "other.example"}}, {}, false));
  EXPECT_FALSE(Passes({{"host", "other.example"}}, {"weir.example"}, false));
}

TEST(OriginGuard, RefusesPagesOnOtherOrigins) {
  EXPECT_TRUE(
      Passes({{"host", "localhost:1"}, {"origin", "http://localhost:1"}, {"sec-fetch-site", "same-origin"}}));
  for (const char* origin : {"http://localhost:2", "https://other.example", "null", ""}) {
    EXPECT_FALSE(Passes({{"host", "localhost:1"}, {"origin", origin}})) << origin;
  }
  const Headers link{{"host", "localhost"}, {"sec-fetch-site", "cross-site"}, {"sec-fetch-dest", "document"}};
  EXPECT_FALSE(Passes(link));
  EXPECT_TRUE(Passes(link, {}, true, "/"));
}

TEST(ListenAddress, KnowsLoopbackAndRefusesNonsense) {
  for (const char* address : {"127.0.0.1:1", "localhost:0", "[::1]:1"}) EXPECT_TRUE(IsLoopback(address));
  for (const char* address : {"0.0.0.0:1", "[::]:1"}) EXPECT_FALSE(IsLoopback(address));
  for (const char* address : {"8470", ":8470", "localhost:70000", "localhost"}) {
    EXPECT_THROW(IsLoopback(address), Error) << address;
  }
}

TEST(PrometheusText, KeepsLabelsOnTheirLine) {
  PrometheusText text;
  text.Gauge("a", "Help.");
  text.Sample({}, 12345678901);
  text.Sample({{"b", "x\"}\n"}}, 0.5);
  EXPECT_EQ(text.text(), "# HELP a Help.\n# TYPE a gauge\na 12345678901\na{b=\"x\\\"}\\\\n\"} 0.5\n");
}

}  // namespace
}  // namespace weir::http
