#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "base/error.h"
#include "net/bucket/s3_answer.h"
#include "net/bucket/s3_request.h"

// Nothing here sends a request.
namespace weir::net {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

BucketLocation LocationIn(const std::string& yaml, const std::map<std::string, std::string>& variables = {}) {
  const Setting root = Setting::Parse(yaml, "weir.yaml");
  return ParseBucketLocation(root["at"], {}, [&](const std::string& name) {
    return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
  });
}

std::string BucketComplaint(const std::string& yaml) {
  try {
    LocationIn(yaml);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(BucketLocation, GivesTheAddressThatTheServerExpects) {
  const auto url = [](const BucketLocation& location) {
    return ToHttp(location, {.key = location.prefix + "a b/%2F"}, {}).url;
  };
  EXPECT_EQ(url(LocationIn("at: s3://data/raw", {{"AWS_REGION", "eu-west-1"}})),
            "https://data.s3.eu-west-1.amazonaws.com/raw/a%20b/%252F");
  EXPECT_EQ(url(LocationIn("at: s3://my.data")), "https://s3.us-east-1.amazonaws.com/my.data/a%20b/%252F");
  EXPECT_EQ(url(LocationIn("at: s3://data/\ns3: {endpoint: 'http://127.0.0.1:80/'}")),
            "http://127.0.0.1/data/a%20b/%252F");
}

TEST(BucketLocation, TakesAllCredentialsFromTheNearestLevel) {
  const std::map<std::string, std::string> variables = {
      {"AWS_ACCESS_KEY_ID", "e"}, {"AWS_SECRET_ACCESS_KEY", "e"}, {"AWS_SESSION_TOKEN", "token"}};
  const BucketLocation own = LocationIn(
      "at: {s3: 's3://data', access_key: a, secret_key: a}\ns3: {access_key: b, secret_key: b, region: r}",
      variables);
  EXPECT_EQ(own.credentials.access_key, "a");
  EXPECT_EQ(own.credentials.session_token, "");
  EXPECT_EQ(own.region, "r");
}

TEST(BucketLocation, RefusesMistakesWithoutQuotingThem) {
  for (const char* yaml :
       {"at: s3://key:hunter2@data/raw", "at: hunter2/raw", "at: s3:///raw",
        "at: s3://data\ns3: {endpoint: ''}", "at: s3://data\ns3: {endpoint: 'http://key:hunter2@127.0.0.1'}",
        "at: s3://data\ns3: {secret_key: hunter2}", "at: s3://data\ns3: {region: a/hunter2}",
        "at: {s3: 's3://data', secret: hunter2}", "at: {s3: 'gs://data/hunter2'}", "at: az://data/hunter2",
        "at: 'abfss://data@lake.dfs.core.windows.net/raw?sig=hunter2'",
        "at: {gcs: 'gs://data', secret_key: hunter2}"}) {
    EXPECT_THAT(BucketComplaint(yaml), HasSubstr("weir.yaml:")) << yaml;
    EXPECT_THAT(BucketComplaint(yaml), Not(HasSubstr("hunter2")));
  }
}

TEST(BucketLocation, GivesEachSpellingOfAnAzureContainerOneName) {
  const std::string name = "abfss://data@lake.dfs.core.windows.net/raw/";
  EXPECT_EQ(LocationIn("at: az://data/raw\nazure: {account: lake}").url(), name);
  EXPECT_EQ(LocationIn("at: {azure: 'az://data/raw/'}", {{"AZURE_STORAGE_ACCOUNT", "lake"}}).url(), name);
  EXPECT_EQ(LocationIn("at: abfs://data@lake.blob.core.windows.net/raw", {{"AZURE_STORAGE_ACCOUNT", "other"}})
                .url(),
            name);
}

TEST(S3Answer, ReadsWhatFollowsSpacesAndHasNothingOfOtherText) {
  EXPECT_EQ(
      S3Answer("  \n<?xml version='1.0'?><R xmlns='urn:s3'><ETag>&quot;a&#34;</ETag></R>").texts["ETag"],
      "\"a\"");
  EXPECT_TRUE(S3Answer("<R><Code>cut").texts.empty());
  EXPECT_TRUE(S3Answer("").texts.empty());
}

}  // namespace
}  // namespace weir::net
