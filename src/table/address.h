#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"

namespace weir::table {

// Where a database is, and which ADBC driver reaches it.
struct Address {
  enum class Kind { kPostgres, kDuckDb, kSqlite, kOther };

  Kind kind = Kind::kOther;
  std::string driver;    // kOther: the name of an installed driver, or the path of its library.
  std::string location;  // A file, or a URI. That may hold a secret.
  std::map<std::string, std::string> options;  // The driver's own.

  bool is_file() const { return kind == Kind::kDuckDb || kind == Kind::kSqlite; }
  std::string label() const;  // For messages: the file, or the kind of server.
};

// From a source or sink that has one of the keys postgres, duckdb, sqlite and adbc.
Address ParseAddress(const Setting& setting);
std::vector<std::string> AddressKeys(const Setting& setting);  // Those that ParseAddress reads.

// From a command's argument, if that is a database's URI or file.
std::optional<Address> AddressIn(const std::string& argument);

std::string QuoteName(const Address& address, std::string_view name);

// TABLE or SCHEMA.TABLE, ready for SQL. A part that is neither a plain name nor quoted gets quotes.
struct TableName {
  TableName(const Address& address, std::string_view written);

  std::string schema;  // Empty for the default one.
  std::string table;

  std::string Sibling(std::string_view name) const;  // Another table in the same schema.
  std::string sql() const { return Sibling(table); }
};

}  // namespace weir::table
