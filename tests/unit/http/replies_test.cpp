#include "service/replies/replies.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "http/endpoint.h"
#include "service/operation.h"

namespace weir::service {
namespace {

TEST(Replies, DescribesEveryOperationAndNoOther) {
  std::vector<std::string> served;
  for (const Operation& operation : Operations()) served.push_back(operation.name);
  for (const http::Endpoint& endpoint : http::Endpoints()) {
    if (!endpoint.summary.empty() && endpoint.name != "metrics") served.emplace_back(endpoint.name);
  }
  std::vector<std::string> described;
  for (const Json::Member& reply : Replies().operations.members()) described.push_back(reply.key);
  EXPECT_THAT(described, ::testing::UnorderedElementsAreArray(served));
}

TEST(Replies, BecomeJsonSchemas) {
  const ReplySchemas schemas = ParseReplies(R"(
    export type Named = { /** Of a feed. */ name: string | null };  // A remark.
    export type Replies = { "a.b": Named & { kind?: ("x" | "y")[]; by: Record<string, Named | Integer> } };)");
  EXPECT_EQ(schemas.operations["a.b"], Json::Parse(R"({"type": "object", "properties": {
      "name": {"type": ["string", "null"], "description": "Of a feed."},
      "kind": {"type": "array", "items": {"type": "string", "enum": ["x", "y"]}},
      "by": {"type": "object",
             "additionalProperties": {"anyOf": [{"$ref": "#/components/schemas/Named"}, {"type": "integer"}]}}},
    "required": ["name", "by"]})"));
}

TEST(Replies, RefusesWhatItCannotTranslate) {
  for (const auto& [text, problem] :
       {std::pair{"\ntype A = Partial<B>;", "replies.ts:2: Partial is not defined above"},
        {"type A = string & { a: string };", "& joins only objects"},
        {"type A = { a: string } & { a: number };", "a has two types"},
        {"type A = { a: string", "expected a name"}}) {
    EXPECT_THAT([text = text] { ParseReplies(text); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(problem)));
  }
}

}  // namespace
}  // namespace weir::service
