#pragma once

#include <memory>
#include <string>

#include "expr/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace weir::expr {

// `SELECT expression` on a private connection that has no tables. Failures throw Error(kInvalid).
class Statement {
 public:
  explicit Statement(const std::string& expression);

  // `index` counts from 0. Text must last until the result of Run has been used.
  void Bind(size_t index, const Value& value);
  Value Run();  // Its text lasts until the next call.

 private:
  void Rewind();

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  bool running_ = false;
};

}  // namespace weir::expr
