#include "store/postgres_dialect.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace weir::store {
namespace {

enum PostgresType : unsigned {
  kUnspecifiedOid = 0,
  kBoolOid = 16,
  kByteaOid = 17,
  kInt8Oid = 20,
  kInt2Oid = 21,
  kInt4Oid = 23,
  kTextOid = 25,
  kNumericOid = 1700,
};

constexpr char kByteEscape = '\x01';

std::string WithBytesEscaped(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const size_t length = byte >= 0x80 ? Utf8Length(text) : static_cast<size_t>(byte > kByteEscape);
    if (length == 0) escaped += fmt::format("{}{:02x}", kByteEscape, byte);
    escaped += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

std::string WithBytesRestored(std::string_view text) {
  std::string restored;
  for (size_t at = 0; (at = text.find(kByteEscape)) != std::string_view::npos && at + 3 <= text.size();) {
    unsigned char byte = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
    restored.append(text.substr(0, at)).push_back(static_cast<char>(byte));
    text.remove_prefix(at + 3);
  }
  return restored.append(text);
}

int64_t SignedBigEndian(std::string_view bytes) {
  uint64_t number = !bytes.empty() && static_cast<unsigned char>(bytes.front()) >= 0x80 ? UINT64_MAX : 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return static_cast<int64_t>(number);
}

// What sum() gives: 16 bits each of digit count, weight, sign and scale, then digits in base 10,000.
int64_t WholePartOfNumeric(std::string_view bytes) {
  const auto word = [&](int64_t index) { return SignedBigEndian(bytes.substr(index * 2, 2)); };
  uint64_t number = 0;
  for (int64_t digit = 0; digit <= word(1); ++digit)
    number = number * 10'000 + (digit < word(0) ? word(4 + digit) : 0);
  return static_cast<int64_t>(word(2) == 0 ? number : -number);
}

std::string_view PostgresWord(std::string_view word) {
  if (word == "INTEGER") return "BIGINT";
  if (word == "BLOB") return "BYTEA";
  return word == "TEXT" ? "TEXT COLLATE \"C\"" : word;
}

}  // namespace

std::string InPostgresDialect(std::string_view sql) {
  const auto in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string translated;
  int parameters = 0;
  while (!sql.empty()) {
    size_t length = std::max<size_t>(std::ranges::find_if_not(sql, in_word) - sql.begin(), 1);
    if (sql.front() == '\'' || sql.front() == '"')
      length = std::min(sql.find(sql.front(), 1), sql.size() - 1) + 1;
    if (sql.front() == '?') {
      translated += fmt::format("${}", ++parameters);
    } else {
      translated += PostgresWord(sql.substr(0, length));
    }
    sql.remove_prefix(length);
  }
  return translated;
}

unsigned EncodeForPostgres(const Value& value, std::string& bytes) {
  switch (value.type()) {
    case Value::Type::kInteger:
      for (int shift = 56; shift >= 0; shift -= 8)
        bytes += static_cast<char>(static_cast<uint64_t>(value.integer()) >> shift);
      return kInt8Oid;
    case Value::Type::kText:
      bytes = WithBytesEscaped(value.text());
      return kTextOid;
    case Value::Type::kBlob:
      bytes = value.text();
      return kByteaOid;
    case Value::Type::kNull:
      break;
  }
  return kUnspecifiedOid;
}

Value DecodeFromPostgres(unsigned type, std::string_view bytes) {
  switch (type) {
    case kBoolOid:
    case kInt2Oid:
    case kInt4Oid:
    case kInt8Oid:
      return SignedBigEndian(bytes);
    case kNumericOid:
      return WholePartOfNumeric(bytes);
    case kByteaOid:
      return Blob{bytes};
    default:
      return WithBytesRestored(bytes);
  }
}

}  // namespace weir::store
