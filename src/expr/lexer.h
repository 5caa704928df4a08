#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"

namespace weir::expr {

struct Token {
  enum class Kind { kEnd, kNumber, kString, kKeyword, kName, kSymbol };
  Kind kind = Kind::kEnd;
  std::string_view source;
  std::string word;  // In lower case: a keyword, a symbol, or a name that is one unquoted word.
  FieldPath path;    // Of a name.
};

// Ends with a kEnd token. The tokens point into `sql`. Throws Error(kInvalid).
std::vector<Token> Tokenize(std::string_view sql);

// Whether a key can stand in SQL without quotes.
bool IsPlainName(std::string_view key);

}  // namespace weir::expr
