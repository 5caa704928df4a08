#include "expr/lexer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace weir::expr {
namespace {

constexpr auto kKeywords =
    std::to_array<std::string_view>({"and",          "as",           "between",
                                     "case",         "cast",         "collate",
                                     "current_date", "current_time", "current_timestamp",
                                     "distinct",     "else",         "end",
                                     "escape",       "false",        "glob",
                                     "in",           "is",           "isnull",
                                     "like",         "not",          "notnull",
                                     "null",         "or",           "regexp",
                                     "select",       "then",         "true",
                                     "when",         "where"});

// Longest first.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"||", "<=", ">=", "<>", "!=", "==", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ","});

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool StartsWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}
bool ContinuesWord(char c) { return StartsWord(c) || IsDigit(c); }
bool IsKeyword(std::string_view word) {
  return std::find(kKeywords.begin(), kKeywords.end(), word) != kKeywords.end();
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {}

  Token Next() {
    SkipBlanks();
    const size_t start = at_;
    Token token;
    if (at_ == sql_.size()) {
      token.kind = Token::Kind::kEnd;
    } else if (IsDigit(Peek()) || (Peek() == '.' && IsDigit(Peek(1)))) {
      token.kind = Token::Kind::kNumber;
      ReadNumber();
    } else if (Peek() == '\'') {
      token.kind = Token::Kind::kString;
      ReadQuoted();
    } else if (StartsWord(Peek()) || AtQuotedKey()) {
      token = ReadName();
    } else {
      token.kind = Token::Kind::kSymbol;
      token.word = ReadSymbol();
    }
    token.source = sql_.substr(start, at_ - start);
    return token;
  }

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool AtQuotedKey() const { return Peek() == '"' || Peek() == '`'; }

  bool Take(std::string_view text) {
    if (!sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void SkipBlanks() {
    while (true) {
      if (Take("--")) {
        at_ = std::min(sql_.find('\n', at_), sql_.size());
      } else if (Take("/*")) {
        const size_t end = sql_.find("*/", at_);
        if (end == std::string_view::npos) Fail(ErrorCode::kInvalid, "a comment is never closed");
        at_ = end + 2;
      } else if (!Take(" ") && !Take("\t") && !Take("\n") && !Take("\r")) {
        return;
      }
    }
  }

  void ReadNumber() {
    const size_t start = at_;
    while (IsDigit(Peek())) ++at_;
    if (Take(".")) {
      while (IsDigit(Peek())) ++at_;
    }
    const size_t sign = Peek(1) == '+' || Peek(1) == '-' ? 1 : 0;
    if ((Peek() == 'e' || Peek() == 'E') && IsDigit(Peek(1 + sign))) {
      at_ += 1 + sign;
      while (IsDigit(Peek())) ++at_;
    }
    if (!StartsWord(Peek())) return;
    while (ContinuesWord(Peek())) ++at_;
    Fail(ErrorCode::kInvalid, "{0} is not a number; for a field of that name, write \"{0}\"",
         sql_.substr(start, at_ - start));
  }

  std::string ReadQuoted() {
    const char quote = sql_[at_++];
    std::string content;
    while (at_ < sql_.size()) {
      const char c = sql_[at_++];
      if (c == quote && Peek() != quote) return content;
      if (c == quote) ++at_;
      content += c;
    }
    Fail(ErrorCode::kInvalid, "a {} is never closed", quote);
  }

  std::string ReadKey() {
    if (AtQuotedKey()) return ReadQuoted();
    const size_t start = at_;
    while (ContinuesWord(Peek())) ++at_;
    if (at_ == start) Fail(ErrorCode::kInvalid, "a key is missing after {}", sql_.substr(0, at_));
    return std::string(sql_.substr(start, at_ - start));
  }

  Token ReadName() {
    const bool quoted = AtQuotedKey();
    Token token{.kind = Token::Kind::kName, .path = FieldPath().Key(ReadKey())};
    while (true) {
      if (Take(".")) {
        token.path = token.path.Key(ReadKey());
      } else if (Take("[]")) {
        token.path = token.path.Items();
      } else if (Take("{}")) {
        token.path = token.path.Values();
      } else {
        break;
      }
    }
    if (!quoted && token.path.steps().size() == 1) token.word = ToLower(token.path.steps()[0].key);
    if (IsKeyword(token.word)) token.kind = Token::Kind::kKeyword;
    return token;
  }

  std::string ReadSymbol() {
    for (const std::string_view symbol : kSymbols) {
      if (Take(symbol)) return std::string(symbol);
    }
    Fail(ErrorCode::kInvalid, "cannot read {}; a field whose name has such characters goes in double quotes",
         Shorten(sql_.substr(at_), 24));
  }

  std::string_view sql_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view sql) {
  Lexer lexer(sql);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.Next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

bool IsPlainName(std::string_view key) {
  return !key.empty() && StartsWord(key[0]) && std::all_of(key.begin(), key.end(), ContinuesWord) &&
         !IsKeyword(ToLower(key));
}

}  // namespace weir::expr
