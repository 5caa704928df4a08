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

bool Token::Allows(Role needed) const {
  const auto has = [&](Role role) { return std::ranges::find(roles, Name(role)) != roles.end(); };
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

std::vector<Token> Tokens::Select(std::string_view condition, store::Parameters parameters) {
  std::vector<Token> tokens;
  for (const store::Row& row : database_.Query(
           fmt::format("SELECT name, roles, created_at, created_by, revoked_at FROM tokens {}", condition),
           parameters)) {
    tokens.push_back({row[0].text(), Split(row[1].text(), ','), row[2].time(), row[3].text(),
                      row[4].is_null() ? std::nullopt : std::optional(row[4].time())});
  }
  return tokens;
}

std::string Tokens::Create(const Token& token) {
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
  if (!Select("WHERE name = ? AND revoked_at IS NULL", {token.name}).empty()) {
    Fail(ErrorCode::kInvalid,
         "there is a token named {} already. Choose another name, or first: weir token revoke {}", token.name,
         ShellQuote(token.name));
  }
  std::string secret = "weir_" + ToHex(RandomBytes(32));
  database_.Execute(
      "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, NULL)",
      {Sha256Hex(secret), token.name, Join(token.roles, ","), token.created_at, token.created_by});
  return secret;
}

void Tokens::Revoke(const std::string& name, Time now) {
  if (database_.Execute("UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL",
                        {now, name}) == 0) {
    Fail(ErrorCode::kNotFound, "no token in use has that name; see `weir token list`");
  }
}

std::vector<Token> Tokens::List() { return Select("ORDER BY created_at, name", {}); }

std::optional<Token> Tokens::Find(std::string_view secret) {
  const std::vector<Token> found = Select("WHERE sha256 = ? AND revoked_at IS NULL", {Sha256Hex(secret)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool Tokens::AnyCreated() { return !database_.Query("SELECT 1 FROM tokens LIMIT 1").empty(); }

}  // namespace weir::service
