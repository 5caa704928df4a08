#include "table/address.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "net/bucket/location.h"

namespace weir::table {
namespace {

using Kind = Address::Kind;

bool IsPlainName(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::string SpellPart(const Address& address, const std::string& part) {
  if (part.size() > 2 && part.starts_with('"') && part.ends_with('"'))
    return QuoteName(address, ReplaceAll(part.substr(1, part.size() - 2), "\"\"", "\""));
  if (!IsPlainName(part)) return QuoteName(address, part);
  // Quotes let a table be called `order`, but another database may fold a plain name in its own way.
  if (address.kind == Kind::kOther) return part;
  return QuoteName(address, address.kind == Kind::kPostgres ? ToLower(part) : part);
}

}  // namespace

std::string Address::label() const {
  if (is_file()) return location;
  return kind == Kind::kPostgres ? "PostgreSQL" : BaseName(driver);
}

Address ParseAddress(const Setting& setting) {
  Address address;
  if (setting.Has("postgres")) {
    address = {.kind = Kind::kPostgres, .location = setting.Require("postgres").AsString()};
  } else if (setting.Has("duckdb")) {
    address = {.kind = Kind::kDuckDb, .location = AbsolutePath(setting.Require("duckdb").AsPath())};
  } else if (setting.Has("sqlite")) {
    address = {.kind = Kind::kSqlite, .location = AbsolutePath(setting.Require("sqlite").AsPath())};
  } else {
    const Setting driver = setting.Require("adbc");
    address.driver = driver.AsString().find('/') == std::string::npos ? driver.AsString() : driver.AsPath();
    if (setting["uri"]) address.location = setting["uri"].AsString();
    for (const Setting& option : setting["options"].Entries())
      address.options[option.key()] = option.AsString();
  }
  return address;
}

std::vector<std::string> AddressKeys(const Setting& setting) {
  for (const char* key : {"postgres", "duckdb", "sqlite"}) {
    if (setting.Has(key)) return {key};
  }
  return {"adbc", "uri", "options"};
}

std::optional<Address> AddressIn(const std::string& argument) {
  if (const size_t end = argument.find("://"); end != std::string::npos) {
    const std::string scheme = argument.substr(0, end);
    if (scheme == "postgres" || scheme == "postgresql") return Address{Kind::kPostgres, "", argument};
    const bool has_files =
        net::CloudOf(argument) || scheme == "kafka" || scheme.starts_with("http") || scheme == "file";
    if (has_files || !IsPlainName(scheme)) return {};
    return Address{Kind::kOther, scheme, argument};
  }
  const std::optional<FileInfo> info = SystemFiles().Stat(argument);
  std::array<char, 16> bytes{};
  if (!info || info->is_directory || info->size < bytes.size()) return {};
  ReadFully(*OpenSource(SystemFiles(), argument), bytes.data(), bytes.size());
  const std::string_view start(bytes.data(), bytes.size());
  if (start.substr(8, 4) == "DUCK" && start.back() == '\0') return Address{Kind::kDuckDb, "", argument};
  if (start.starts_with("SQLite format 3") && start.back() == '\0')
    return Address{Kind::kSqlite, "", argument};
  return {};
}

std::string QuoteName(const Address& address, std::string_view name) {
  if (address.driver.find("bigquery") != std::string::npos)
    return '`' + ReplaceAll(ReplaceAll(name, "\\", "\\\\"), "`", "\\`") + '`';
  return '"' + ReplaceAll(name, "\"", "\"\"") + '"';
}

TableName::TableName(const Address& address, std::string_view written) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char c : written) {
    quoted = quoted != (c == '"');
    if (c == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part = SpellPart(address, part);
  table = parts.back();
  parts.pop_back();
  schema = Join(parts, ".");
}

std::string TableName::Sibling(std::string_view name) const {
  return fmt::format("{}{}{}", schema, schema.empty() ? "" : ".", name);
}

}  // namespace weir::table
