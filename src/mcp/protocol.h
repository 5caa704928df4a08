#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// The Model Context Protocol for a server that offers only tools. A request that names its version in
// `_meta` follows the 2026 rules, any other those of the generation that opens with `initialize`. No state is
// kept between messages.
namespace weir::mcp {

struct Tool {
  std::string name;
  std::string description;
  Json input_schema;
  bool read_only = false;
  // Returns an object. An Error becomes a result that the agent can read.
  std::function<Json(const Json& arguments)> run;
};

struct Toolset {
  std::string instructions;
  std::vector<Tool> tools;
};

enum RpcError : int {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParams = -32602,
  kHeaderMismatch = -32020,
  kUnsupportedVersion = -32022,
};

inline constexpr std::string_view kStatelessVersion = "2026-07-28";
bool IsHandshakeVersion(std::string_view version);
const Json& VersionInMeta(const Json& message);  // Null in the older generation.

// Nothing for a message that needs no reply.
std::optional<Json> Answer(const Toolset& toolset, const Json& message);
std::optional<Json> AnswerText(const Toolset& toolset, std::string_view text);

Json ErrorReply(const Json& id, RpcError code, const std::string& message, Json data = {});
Json UnsupportedVersionReply(const Json& id, const std::string& requested);

}  // namespace weir::mcp
