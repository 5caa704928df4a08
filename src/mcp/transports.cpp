#include "mcp/transports.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::mcp {
namespace {

// Empty if it is missing. A value that is not plain ASCII comes wrapped in base64.
std::string McpHeader(const net::Headers& headers, std::string_view lower_case_name) {
  constexpr std::string_view kOpen = "=?base64?";
  for (const auto& [name, value] : headers) {
    if (ToLower(name) != lower_case_name) continue;
    if (!value.starts_with(kOpen) || !value.ends_with("?=") || value.size() < kOpen.size() + 2) return value;
    try {
      return FromBase64(value.substr(kOpen.size(), value.size() - kOpen.size() - 2));
    } catch (const Error&) {
      return value;
    }
  }
  return "";
}

// Proxies route and authorise by these headers, so they must say what the body says.
std::optional<Json> CheckHeaders(const net::Headers& headers, const Json& message) {
  const std::string version = McpHeader(headers, "mcp-protocol-version");
  const Json& id = message["id"];
  if (id.is_null()) return std::nullopt;
  if (VersionInMeta(message).is_null()) {
    if (version.empty() || IsHandshakeVersion(version) || message["method"].text() == "initialize")
      return std::nullopt;
    if (version != kStatelessVersion) return UnsupportedVersionReply(id, version);
    return ErrorReply(id, kInvalidParams, "`_meta` needs io.modelcontextprotocol/protocolVersion");
  }
  const auto mismatch = [&](const char* header) {
    return ErrorReply(id, kHeaderMismatch,
                      fmt::format("The {} header is missing or differs from the body", header));
  };
  const std::string& method = message["method"].text();
  if (version != VersionInMeta(message).text()) return mismatch("MCP-Protocol-Version");
  if (McpHeader(headers, "mcp-method") != method) return mismatch("Mcp-Method");
  if (method == "tools/call" && McpHeader(headers, "mcp-name") != message["params"]["name"].text()) {
    return mismatch("Mcp-Name");
  }
  return std::nullopt;
}

// In the older generation a 404 would mean that the session has expired.
int StatusOfReply(const Json& reply, bool stateless) {
  const int64_t code = reply["error"]["code"].IntOr(0);
  if (code == kInvalidRequest) return 400;
  if (code == 0 || !stateless) return 200;
  return code == kUnknownMethod ? 404 : 400;
}

net::HttpResponse RpcResponse(int status, const Json& reply) {
  return {status, {{"Content-Type", "application/json"}}, reply.Dump()};
}

}  // namespace

void ServeLines(const Toolset& toolset, ByteSource& input,
                const std::function<void(std::string_view)>& send) {
  std::string line;
  bool too_long = false;
  const auto finish_line = [&] {
    if (too_long) {
      send(ErrorReply({}, kInvalidRequest, "The message is longer than 4 MiB").Dump() + "\n");
    } else if (!Trim(line).empty()) {
      if (const auto reply = AnswerText(toolset, line)) send(reply->Dump() + "\n");
    }
    line.clear();
    too_long = false;
  };
  char buffer[16384];
  while (const size_t size = input.Read(buffer, sizeof buffer)) {
    for (const char c : std::string_view(buffer, size)) {
      if (c == '\n') {
        finish_line();
      } else if (line.size() < kMaxMessageBytes) {
        line += c;
      } else {
        too_long = true;
      }
    }
  }
  finish_line();
}

net::HttpResponse AnswerHttp(const Toolset& toolset, std::string_view method, const net::Headers& headers,
                             std::string_view body) {
  if (method != "POST") return {405, {{"Allow", "POST"}}, ""};
  Json message;
  try {
    message = Json::Parse(body);
  } catch (const Error& error) {
    return RpcResponse(400, ErrorReply({}, kParseError, error.what()));
  }
  if (const auto refusal = CheckHeaders(headers, message)) return RpcResponse(400, *refusal);
  const std::optional<Json> reply = Answer(toolset, message);
  if (!reply) return {202, {}, ""};
  return RpcResponse(StatusOfReply(*reply, !VersionInMeta(message).is_null()), *reply);
}

}  // namespace weir::mcp
