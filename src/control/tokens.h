#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

struct Token {
  std::string name;
  std::vector<std::string> roles;
  Time created_at;
  std::string created_by;
  std::optional<Time> revoked_at;
};

// Only a secret's SHA-256 is stored; 256 random bits need no slower hash.
class Tokens {
 public:
  explicit Tokens(store::Database& database) : database_(database) {}

  void Add(const Token& token, std::string_view secret);
  bool Revoke(const std::string& name, Time now);  // False if none in use has that name.

  std::vector<Token> List();
  std::optional<Token> Find(std::string_view secret);  // Nothing if it is unknown or revoked.
  bool IsInUse(const std::string& name);
  // Revoked ones count, so that revoking the last token never opens the server.
  bool AnyCreated();

 private:
  std::vector<Token> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
