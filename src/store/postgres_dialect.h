#pragma once

#include <string>
#include <string_view>

#include "store/database.h"

namespace weir::store {

// Numbers the `?` parameters, and turns the types INTEGER, BLOB and TEXT, written in capitals, into those
// that behave as SQLite's do: 64 bits wide, and compared byte by byte.
std::string InPostgresDialect(std::string_view sql);

// To and from PostgreSQL's binary format; types are its OIDs. Its text cannot hold NUL or what is not
// UTF-8, so such a byte is stored as U+0001 and two hex digits, and so is U+0001 itself.
unsigned EncodeForPostgres(const Value& value, std::string& bytes);
Value DecodeFromPostgres(unsigned type, std::string_view bytes);

}  // namespace weir::store
