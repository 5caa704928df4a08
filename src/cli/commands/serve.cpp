#include "http/serve.h"

#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

int RunServe(const Invocation& invocation) {
  if (!invocation.server.empty())
    Fail(ErrorCode::kInvalid, "`weir serve` is the server; give it --listen, not --server");
  http::Serve(invocation.config_path, invocation.arguments["listen"].text(), [&](const std::string& url) {
    PrintVerbatim((invocation.json() ? Json::Object({{"url", url}}).Dump() : "Listening on " + url) + "\n");
    std::fflush(stdout);
  });
  return kExitFine;
}

int RunReload(const Invocation& invocation) {
  PrintResult(invocation, Session(invocation).Reload(),
              [] { Say("The server has read its configuration again."); });
  return kExitFine;
}

void PrintCreatedToken(const Json& result, const Session&) {
  PrintLine(result["token"].text());
  PrintNote(
      fmt::format("Created the token {}. This is the only time that it is shown. Send it as `Authorization: "
                  "Bearer TOKEN`, or set WEIR_TOKEN.",
                  result["name"].text()));
}

void PrintTokenList(const Json& result, const Session&) {
  if (result["tokens"].items().empty())
    return Say("There are no tokens. To make one: weir token create NAME --role ROLE");
  std::vector<std::vector<std::string>> rows{{"NAME", "ROLES", "CREATED", "BY", "REVOKED"}};
  for (const Json& token : result["tokens"].items()) {
    rows.push_back({token["name"].text(), Join(token["roles"].AsStrings(), ","), token["created_at"].text(),
                    token["created_by"].text(), token["revoked_at"].text()});
  }
  PrintTable(rows);
}

const CommandRegistration kServeCommand({
    .words = "serve",
    .help = "Run unattended: take pushes, fetch sources, inspect, deliver, alert, and answer the HTTP API",
    .arguments = {{"--listen", "HOST:PORT (default: server.listen, or 127.0.0.1:8470)"}},
    .run = RunServe,
});

const CommandRegistration kReloadCommand({.words = "reload",
                                          .help = "Have the server read its configuration again",
                                          .run = RunReload});

const CommandRegistration kTokenCreateCommand({
    .words = "token create",
    .help = "Create a token for the HTTP API, and print it once",
    .arguments = {{"NAME", "Who uses it; the audit trail shows this", Argument::Type::kText, true},
                  {"--role", "ingest, read, operate or approve; may be repeated", Argument::Type::kList,
                   true}},
    .run = CallAndPrint("token.create", PrintCreatedToken),
});

const CommandRegistration kTokenListCommand({.words = "token list",
                                             .help = "List tokens, without their secrets",
                                             .run = CallAndPrint("token.list", PrintTokenList)});

const CommandRegistration kTokenRevokeCommand({
    .words = "token revoke",
    .help = "Revoke a token, at once",
    .arguments = {{"NAME", "The token's name", Argument::Type::kText, true}},
    .run = CallAndPrint("token.revoke",
                        [](const Json& result, const Session&) {
                          Say("Revoked {}.", result["revoked"].text());
                          for (const Json& backup : result["unreached_backups"].items())
                            Say("The backup {} is out of reach. If you restore it, revoke the token again.",
                                backup.text());
                        }),
});

}  // namespace
}  // namespace weir::cli
