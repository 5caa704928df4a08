#include "control/tokens.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"

namespace weir::control {

std::vector<Token> Tokens::Select(std::string_view condition, store::Parameters parameters) {
  std::vector<Token> tokens;
  for (const store::Row& row : database_.Query(
           fmt::format("SELECT name, roles, created_at, created_by, revoked_at FROM tokens {}", condition),
           parameters)) {
    tokens.push_back(
        {row[0].text(), Split(row[1].text(), ','), row[2].time(), row[3].text(), row[4].TimeIfAny()});
  }
  return tokens;
}

void Tokens::Add(const Token& token, std::string_view secret) {
  database_.Execute(
      "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, NULL)",
      {Sha256Hex(secret), token.name, Join(token.roles, ","), token.created_at, token.created_by});
}

bool Tokens::Revoke(const std::string& name, Time now) {
  return database_.Execute("UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL",
                           {now, name}) != 0;
}

bool Tokens::IsInUse(const std::string& name) {
  return !Select("WHERE name = ? AND revoked_at IS NULL", {name}).empty();
}

std::vector<Token> Tokens::List() { return Select("ORDER BY created_at, name", {}); }

std::optional<Token> Tokens::Find(std::string_view secret) {
  const std::vector<Token> found = Select("WHERE sha256 = ? AND revoked_at IS NULL", {Sha256Hex(secret)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool Tokens::AnyCreated() { return !database_.Query("SELECT 1 FROM tokens LIMIT 1").empty(); }

}  // namespace weir::control
