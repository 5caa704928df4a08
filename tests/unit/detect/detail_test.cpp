#include "detect/detail.h"

#include <gtest/gtest.h>

namespace weir::detect {
namespace {

std::string StoredAgain(std::string_view stored) {
  return ToJson(DetailFromJson(Json::Parse(stored))).Dump();
}

TEST(Detail, KeepsEveryStoredKey) {
  for (const char* stored : {
           "null",
           R"({"share":0.25,"similarity":0.97,"in_its_place":"\"a.b\""})",
           R"({"ratio":0.1})",
           R"({"collides_with":"items[].SKU"})",
           R"({"share":1,"partner":"b"})",
           R"({"never_arrived":true})",
           R"({"products":["sales"]})",
           R"({"change":"nesting","expected_type":"boolean","observed_type":"object"})",
           R"({"factor":0.001,"decimals":0,"threshold":100000000000,"changed":"below"})",
           R"({"factor":-1,"expected_unit":"seconds","observed_unit":"milliseconds"})",
           R"({"format":"time","expected_format":"epoch_s","observed_format":"%d/%m/%Y"})",
           R"({"expected_example":"1/2/2025","observed_example":"2/1/2025","ambiguous":true})",
           R"({"format":"case","expected_case":"mixed","mapping":{"PAID":"paid","OPEN":"open"}})",
           R"({"trait":"length","example":"a-1","value":"x","new_values":[],"gone_values":["b"]})",
           R"({"expected_rate":0,"observed_rate":0.5,"were_empty":false,"had_zeros":false})",
           R"({"last":"2025-01-06T05:30:00.250Z","repeats":"monday.csv"})",
           R"({"expected":{"format":"json","encoding":"utf-8","byte_order_mark":false,"wrapper":""}})",
           R"({"observed":{"crlf":true,"decimal_comma":false,"delimiter":"\t","columns":["a","b"]}})",
           R"({"contract":"orders.yaml","clause":"latency"})",
           R"({"segment_by":"account","count":1,"segments":["south"]})",
           R"({"count":2,"records":[{"line":7,"reason":"cut short"}]})",
           R"({"count":3,"unchecked":0,"record_sql":"a > 0"})",
       }) {
    EXPECT_EQ(StoredAgain(stored), stored);
  }
}

TEST(Detail, OpensAfterAnErasureOrFromALaterRelease) {
  EXPECT_EQ(StoredAgain(R"({"share":1,"partner":"[erased]","format":"[erased]","last":"[erased]","new":1})"),
            R"({"share":1})");
}

TEST(Detail, ErasesTheValuesOfTheFeed) {
  Detail detail = DetailFromJson(Json::Parse(
      R"({"share":1,"example":"a","expected_example":"b","observed_example":"c","value":"d",
          "new_values":["e"],"gone_values":[],"mapping":{"f":"g"}})"));
  detail.EraseValues();
  EXPECT_EQ(ToJson(detail).Dump(), R"({"share":1})");
}

}  // namespace
}  // namespace weir::detect
