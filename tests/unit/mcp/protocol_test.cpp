#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "mcp/transports.h"

namespace weir::mcp {
namespace {

Toolset EchoTools() {
  const auto echo = [](const Json& arguments) {
    if (arguments["fail"].BoolOr(false)) Fail(ErrorCode::kRefused, "no");
    return arguments;
  };
  return {.tools = {{.name = "echo", .input_schema = Json::Object({{"type", "object"}}), .run = echo}}};
}

std::string StatelessRequest(const std::string& method, const std::string& version = "2026-07-28") {
  return R"({"jsonrpc":"2.0","id":"a","method":")" + method +
         R"(","params":{"name":"echo","_meta":{"io.modelcontextprotocol/clientCapabilities":{},)"
         R"("io.modelcontextprotocol/protocolVersion":")" +
         version + R"("}}})";
}

// "STATUS CODE"
std::string Outcome(const std::string& body, const net::Headers& headers = {}) {
  const net::HttpResponse response = AnswerHttp(EchoTools(), "POST", headers, body);
  const std::string code = response.body.empty() ? "" : Json::Parse(response.body)["error"]["code"].text();
  return std::string(Trim(std::to_string(response.status) + " " + code));
}

TEST(McpLines, BadLinesAreAnsweredAndTheNextOneIsServed) {
  const std::string input = "{oops\n[]\n\n" + std::string(kMaxMessageBytes + 1, 'x') + R"(
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":null,"method":"ping"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"approve"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"fail":true}}})";
  std::vector<std::string> outcomes;
  ServeLines(EchoTools(), *StringSource(input), [&](std::string_view line) {
    const Json reply = Json::Parse(line);
    outcomes.push_back(reply["error"]["code"].text() + reply["result"]["isError"].text());
  });
  EXPECT_EQ(Join(outcomes, " "), "-32700 -32600 -32600 -32600 -32602 true");
}

TEST(McpHandshake, AKnownVersionIsEchoedAndAnotherGetsTheOneBeforeIt) {
  const auto agreed = [](const std::string& version) {
    const std::string request =
        R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":")";
    return (*AnswerText(EchoTools(), request + version + "\"}}"))["result"]["protocolVersion"].text();
  };
  EXPECT_EQ(agreed("2025-06-18"), "2025-06-18");
  EXPECT_EQ(agreed("2025-03-26"), "2024-11-05");
  EXPECT_EQ(agreed("1999-01-01"), "2025-11-25");
}

TEST(McpHttp, HeadersMustAgreeWithTheBody) {
  net::Headers headers = {{"MCP-Protocol-Version", "2026-07-28"}, {"mcp-method", "tools/call"}};
  EXPECT_EQ(Outcome(StatelessRequest("tools/call")), "400 -32020");
  EXPECT_EQ(Outcome(StatelessRequest("tools/call"), headers), "400 -32020");
  headers.emplace_back("Mcp-Name", "=?base64?ZWNobw==?=");
  EXPECT_EQ(Outcome(StatelessRequest("tools/call"), headers), "200");
  EXPECT_EQ(Outcome(StatelessRequest("tools/list"), headers), "400 -32020");
}

TEST(McpHttp, EachGenerationHasItsOwnStatusCodes) {
  const std::string unknown = R"({"jsonrpc":"2.0","id":1,"method":"prompts/list"})";
  EXPECT_EQ(Outcome(unknown), "200 -32601");
  EXPECT_EQ(Outcome(unknown, {{"MCP-Protocol-Version", "1999-01-01"}}), "400 -32022");
  EXPECT_EQ(
      Outcome(StatelessRequest("ping"), {{"MCP-Protocol-Version", "2026-07-28"}, {"Mcp-Method", "ping"}}),
      "404 -32601");
  EXPECT_EQ(Outcome(StatelessRequest("ping", "2030-01-01"),
                    {{"MCP-Protocol-Version", "2030-01-01"}, {"Mcp-Method", "ping"}}),
            "400 -32022");
  EXPECT_EQ(Outcome(R"({"jsonrpc":"2.0","method":"notifications/initialized"})"), "202");
  EXPECT_EQ(AnswerHttp(EchoTools(), "GET", {}, "").status, 405);
}

}  // namespace
}  // namespace weir::mcp
