#include "expr/expression.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "expr/cell_picker.h"
#include "expr/lexer.h"
#include "expr/partial_aggregate.h"
#include "expr/plan.h"
#include "expr/statement.h"

namespace weir::expr {
namespace {

// How many `[]` and `{}` the two paths share from their start.
size_t SharedLevels(const FieldPath& a, const FieldPath& b) {
  size_t levels = 0;
  for (size_t i = 0; i < std::min(a.steps().size(), b.steps().size()) && a.steps()[i] == b.steps()[i]; ++i) {
    if (a.steps()[i].kind != FieldPath::Step::Kind::kKey) ++levels;
  }
  return levels;
}

FieldPath DeepestScope(const std::vector<FieldPath>& fields) {
  FieldPath deepest;
  for (const FieldPath& field : fields) {
    FieldPath scope = ScopeOf(field);
    if (StartsWith(scope, deepest)) {
      deepest = std::move(scope);
    } else if (!StartsWith(deepest, scope)) {
      Fail(ErrorCode::kInvalid,
           "{} and {} repeat separately; put one of them in sum(), min(), max() or count()", deepest.str(),
           scope.str());
    }
  }
  return deepest;
}

Value ValueOfCell(Parameter::Kind kind, const record::Cell* cell) {
  if (kind == Parameter::Kind::kType) return Value::Text(cell == nullptr ? "absent" : Name(cell->type));
  if (cell == nullptr || cell->type == Json::Type::kNull || cell->text.empty()) return {};
  return kind == Parameter::Kind::kText ? Value::Text(cell->text) : Value::OfField(cell->type, cell->text);
}

}  // namespace

struct Expression::Compiled {
  explicit Compiled(std::string_view text)
      : sql(text),
        plan(MakePlan(text)),
        statement(plan.sqlite),
        fields(plan.fields),
        scope(DeepestScope(plan.fields)),
        dumps(plan.parameters.size()),
        partials(plan.folds.size()) {
    for (const FoldCall& call : plan.folds) {
      fold_arguments.push_back(Compile(call.argument));
      if (fold_arguments.back().scope().is_root()) {
        Fail(
            ErrorCode::kInvalid,
            "this is worked out for one record, where an aggregate can only run over a path with [] or {{}}");
      }
      for (const FieldPath& field : fold_arguments.back().fields()) {
        if (std::find(fields.begin(), fields.end(), field) == fields.end()) fields.push_back(field);
      }
    }
    statement.Run();  // With NULL for every field: finds a bad pattern or JSON path now.
  }

  const Json* Find(size_t field, const Place& place) const {
    const FieldPath& path = plan.fields[field];
    return Follow(*place[SharedLevels(path, scope)], KeysInScope(path));
  }

  std::vector<Place> PlacesWithin(const FieldPath& outer, const Place& place) const {
    const auto shared = static_cast<ptrdiff_t>(SharedLevels(outer, scope));
    return PlacesOf(scope, Place(place.begin(), place.begin() + shared + 1));
  }

  Value RunFold(size_t index, const Place& place, const FieldPath* hidden) {
    Compiled& argument = *fold_arguments[index].compiled_;
    Accumulator accumulator(plan.folds[index].fold);
    for (const Place& element : argument.PlacesWithin(scope, place))
      accumulator.Add(argument.Run(element, hidden));
    partials[index] = accumulator.Finish();
    return partials[index].Result(plan.folds[index].fold);
  }

  Value Run(const Place& place, const FieldPath* hidden = nullptr) {
    for (size_t i = 0; i < plan.parameters.size(); ++i) {
      const auto [kind, index] = plan.parameters[i];
      if (kind == Parameter::Kind::kFold) {
        statement.Bind(i, RunFold(index, place, hidden));
        continue;
      }
      const Json* found = hidden != nullptr && *hidden == plan.fields[index] ? nullptr : Find(index, place);
      record::Cell cell;
      if (found != nullptr) cell = {.type = found->type(), .text = found->text()};
      if (found != nullptr && (found->is_array() || found->is_object())) {
        dumps[i] = found->Dump();
        cell.text = dumps[i];
      }
      statement.Bind(i, ValueOfCell(kind, found == nullptr ? nullptr : &cell));
    }
    return statement.Run();
  }

