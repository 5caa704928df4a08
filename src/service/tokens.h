#pragma once

#include <optional>

#include "service/operation.h"
#include "store/database.h"

namespace weir::service {

std::string_view Name(Role role);

struct Token {
  std::string name;
  std::vector<std::string> roles;
  Time created_at;
  std::string created_by;
  std::optional<Time> revoked_at;

  // `approve` includes `operate`, which includes `read`. None includes `ingest`.
  bool Allows(Role needed) const;
};

// Only a secret's SHA-256 is stored; 256 random bits need no slower hash.
class Tokens {
 public:
  explicit Tokens(store::Database& database) : database_(database) {}

  std::string Create(const Token& token);  // Returns the secret.
  void Revoke(const std::string& name, Time now);
  std::vector<Token> List();
  std::optional<Token> Find(std::string_view secret);  // Nothing if it is unknown or revoked.
  // Revoked ones count, so that revoking the last token never opens the server.
  bool AnyCreated();

 private:
  std::vector<Token> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::service
