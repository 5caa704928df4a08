#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "expr/place.h"
#include "expr/value.h"
#include "record/reader.h"

namespace weir::expr {

// A SQL expression over one record's fields. Copies share nothing; one object serves one thread.
//
// An absent, null or empty field is NULL. An expression that names a path with `[]` or `{}` has one
// value for each element, unless the path stands in an aggregate: sum(items[].price) is the record's.
// Evaluating throws Error(kInvalid) when a function fails, such as json_extract on other text.
class Expression {
 public:
  using Visitor = std::function<void(const Value&)>;

  // Throws Error(kInvalid) for bad syntax and for anything that is not deterministic.
  static Expression Compile(std::string_view sql);

  Expression(const Expression& other);
  Expression(Expression&&) noexcept;
  Expression& operator=(const Expression& other);
  Expression& operator=(Expression&&) noexcept;
  ~Expression();

  const std::string& sql() const;
  const std::vector<FieldPath>& fields() const;  // Those it reads.
  const FieldPath& scope() const;                // What it has a value for each of; mostly the root.

  Json Evaluate(const Json& record);             // For the first element, if there are several.
  std::optional<bool> Test(const Json& record);  // Nothing for NULL. True if true for any element.

  // As above, where paths under `scope` mean the one element `place`.
  Json Evaluate(const FieldPath& scope, const Place& place);
  std::optional<bool> Test(const FieldPath& scope, const Place& place);

  // Straight from cells: Attach once for each reader, then Visit its current record. `hidden` is an
  // index into fields(), for what the value would be if that field were null.
  void Attach(record::Reader& reader);
  void Visit(const record::Record& record, const Visitor& visit, std::optional<size_t> hidden = {});

 private:
  struct Compiled;
  explicit Expression(std::unique_ptr<Compiled> compiled);

  std::unique_ptr<Compiled> compiled_;
};

// A path, or text, as it must be written in an expression.
std::string SqlName(const FieldPath& path);
std::string SqlText(std::string_view text);

}  // namespace weir::expr
