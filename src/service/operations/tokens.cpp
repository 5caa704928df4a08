#include "service/tokens.h"

#include "base/error.h"
#include "base/text.h"
#include "service/workspace.h"
#include "upkeep/later_acts.h"

namespace weir::service {
namespace {

Json TokenReport(const control::Token& token) {
  return Json::Object({{"name", token.name},
                       {"roles", token.roles},
                       {"created_at", FormatTime(token.created_at)},
                       {"created_by", token.created_by},
                       {"revoked_at", token.revoked_at ? Json(FormatTime(*token.revoked_at)) : Json()}});
}

Json CreateToken(const Call& call) {
  const control::Token token{call.Text("name"), Split(Join(call.arguments["role"].AsStrings(), ","), ','),
                             call.workspace.clock().Now(), call.caller.name};
  Json report = TokenReport(token);
  call.workspace.database().Transaction([&] {
    report.Set("token", IssueToken(call.workspace.tables().tokens, token));
    call.workspace.tables().Record(
        {.type = control::EventType::kTokenCreated,
         .actor = call.caller.name,
         .message = fmt::format("Created the token {}, which may {}", token.name, ListInWords(token.roles))});
  });
  return report;
}

Json RevokeToken(const Call& call) {
  call.workspace.database().Transaction([&] {
    if (!call.workspace.tables().tokens.Revoke(call.Text("name"), call.workspace.clock().Now()))
      Fail(ErrorCode::kNotFound, "no token in use has that name; see `weir token list`");
    call.workspace.tables().Record({.type = control::EventType::kTokenRevoked,
                                    .actor = call.caller.name,
                                    .message = "Revoked the token " + call.Text("name")});
  });
  const std::vector<std::string> unreached = upkeep::NoteInBackups(
      call.workspace.files(), call.workspace.options().state, {.revoked_tokens = {call.Text("name")}});
  return Json::Object({{"revoked", call.Text("name")}, {"unreached_backups", unreached}});
}

Json ListTokens(const Call& call) {
  Json listed = Json::Array();
  for (const control::Token& token : call.workspace.tables().tokens.List()) listed.Push(TokenReport(token));
  return Json::Object({{"tokens", listed}});
}

// No token can make or unmake another, so none can gain a role.
const OperationRegistration kTokenOperations{
    {.name = "token.create",
     .summary = "Create a token. The reply is the only place where its secret appears",
     .role = Role::kLocal,
     .route = "POST /v1/tokens",
     .parameters = {{"name", "Who uses it; the audit trail shows this", Parameter::Type::kText, true},
                    {"role", "ingest, read, operate or approve", Parameter::Type::kList, true}},
     .run = CreateToken},
    {.name = "token.list",
     .summary = "Tokens, without their secrets",
     .role = Role::kLocal,
     .route = "GET /v1/tokens",
     .run = ListTokens},
    {.name = "token.revoke",
     .summary = "Revoke a token, at once",
     .role = Role::kLocal,
     .route = "POST /v1/tokens/{name}/revoke",
     .parameters = {{"name", "The token's name", Parameter::Type::kText, true}},
     .run = RevokeToken},
};

}  // namespace
}  // namespace weir::service