  Value RunOnCells(std::optional<size_t> hidden) {
    for (size_t i = 0; i < plan.parameters.size(); ++i) {
      const auto [kind, index] = plan.parameters[i];
      const Value value = ValueOfCell(kind, hidden == index ? nullptr : picker.cell(index));
      if (plan.bare_field) return value;
      statement.Bind(i, value);
    }
    return statement.Run();
  }

  std::string sql;
  Plan plan;
  Statement statement;
  std::vector<FieldPath> fields;  // plan.fields, then those in aggregates.
  FieldPath scope;
  std::vector<Expression> fold_arguments;
  CellPicker picker;

  // These own the text that is bound.
  std::vector<std::string> dumps;
  std::vector<PartialAggregate> partials;
};

Expression Expression::Compile(std::string_view sql) { return Expression(std::make_unique<Compiled>(sql)); }

Expression::Expression(std::unique_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}
Expression::Expression(const Expression& other) : compiled_(std::make_unique<Compiled>(other.sql())) {}
Expression::Expression(Expression&&) noexcept = default;
Expression& Expression::operator=(const Expression& other) { return *this = Expression(other); }
Expression& Expression::operator=(Expression&&) noexcept = default;
Expression::~Expression() = default;

const std::string& Expression::sql() const { return compiled_->sql; }
const std::vector<FieldPath>& Expression::fields() const { return compiled_->fields; }
const FieldPath& Expression::scope() const { return compiled_->scope; }

Json Expression::Evaluate(const Json& record) { return Evaluate(FieldPath(), {&record}); }
std::optional<bool> Expression::Test(const Json& record) { return Test(FieldPath(), {&record}); }

Json Expression::Evaluate(const FieldPath& scope, const Place& place) {
  const std::vector<Place> places = compiled_->PlacesWithin(scope, place);
  if (places.empty()) return {};
  if (compiled_->plan.bare_field) {
    const Json* found = compiled_->Find(0, places[0]);
    return found == nullptr ? Json() : *found;
  }
  const Value value = compiled_->Run(places[0]);
  if (compiled_->plan.json && value.is_text()) return Json::Parse(value.text);
  return compiled_->plan.condition ? Json(value.AsTruth()) : value.ToJson();
}

std::optional<bool> Expression::Test(const FieldPath& scope, const Place& place) {
  std::optional<bool> answer;
  for (const Place& element : compiled_->PlacesWithin(scope, place)) {
    if (const std::optional<bool> truth = compiled_->Run(element).AsTruth()) answer = truth;
    if (answer == true) break;
  }
  return answer;
}

void Expression::Attach(record::Reader& reader) { compiled_->picker = CellPicker(fields(), reader); }

void Expression::Visit(const record::Record& record, const Visitor& visit, std::optional<size_t> hidden) {
  if (compiled_->picker.Pick(record)) {
    visit(compiled_->RunOnCells(hidden));
    return;
  }
  const Json tree = compiled_->picker.reader().Current();
  for (const Place& place : PlacesOf(scope(), {&tree})) {
    visit(compiled_->Run(place, hidden ? &fields()[*hidden] : nullptr));
  }
}

std::string SqlName(const FieldPath& path) {
  std::string name;
  for (const FieldPath::Step& step : path.steps()) {
    if (step.kind != FieldPath::Step::Kind::kKey) {
      name += step.kind == FieldPath::Step::Kind::kItems ? "[]" : "{}";
      continue;
    }
    if (!name.empty()) name += '.';
    name += IsPlainName(step.key) ? step.key : '"' + ReplaceAll(step.key, "\"", "\"\"") + '"';
  }
  return name;
}

std::string SqlText(std::string_view text) { return "'" + ReplaceAll(text, "'", "''") + "'"; }

}  // namespace weir::expr
