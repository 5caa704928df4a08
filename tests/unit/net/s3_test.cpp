#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "base/error.h"
#include "net/s3/request.h"
#include "net/s3/xml.h"

// Nothing here sends a request.
namespace weir::net {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

S3Location LocationIn(const std::string& yaml, const std::map<std::string, std::string>& variables = {}) {
  const Setting root = Setting::Parse(yaml, "weir.yaml");
  return ParseS3Location(root["at"], {}, [&](const std::string& name) {
    return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
  });
}

std::string S3Complaint(const std::string& yaml) {
  try {
    LocationIn(yaml);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

// The worked examples of Amazon's "Signature Calculations for the Authorization Header".
std::string ExampleAuthorization(const S3Request& request) {
  const S3Location location{
      .bucket = "examplebucket",
      .endpoint = "https://s3.amazonaws.com",
      .region = "us-east-1",
      .path_style = false,
      .credentials = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}};
  const HttpRequest sent = SignS3Request(location, request, *ParseTime("2013-05-24T00:00:00.250Z"));
  return HttpResponse{.headers = sent.headers}.Header("Authorization").value_or("");
}

TEST(S3Signature, MatchesAmazonsExamples) {
  EXPECT_THAT(ExampleAuthorization({.key = "test.txt", .headers = {{"range", "bytes=0-9"}}}),
              EndsWith("f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
  EXPECT_THAT(ExampleAuthorization({.query = {{"prefix", "J"}, {"max-keys", "2"}}}),
              EndsWith("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
  EXPECT_THAT(ExampleAuthorization({.query = {{"lifecycle", ""}}}),
              EndsWith("fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
  EXPECT_THAT(ExampleAuthorization({.method = "PUT",
                                    .key = "test$file.text",
                                    .headers = {{"date", "Fri, 24 May 2013 00:00:00 GMT"},
                                                {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                                    .body = "Welcome to Amazon S3."}),
              EndsWith("98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"));
}

TEST(S3Location, GivesTheAddressThatTheServerExpects) {
  const auto url = [](const S3Location& location) {
    return SignS3Request(location, {.key = location.prefix + "a b/%2F"}, {}).url;
  };
  EXPECT_EQ(url(LocationIn("at: s3://data/raw", {{"AWS_REGION", "eu-west-1"}})),
            "https://data.s3.eu-west-1.amazonaws.com/raw/a%20b/%252F");
  EXPECT_EQ(url(LocationIn("at: s3://my.data")), "https://s3.us-east-1.amazonaws.com/my.data/a%20b/%252F");
  EXPECT_EQ(url(LocationIn("at: s3://data/\ns3: {endpoint: 'http://127.0.0.1:80/'}")),
            "http://127.0.0.1/data/a%20b/%252F");
}

TEST(S3Location, TakesAllCredentialsFromTheNearestLevel) {
  const std::map<std::string, std::string> variables = {
      {"AWS_ACCESS_KEY_ID", "e"}, {"AWS_SECRET_ACCESS_KEY", "e"}, {"AWS_SESSION_TOKEN", "token"}};
  EXPECT_EQ(LocationIn("at: s3://data", variables).credentials.session_token, "token");
  const S3Location own = LocationIn(
      "at: {s3: 's3://data', access_key: a, secret_key: a}\ns3: {access_key: b, secret_key: b, region: r}",
      variables);
  EXPECT_EQ(own.credentials.access_key, "a");
  EXPECT_EQ(own.credentials.session_token, "");
  EXPECT_EQ(own.region, "r");
}

TEST(S3Location, RefusesMistakesWithoutQuotingThem) {
  for (const char* yaml :
       {"at: s3://key:hunter2@data/raw", "at: hunter2/raw", "at: s3:///raw",
        "at: s3://data\ns3: {endpoint: ''}", "at: s3://data\ns3: {endpoint: 'http://key:hunter2@127.0.0.1'}",
        "at: s3://data\ns3: {secret_key: hunter2}", "at: s3://data\ns3: {region: a/hunter2}",
        "at: {s3: 's3://data', secret: hunter2}"}) {
    EXPECT_THAT(S3Complaint(yaml), HasSubstr("weir.yaml:")) << yaml;
    EXPECT_THAT(S3Complaint(yaml), Not(HasSubstr("hunter2")));
  }
}

TEST(S3Xml, ReadsReferencesAndSurvivesDamage) {
  EXPECT_EQ(XmlText("<K>&quot;a&#34;&#x26;&amp;lt;&nope;&#;&</K>", "K"), "\"a\"&&lt;&nope;&#;&");
  EXPECT_EQ(XmlElements("<K>1</K><Key>2</Key><K></K><K>3", "K").size(), 2);
}

}  // namespace
}  // namespace weir::net
