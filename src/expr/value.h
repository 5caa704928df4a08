#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/json.h"

namespace weir::expr {

// What goes into SQLite and comes out of it. It does not own its text.
struct Value {
  enum class Type { kNull, kInteger, kReal, kText };
  Type type = Type::kNull;
  int64_t integer = 0;
  double real = 0;  // Set for integers too.
  std::string_view text;

  static Value Integer(int64_t number) { return {Type::kInteger, number, static_cast<double>(number), {}}; }
  static Value Real(double number);  // NULL unless finite; an integer if it is a small whole number.
  static Value Text(std::string_view text) { return {Type::kText, 0, 0, text}; }

  // A scalar field. Empty text is NULL. Text that is spelt as a JSON number is that number, unless it
  // is an id too long to be one; "007" stays text.
  static Value OfField(Json::Type type, std::string_view text);

  bool is_null() const { return type == Type::kNull; }
  bool is_text() const { return type == Type::kText; }
  bool is_number() const { return type == Type::kInteger || type == Type::kReal; }

  Value AsNumber() const;  // NULL for text that is no number.
  std::optional<bool> AsTruth() const;
  Json ToJson() const;
};

// Negative, zero or positive. Nothing if either is NULL, or a number meets text that is none.
std::optional<int> Compare(const Value& left, const Value& right);

// Rounds away what binary fractions add beyond the 15th digit of `magnitude`, so that 0.1 + 0.2 is 0.3
// and 19.99 * 100 is 1999.
double RoundToDecimal(double number, double magnitude);

}  // namespace weir::expr
