#include "service/tokens.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::service {

std::string_view Name(Role role) {
  constexpr std::array kNames{"ingest", "read", "operate", "approve", "local"};
  return kNames[static_cast<int>(role)];
}

bool Allows(const control::Token& token, Role needed) {
  const auto has = [&](Role role) { return std::ranges::find(token.roles, Name(role)) != token.roles.end(); };
  switch (needed) {
    case Role::kIngest:
      return has(Role::kIngest);
    case Role::kRead:
      return has(Role::kRead) || has(Role::kOperate) || has(Role::kApprove);
    case Role::kOperate:
      return has(Role::kOperate) || has(Role::kApprove);
    case Role::kApprove:
      return has(Role::kApprove);
    case Role::kLocal:
      return false;
  }
  return false;
}

std::string IssueToken(control::Tokens& tokens, const control::Token& token) {
  if (Trim(token.name).empty() || token.name.size() > 100 || Printable(token.name) != token.name) {
    Fail(ErrorCode::kInvalid,
         "name the token after the person or program that will use it, in up to 100 plain characters");
  }
  if (token.roles.empty())
    Fail(ErrorCode::kInvalid, "give the token a role: ingest, read, operate or approve");
  for (const std::string& role : token.roles) {
    if (role == "ingest" || role == "read" || role == "operate" || role == "approve") continue;
    Fail(ErrorCode::kInvalid, "there is no role '{}'; the roles are ingest, read, operate and approve",
         Shorten(role, 40));
  }
  if (tokens.IsInUse(token.name)) {
    Fail(ErrorCode::kInvalid,
         "there is a token named {} already. Choose another name, or first: weir token revoke {}", token.name,
         ShellQuote(token.name));
  }
  std::string secret = "weir_" + ToHex(RandomBytes(32));
  tokens.Add(token, secret);
  return secret;
}

}  // namespace weir::service
