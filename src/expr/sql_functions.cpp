#include "expr/sql_functions.h"

#include <re2/re2.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/garbling.h"
#include "expr/catalog.h"

namespace weir::expr {
namespace {

using Arguments = std::span<sqlite3_value*>;

Value NumberAt(Arguments arguments, size_t index) { return FromSqlite(arguments[index]).AsNumber(); }
Value FromTruth(std::optional<bool> truth) { return truth ? Value::Integer(*truth ? 1 : 0) : Value(); }
bool BothIntegers(const Value& a, const Value& b) {
  return a.type == Value::Type::kInteger && b.type == Value::Type::kInteger;
}
Value Rounded(double number) { return Value::Real(RoundToDecimal(number, number)); }

Value SqlNumber(Arguments arguments) { return NumberAt(arguments, 0); }
Value SqlTruth(Arguments arguments) { return FromTruth(FromSqlite(arguments[0]).AsTruth()); }

Value SqlAdd(Arguments arguments) {
  Value sum = Value::Integer(0);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Value term = NumberAt(arguments, i);
    if (term.is_null() || sum.is_null()) return {};
    int64_t exact = 0;
    if (BothIntegers(sum, term) && !__builtin_add_overflow(sum.integer, term.integer, &exact)) {
      sum = Value::Integer(exact);
    } else {
      const double real = sum.real + term.real;
      const double magnitude = std::max({std::abs(sum.real), std::abs(term.real), std::abs(real)});
      sum = Value::Real(sum.real == 0 || term.real == 0 ? real : RoundToDecimal(real, magnitude));
    }
  }
  return sum;
}

Value SqlMultiply(Arguments arguments) {
  const Value a = NumberAt(arguments, 0);
  const Value b = NumberAt(arguments, 1);
  if (a.is_null() || b.is_null()) return {};
  int64_t exact = 0;
  if (BothIntegers(a, b) && !__builtin_mul_overflow(a.integer, b.integer, &exact))
    return Value::Integer(exact);
  const bool only_sign = std::abs(a.real) == 1 || std::abs(b.real) == 1;
  return only_sign ? Value::Real(a.real * b.real) : Rounded(a.real * b.real);
}

Value SqlDivide(Arguments arguments) {
  const Value a = NumberAt(arguments, 0);
  const Value b = NumberAt(arguments, 1);
  if (a.is_null() || b.is_null() || b.real == 0) return {};
  if (BothIntegers(a, b) && b.integer > 0 && a.integer % b.integer == 0) {
    return Value::Integer(a.integer / b.integer);
  }
  // 0.3 / 0.1 is 3, while 1 / 3 keeps every bit, so that three times it is 1 again.
  const double quotient = a.real / b.real;
  const double rounded = RoundToDecimal(quotient, quotient * 100);
  return Value::Real(std::abs(rounded - quotient) <= std::abs(quotient) * 4e-16 ? rounded : quotient);
}

Value SqlRemainder(Arguments arguments) {
  const Value a = NumberAt(arguments, 0);
  const Value b = NumberAt(arguments, 1);
  if (a.is_null() || b.is_null() || b.real == 0) return {};
  if (BothIntegers(a, b) && b.integer > 0) return Value::Integer(a.integer % b.integer);
  const double whole = std::trunc(RoundToDecimal(a.real / b.real, a.real / b.real));
  return Value::Real(RoundToDecimal(a.real - whole * b.real, a.real));
}

Value SqlOrder(Arguments arguments) {
  const std::optional<int> order = Compare(FromSqlite(arguments[0]), FromSqlite(arguments[1]));
  return order ? Value::Integer(*order) : Value();
}

Value SqlEqual(Arguments arguments) {
  const Value a = FromSqlite(arguments[0]);
  const Value b = FromSqlite(arguments[1]);
  return a.is_null() || b.is_null() ? Value() : FromTruth(Compare(a, b) == 0);
}

Value SqlSame(Arguments arguments) {
  const Value a = FromSqlite(arguments[0]);
  const Value b = FromSqlite(arguments[1]);
  return FromTruth(a.is_null() || b.is_null() ? a.is_null() == b.is_null() : Compare(a, b) == 0);
}

Value SqlFixedTime(Arguments arguments) {
  const Value value = FromSqlite(arguments[0]);
  return value.is_text() && DependsOnMachine(value.text) ? Value() : value;
}

struct SqlFunction {
  const char* name;
  int argument_count;  // -1 for any.
  Value (*call)(Arguments);
};

constexpr auto kSqlFunctions = std::to_array<SqlFunction>({{"weir_number", 1, SqlNumber},
                                                           {"weir_truth", 1, SqlTruth},
                                                           {"weir_add", -1, SqlAdd},
                                                           {"weir_multiply", 2, SqlMultiply},
                                                           {"weir_divide", 2, SqlDivide},
                                                           {"weir_remainder", 2, SqlRemainder},
                                                           {"weir_order", 2, SqlOrder},
                                                           {"weir_equal", 2, SqlEqual},
                                                           {"weir_same", 2, SqlSame},
                                                           {"weir_fixed_time", 1, SqlFixedTime}});

void Dispatch(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const auto* function = static_cast<const SqlFunction*>(sqlite3_user_data(context));
  const Value result = function->call({arguments, static_cast<size_t>(count)});
  if (result.type == Value::Type::kInteger) sqlite3_result_int64(context, result.integer);
  if (result.type == Value::Type::kReal) sqlite3_result_double(context, result.real);
  if (result.is_text()) {
    sqlite3_result_text64(context, result.text.data(), result.text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

re2::StringPiece PieceOf(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {text, static_cast<size_t>(sqlite3_value_bytes(value))};
}

void SqlUngarble(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const Value value = FromSqlite(arguments[0]);
  const std::optional<std::string> mended =
      value.is_text() && IsGarbled(value.text) ? Ungarble(value.text) : std::nullopt;
  if (mended) {
    sqlite3_result_text64(context, mended->data(), mended->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } else {
    sqlite3_result_value(context, arguments[0]);
  }
}

// SQLite calls regexp(pattern, text) for `text regexp pattern`, and keeps a constant pattern compiled.
void SqlRegexp(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  std::unique_ptr<RE2> compiled;
  const auto* pattern = static_cast<const RE2*>(sqlite3_get_auxdata(context, 0));
  if (pattern == nullptr) {
    compiled = std::make_unique<RE2>(PieceOf(arguments[0]), RE2::Quiet);
    pattern = compiled.get();
  }
  if (!pattern->ok()) {
    sqlite3_result_error(context, ("bad regular expression: " + pattern->error()).c_str(), -1);
    return;
  }
  if (sqlite3_value_type(arguments[1]) != SQLITE_NULL) {
    sqlite3_result_int(context, RE2::PartialMatch(PieceOf(arguments[1]), *pattern) ? 1 : 0);
  }
  if (compiled)
    sqlite3_set_auxdata(context, 0, compiled.release(), [](void* p) { delete static_cast<RE2*>(p); });
}

}  // namespace

Value FromSqlite(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return Value::Integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return Value::Real(sqlite3_value_double(value));
    default: {
      const re2::StringPiece text = PieceOf(value);
      return Value::Text({text.data(), text.size()});
    }
  }
}

void RegisterSqlFunctions(sqlite3* database) {
  constexpr int kFlags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  int status = sqlite3_create_function(database, "regexp", 2, kFlags, nullptr, SqlRegexp, nullptr, nullptr);
  status |= sqlite3_create_function(database, "ungarble", 1, kFlags, nullptr, SqlUngarble, nullptr, nullptr);
  for (const SqlFunction& function : kSqlFunctions) {
    status |= sqlite3_create_function(database, function.name, function.argument_count, kFlags,
                                      const_cast<SqlFunction*>(&function), Dispatch, nullptr, nullptr);
  }
  WEIR_CHECK(status == SQLITE_OK);
}

}  // namespace weir::expr
