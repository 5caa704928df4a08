#include <cstdio>
#include <cstdlib>

#include "cli/output.h"
#include "cli/session.h"
#include "mcp/tools.h"
#include "mcp/transports.h"

namespace weir::cli {
namespace {

int RunMcp(const Invocation& invocation) {
  const std::string name =
      invocation.arguments["name"].is_null() ? "agent" : invocation.arguments["name"].text();
  setenv("WEIR_USER", (name + " (MCP)").c_str(), 1);
  // A session for each call, so that an idle agent does not keep the state folder from the approver.
  const mcp::Toolset tools = mcp::WeirTools([&](std::string_view operation, const Json& arguments) {
    return Session(invocation).Call(operation, arguments);
  });
  mcp::ServeLines(tools, *StandardInput(), [](std::string_view reply) {
    PrintDocument(reply);
    std::fflush(stdout);
  });
  return kExitFine;
}

const CommandRegistration kMcpCommand({
    .words = "mcp",
    .help = "Serve an agent's tools on standard input and output; `weir serve` has them at /mcp",
    .arguments = {{"--name", "What the audit trail calls the agent"}},
    .run = RunMcp,
});

}  // namespace
}  // namespace weir::cli
