#pragma once

#include "mcp/protocol.h"

namespace weir::mcp {

// Runs an operation as the agent's caller, after checking the caller's role.
using Invoke = std::function<Json(std::string_view operation, const Json& arguments)>;

// A fixed list, whatever the caller's role: no tool approves, accepts, moves a checkpoint or takes a program.
Toolset WeirTools(const Invoke& invoke);

}  // namespace weir::mcp
