#include "mcp/protocol.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::mcp {
namespace {

// 2025-03-26 is left out because it alone requires batches.
constexpr std::string_view kHandshakeVersions[] = {"2025-11-25", "2025-06-18", "2024-11-05"};

Json SupportedVersions() {
  Json versions = Json::Array({kStatelessVersion});
  for (const std::string_view version : kHandshakeVersions) versions.Push(version);
  return versions;
}

Json ServerInfo() { return Json::Object({{"name", "weir"}, {"version", WEIR_VERSION}}); }
Json Capabilities() { return Json::Object({{"tools", Json::Object()}}); }

Json Cacheable(Json result, bool stateless) {
  if (stateless) {
    result.Set("ttlMs", 60000);
    result.Set("cacheScope", "private");
  }
  return result;
}

Json ListTools(const Toolset& toolset) {
  Json tools = Json::Array();
  for (const Tool& tool : toolset.tools) {
    tools.Push(Json::Object(
        {{"name", tool.name},
         {"description", tool.description},
         {"inputSchema", tool.input_schema},
         {"annotations", Json::Object({{"readOnlyHint", tool.read_only}, {"destructiveHint", false}})}}));
  }
  return Json::Object({{"tools", tools}});
}

Json TextResult(const std::string& text, bool is_error) {
  return Json::Object(
      {{"content", Json::Array({Json::Object({{"type", "text"}, {"text", text}})})}, {"isError", is_error}});
}

Json RunTool(const Tool& tool, const Json& arguments) {
  try {
    Json value = tool.run(arguments.is_null() ? Json::Object() : arguments);
    Json result = TextResult(value.Dump(), false);
    result.Set("structuredContent", std::move(value));
    return result;
  } catch (const std::exception& error) {
    return TextResult(error.what(), true);
  }
}

// A client knows no version that is later than its own.
std::string_view VersionFor(std::string_view asked) {
  for (const std::string_view version : kHandshakeVersions) {
    if (version <= asked) return version;
  }
  return kHandshakeVersions[0];
}

Json Initialize(const Toolset& toolset, const Json& params) {
  const std::string& asked = params["protocolVersion"].text();
  return Json::Object({{"protocolVersion", VersionFor(asked)},
                       {"capabilities", Capabilities()},
                       {"serverInfo", ServerInfo()},
                       {"instructions", toolset.instructions}});
}

Json AnswerRequest(const Toolset& toolset, const Json& id, const std::string& method, const Json& params,
                   bool stateless) {
  Json result;
  if (method == "initialize" && !stateless) {
    result = Initialize(toolset, params);
  } else if (method == "ping" && !stateless) {
    result = Json::Object();
  } else if (method == "server/discover") {
    result = Cacheable(Json::Object({{"supportedVersions", SupportedVersions()},
                                     {"capabilities", Capabilities()},
                                     {"instructions", toolset.instructions}}),
                       stateless);
  } else if (method == "tools/list") {
    result = Cacheable(ListTools(toolset), stateless);
  } else if (method == "tools/call") {
    const std::string& name = params["name"].text();
    const auto tool = std::find_if(toolset.tools.begin(), toolset.tools.end(),
                                   [&](const Tool& candidate) { return candidate.name == name; });
    if (tool == toolset.tools.end())
      return ErrorReply(id, kInvalidParams, "Unknown tool: " + Shorten(name, 128));
    const Json& arguments = params["arguments"];
    if (!arguments.is_null() && !arguments.is_object())
      return ErrorReply(id, kInvalidParams, "`arguments` must be an object");
    result = RunTool(*tool, arguments);
  } else {
    return ErrorReply(id, kUnknownMethod, "Method not found: " + Shorten(method, 128));
  }
  if (stateless) {
    result.Set("resultType", "complete");
    result.Set("_meta", Json::Object({{"io.modelcontextprotocol/serverInfo", ServerInfo()}}));
  }
  return Json::Object({{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}});
}

bool IsRequestId(const Json& id) { return id.is_string() || (id.is_number() && ParseInt(id.text())); }

}  // namespace

bool IsHandshakeVersion(std::string_view version) {
  return std::find(std::begin(kHandshakeVersions), std::end(kHandshakeVersions), version) !=
         std::end(kHandshakeVersions);
}

const Json& VersionInMeta(const Json& message) {
  return message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
}

Json ErrorReply(const Json& id, RpcError code, const std::string& message, Json data) {
  Json reply = Json::Object({{"jsonrpc", "2.0"}});
  if (IsRequestId(id)) reply.Set("id", id);
  Json& error = reply.Set("error", Json::Object({{"code", static_cast<int>(code)}, {"message", message}}));
  if (!data.is_null()) error.Set("data", std::move(data));
  return reply;
}

Json UnsupportedVersionReply(const Json& id, const std::string& requested) {
  return ErrorReply(id, kUnsupportedVersion, "Unsupported protocol version",
                    Json::Object({{"supported", SupportedVersions()}, {"requested", requested}}));
}

std::optional<Json> Answer(const Toolset& toolset, const Json& message) {
  const Json& id = message["id"];
  if (message.Find("method") == nullptr && (message.Find("result") || message.Find("error")))
    return std::nullopt;
  if (message["jsonrpc"] != Json("2.0") || !message["method"].is_string()) {
    return ErrorReply(id, kInvalidRequest, "Expected one JSON-RPC 2.0 request");
  }
  if (message.Find("id") == nullptr) return std::nullopt;
  if (!IsRequestId(id)) return ErrorReply(id, kInvalidRequest, "`id` must be a string or an integer");

  const std::string& method = message["method"].text();
  const Json& version = VersionInMeta(message);
  const bool stateless = !version.is_null() || method == "server/discover";
  if (!version.is_null() && version.text() != kStatelessVersion)
    return UnsupportedVersionReply(id, version.text());
  const Json& capabilities = message["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"];
  if (stateless && (version.is_null() || !capabilities.is_object())) {
    return ErrorReply(id, kInvalidParams,
                      "`_meta` needs io.modelcontextprotocol/protocolVersion and clientCapabilities");
  }
  return AnswerRequest(toolset, id, method, message["params"], stateless);
}

std::optional<Json> AnswerText(const Toolset& toolset, std::string_view text) {
  Json message;
  try {
    message = Json::Parse(text);
  } catch (const Error& error) {
    return ErrorReply({}, kParseError, error.what());
  }
  return Answer(toolset, message);
}

}  // namespace weir::mcp
