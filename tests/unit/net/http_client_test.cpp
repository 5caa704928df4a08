#include "net/http_client.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "net/url.h"
#include "support/http_stub.h"

namespace weir::net {
namespace {

using testing::HttpStub;

HttpStub::Handler Always(const HttpResponse& response) {
  return [response](const HttpStub::Request&) { return response; };
}

TEST(HttpClient, CarriesMethodHeadersAndBodyBothWays) {
  const HttpStub server(Always({.status = 418, .headers = {{"ETag", "\"7\""}}, .body = "short"}));
  const std::string body("a\0b", 3);
  const HttpResponse response =
      Send({.method = "PATCH", .url = server.url("/p?q=1"), .headers = {{"X-Key", "k"}}, .body = body});
  EXPECT_EQ(response.status, 418);
  EXPECT_EQ(response.Header("etag"), "\"7\"");
  EXPECT_EQ(response.body, "short");

  Send({.url = server.url()});
  const auto requests = server.requests();
  EXPECT_EQ(requests.at(0).method + requests.at(0).target, "PATCH/p?q=1");
  EXPECT_EQ(requests.at(0).Header("x-key"), "k");
  EXPECT_EQ(requests.at(0).body, body);
  EXPECT_EQ(requests.at(1).method + requests.at(1).Header("x-key") + requests.at(1).body, "GET");
}

TEST(HttpClient, AnErrorNamesOnlyTheHost) {
  const HttpStub server(Always({}));
  EXPECT_THAT(
      [&] { Send({.url = server.url("/hooks/s3cret")}); },
      ::testing::ThrowsMessage<Error>(::testing::AllOf(::testing::HasSubstr(HostOf(server.url())),
                                                       ::testing::Not(::testing::HasSubstr("s3cret")))));
}

TEST(HttpClient, RefusesLineBreaksOtherSchemesAndLargeAnswers) {
  const HttpStub server(Always({.status = 200, .body = std::string(1001, 'x')}));
  EXPECT_THROW(Send({.url = server.url(), .headers = {{"A", "b\r\nC: d"}}}), Error);
  EXPECT_THROW(Send({.url = "ftp://" + HostOf(server.url())}), Error);
  EXPECT_TRUE(server.requests().empty());
  EXPECT_THROW(Send({.url = server.url(), .max_response_bytes = 1000}), Error);
  EXPECT_TRUE(Send({.url = server.url(), .max_response_bytes = 1001}).ok());
}

TEST(HttpClient, ReadsRetryAfterAsSecondsOrADate) {
  const Time now = *ParseTime("1994-11-06T08:49:00Z");
  const auto wait = [&](const char* text) { return RetryAfter({.headers = {{"retry-after", text}}}, now); };
  EXPECT_EQ(wait("12"), std::chrono::seconds(12));
  EXPECT_EQ(wait("Sun, 06 Nov 1994 08:49:37 GMT"), std::chrono::seconds(37));
  EXPECT_EQ(wait("soon"), std::nullopt);
}

TEST(Url, ResolvesComparesAndSetsParameters) {
  EXPECT_EQ(ResolveUrl("https://a.example/v1/x?p=1", "y?p=2"), "https://a.example/v1/y?p=2");
  EXPECT_TRUE(SameOrigin("https://A.example/x", "https://a.example:443/y"));
  EXPECT_FALSE(SameOrigin("https://a.example/", "http://a.example/"));
  EXPECT_EQ(WithParameter("http://a.example/?page=1&k=v", "page", "a&é"),
            "http://a.example/?k=v&page=a%26%C3%A9");
  EXPECT_EQ(HostOf("https://user:password@a.example/path"), "a.example:443");
}

}  // namespace
}  // namespace weir::net
