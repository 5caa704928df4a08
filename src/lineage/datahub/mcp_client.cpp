#include "lineage/datahub/mcp_client.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lineage/datahub/graphql.h"

namespace weir::lineage {
namespace {

// `uvx` may have to install the server before it answers.
constexpr Duration kLeastStartTime = std::chrono::minutes(2);
constexpr int kMostToolPages = 100;

net::ProcessOptions McpServerProcess(const DataHubOptions& options) {
  return {.arguments = options.mcp_command,
          .environment = {{"DATAHUB_GMS_URL", options.url},
                          {"DATAHUB_GMS_TOKEN", options.token},
                          {"DATAHUB_TELEMETRY_ENABLED", "false"},
                          {"DATAHUB_MCP_DOCUMENT_TOOLS_DISABLED", "true"},
                          {"TOOLS_IS_MUTATION_ENABLED", "false"},
                          {"FASTMCP_CHECK_FOR_UPDATES", "off"}},
          .timeout = options.timeout};
}

Json ParseOrNull(std::string_view text) {
  try {
    return Json::Parse(text);
  } catch (const Error&) {
    return {};
  }
}

bool Answers(const Json& reply, const Json& request) {
  return reply["id"] == request["id"] && reply["method"].is_null();
}

Json ReplyInEventStream(const std::string& stream, const Json& request) {
  std::string data;
  for (const std::string& line : Split(stream + "\n\n", '\n')) {
    if (line.starts_with("data:")) data += line.substr(5) + "\n";
    if (!line.empty() && line != "\r") continue;
    if (Json reply = ParseOrNull(data); Answers(reply, request)) return reply;
    data.clear();
  }
  return {};
}

}  // namespace

McpClient::McpClient(const DataHubOptions& options) : options_(options) {
  if (options.mcp_url.empty()) server_ = std::make_unique<net::ChildProcess>(McpServerProcess(options));
  version_ = Request("initialize",
                     Json::Object({{"protocolVersion", "2025-11-25"},
                                   {"capabilities", Json::Object()},
                                   {"clientInfo",
                                    Json::Object({{"name", "weir"}, {"version", "1"}})}}))["protocolVersion"]
                 .text();
  Exchange(Json::Object({{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}}));
  Json params = Json::Object();
  for (int page = 0; page < kMostToolPages; ++page) {
    const Json listed = Request("tools/list", params);
    for (const Json& tool : listed["tools"].items()) tools_.push_back(tool["name"].text());
    if (listed["nextCursor"].is_null()) break;
    params.Set("cursor", listed["nextCursor"]);
  }
}

void McpClient::RequireTool(const std::string& name) const {
  if (std::find(tools_.begin(), tools_.end(), name) != tools_.end()) return;
  Fail(ErrorCode::kUnavailable, "the MCP server has no tool {}; Weir needs mcp-server-datahub 0.4.0 or later",
       name);
}

Json McpClient::CallTool(const std::string& name, Json arguments) {
  const Json result =
      Request("tools/call", Json::Object({{"name", name}, {"arguments", std::move(arguments)}}));
  const std::string& text = result["content"].At(0)["text"].text();
  Json value = ParseOrNull(text);
  if (result["isError"] == Json(true) || value.is_null()) {
    Fail(ErrorCode::kUnavailable, "the MCP server's {} failed: {}", name, Shorten(text, 300));
  }
  return value;
}

Json McpClient::Request(const std::string& method, Json params) {
  const Json reply = Exchange(Json::Object(
      {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", std::move(params)}}));
  if (!reply["result"].is_object()) {
    Fail(ErrorCode::kUnavailable, "the MCP server did not answer {}: {}", method,
         reply.is_null() ? "its reply is not MCP" : Shorten(reply["error"]["message"].text(), 300));
  }
  return reply["result"];
}

Json McpClient::Exchange(const Json& message) {
  return server_ ? ExchangeOnStdio(message) : ExchangeOnHttp(message);
}

Json McpClient::ExchangeOnStdio(const Json& message) {
  server_->WriteLine(message.Dump());
  if (message["id"].is_null()) return {};
  const Duration limit = version_.empty() ? std::max(options_.timeout, kLeastStartTime) : options_.timeout;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (true) {
    const auto left = std::chrono::duration_cast<Duration>(deadline - std::chrono::steady_clock::now());
    const auto line = left.count() > 0 ? server_->ReadLine(left) : std::nullopt;
    if (!line) Fail(ErrorCode::kUnavailable, "the MCP server gave no answer in {}", FormatDuration(limit));
    Json reply = ParseOrNull(*line);
    if (Answers(reply, message)) return reply;
    if (reply["method"].text() == "ping") {
      server_->WriteLine(
          Json::Object({{"jsonrpc", "2.0"}, {"id", reply["id"]}, {"result", Json::Object()}}).Dump());
    }
  }
}

Json McpClient::ExchangeOnHttp(const Json& message) {
  net::HttpRequest request = DataHubRequest(options_, options_.mcp_url, message);
  request.headers.emplace_back("Accept", "application/json, text/event-stream");
  if (!version_.empty()) request.headers.emplace_back("MCP-Protocol-Version", version_);
  if (!session_.empty()) request.headers.emplace_back("Mcp-Session-Id", session_);
  const net::HttpResponse response = net::Send(request);
  if (!response.ok()) Fail(ErrorCode::kUnavailable, "the MCP server answered HTTP {}", response.status);
  session_ = response.Header("Mcp-Session-Id").value_or(session_);
  if (message["id"].is_null()) return {};
  const bool is_stream = response.Header("Content-Type").value_or("").starts_with("text/event-stream");
  return is_stream ? ReplyInEventStream(response.body, message) : ParseOrNull(response.body);
}

}  // namespace weir::lineage
