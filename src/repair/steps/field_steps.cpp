// The steps that add, move and remove fields.

#include <algorithm>

#include "base/error.h"
#include "record/csv_values.h"
#include "repair/steps/step.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

using expr::KeysInScope;
using expr::ScopeOf;

// A CSV column is a key of the record; a nested value is written under its path.
std::string ColumnOf(const FieldPath& field) {
  return field.steps().size() == 1 ? field.steps()[0].key : field.str();
}

bool HasColumn(const record::Layout& layout, const FieldPath& field) {
  return std::find(layout.columns.begin(), layout.columns.end(), ColumnOf(field)) != layout.columns.end();
}

void AddColumn(record::Layout& layout, const FieldPath& field) {
  if (!layout.typed() && !HasColumn(layout, field)) layout.columns.push_back(ColumnOf(field));
}

void FailAsBlocked(Row& row, const FieldPath& field) {
  MarkFailed(row, fmt::format("{} cannot be written, because what should hold it is no object", field.str()));
}

void WriteField(Row& row, const expr::Place& place, const FieldPath& field, Json value) {
  Json& element = ElementAt(place);
  if (Json* target = FindValue(element, KeysInScope(field))) {
    Overwrite(row, *target, std::move(value));
  } else if (CanPut(element, KeysInScope(field))) {
    PutValue(element, KeysInScope(field), std::move(value));
    row.raw.clear();
  } else {
    FailAsBlocked(row, field);
  }
}

// From least to most. A CSV file's "None" and "-" may be words.
enum class Substance { kNothing, kSpeltNull, kPerhapsNull, kValue };

Substance SubstanceOf(const Row& row, const Json* value) {
  if (value == nullptr || value->is_null()) return Substance::kNothing;
  if (!value->is_string()) return Substance::kValue;
  if (value->text().empty()) return Substance::kNothing;
  if (!row.from_csv) return Substance::kValue;
  const record::NullSpelling spelling = record::SpellingOfNull(value->text());
  if (spelling == record::NullSpelling::kNo) return Substance::kValue;
  return spelling == record::NullSpelling::kAmongNumbers ? Substance::kPerhapsNull : Substance::kSpeltNull;
}

// Whether `source` says "no value" where `to` has more than that.
bool WouldBlank(const Row& row, const Json& source, const expr::Place& place, const FieldPath& to) {
  const Substance substance = SubstanceOf(row, &source);
  return substance != Substance::kValue &&
         substance < SubstanceOf(row, expr::Follow(*place.back(), KeysInScope(to)));
}

// How many arrays and maps lie on the way: where its element stands in a Place.
std::ptrdiff_t LevelOf(const FieldPath& field) {
  return std::ranges::count_if(
      field.steps(), [](const FieldPath::Step& step) { return step.kind != FieldPath::Step::Kind::kKey; });
}

// Whether `input` has no value for the element at `place`, whose field `target` is being written.
bool IsMissingFor(const Row& row, const expr::Place& place, const FieldPath& target, const FieldPath& input) {
  const auto is_missing = [&](const Json& element) {
    return SubstanceOf(row, expr::Follow(element, KeysInScope(input))) != Substance::kValue;
  };
  if (expr::StartsWith(target, ScopeOf(input))) return is_missing(*place[LevelOf(input)]);
  return std::ranges::all_of(expr::PlacesOf(ScopeOf(input), {place[0]}),
                             [&](const expr::Place& one) { return is_missing(*one.back()); });
}

Step WithEditor(Step step, Editor editor) {
  step.start = [editor = std::move(editor)] { return editor; };
  return step;
}

void RequireTwoInOneScope(const Setting& setting, const FieldPath& a, const FieldPath& b) {
  if (a == b) setting.Refuse(fmt::format("{} is named twice", a.str()));
  if (ScopeOf(a) != ScopeOf(b)) {
    setting.Refuse(
        fmt::format("{} and {} are not in the same array or map; move the array or map itself, "
                    "or use set",
                    a.str(), b.str()));
  }
}

Step PlainCopy(const FieldPath& from, const FieldPath& to) {
  Step step{.kind = "copy",
            .description = fmt::format("copy {} to {}", from.str(), to.str()),
            .scope = ScopeOf(to),
            .reads = {from},
            .writes = {to}};
  step.relayout = [from, to](record::Layout& layout, bool) {
    if (HasColumn(layout, from)) AddColumn(layout, to);
  };
  const bool apart = !from.Overlaps(to);
  return WithEditor(std::move(step),
                    [from, to, apart, level = LevelOf(from)](Row& row, const expr::Place& place) {
                      const Json* source = expr::Follow(*place[level], KeysInScope(from));
                      if (source == nullptr || (apart && WouldBlank(row, *source, place, to))) return;
                      WriteField(row, place, to, *source);
                    });
}

}  // namespace

Step ParseMove(const Setting& setting) {
  setting.AllowKeys({"from", "to"});
  const FieldPath from = setting.Require("from").AsField();
  const FieldPath to = setting.Require("to").AsField();
  RequireTwoInOneScope(setting, from, to);
  return MovingStep(from, to);
}

Step MovingStep(const FieldPath& from, const FieldPath& to) {
  Step step{.kind = "move",
            .description = fmt::format("move {} to {}", from.str(), to.str()),
            .scope = ScopeOf(from),
            .reads = {from},
            .writes = {from, to}};
  step.relayout = [from, to](record::Layout& layout, bool conditional) {
    if (!HasColumn(layout, from)) return;
    std::vector<std::string>& columns = layout.columns;
    if (!HasColumn(layout, to)) {
      columns.insert(std::find(columns.begin(), columns.end(), ColumnOf(from)), ColumnOf(to));
    }
    if (conditional) return;
    std::erase(columns, ColumnOf(from));
    std::replace(layout.point_columns.begin(), layout.point_columns.end(), ColumnOf(from), ColumnOf(to));
  };
  const bool apart = !from.Overlaps(to);
  return WithEditor(std::move(step), [from, to, apart](Row& row, const expr::Place& place) {
    const Json* source = FindValue(ElementAt(place), KeysInScope(from));
    if (source == nullptr) return;
    if (apart && WouldBlank(row, *source, place, to)) {
      EraseAndPrune(ElementAt(place), KeysInScope(from));
      row.raw.clear();
    } else if (MoveValue(ElementAt(place), KeysInScope(from), KeysInScope(to))) {
      row.raw.clear();
    } else {
      FailAsBlocked(row, to);
    }
  });
}

Step ParseCopy(const Setting& setting) {
  setting.AllowKeys({"from", "to"});
  const FieldPath from = setting.Require("from").AsField();
  const FieldPath to = setting.Require("to").AsField();
  // A value may be copied into every element of an array beside it.
  if (from == to || !expr::StartsWith(to, ScopeOf(from))) RequireTwoInOneScope(setting, from, to);
  if (from.Covers(to)) setting.Refuse(fmt::format("{} cannot be copied into itself; use move", from.str()));
  return PlainCopy(from, to);
}

Step CopyingStep(const Step& move) {
  Step step = PlainCopy(move.writes[0], move.writes[1]);
  step.when = move.when;
  step.schema_ids = move.schema_ids;
  return step;
}

Step RenamingStep(const FieldPath& from, const FieldPath& to, bool keeps_source) {
  Step step = keeps_source ? PlainCopy(from, to) : MovingStep(from, to);
  step.description += " where that has no value";
  const Editor rename = step.start();
  return WithEditor(std::move(step), [from, to, keeps_source, rename](Row& row, const expr::Place& place) {
    Json& element = ElementAt(place);
    if (FindValue(element, KeysInScope(from)) == nullptr) return;
    if (SubstanceOf(row, FindValue(element, KeysInScope(to))) != Substance::kValue) return rename(row, place);
    if (keeps_source) return;
    EraseAndPrune(element, KeysInScope(from));
    row.raw.clear();
  });
}

Step ParseSwap(const Setting& setting) {
  setting.AllowKeys({"fields"});
  const std::vector<Setting> fields = setting.Require("fields").Items();
  if (fields.size() != 2) setting.Refuse("name two fields, as in {fields: [lat, lon]}");
  const FieldPath a = fields[0].AsField();
  const FieldPath b = fields[1].AsField();
  RequireTwoInOneScope(setting, a, b);
  if (a.Overlaps(b)) setting.Refuse("one of the fields lies within the other");
  Step step{.description = fmt::format("swap {} and {}", a.str(), b.str()),
            .scope = ScopeOf(a),
            .reads = {a, b},
            .writes = {a, b}};
  return WithEditor(std::move(step), [a, b](Row& row, const expr::Place& place) {
    Json* first = FindValue(ElementAt(place), KeysInScope(a));
    Json* second = FindValue(ElementAt(place), KeysInScope(b));
    if (first == nullptr && second == nullptr) return;
    if (first != nullptr && second != nullptr) {
      Json kept = *first;
      Overwrite(row, *first, *second);
      Overwrite(row, *second, std::move(kept));
      return;
    }
    // The absence of one was swapped as well.
    const FieldPath& absent = first == nullptr ? a : b;
    if (MoveValue(ElementAt(place), KeysInScope(first == nullptr ? b : a), KeysInScope(absent))) {
      row.raw.clear();
    } else {
      FailAsBlocked(row, absent);
    }
  });
}

Step ParseDrop(const Setting& setting) {
  setting.AllowKeys({"field"});
  const FieldPath field = setting.Require("field").AsField();
  if (KeysInScope(field).empty()) setting.Refuse("name a key, not the elements of an array or map");
  return DroppingStep(field);
}

Step DroppingStep(const FieldPath& field) {
  Step step{.kind = "drop", .description = "drop " + field.str(), .scope = ScopeOf(field), .writes = {field}};
  step.relayout = [field](record::Layout& layout, bool conditional) {
    if (!conditional) std::erase(layout.columns, ColumnOf(field));
  };
  return WithEditor(std::move(step), [field](Row& row, const expr::Place& place) {
    const expr::Steps keys = KeysInScope(field);
    Json* holder = FindValue(ElementAt(place), keys.first(keys.size() - 1));
    if (holder != nullptr && holder->Erase(keys.back().key)) row.raw.clear();
  });
}

Step ParseDefault(const Setting& setting) {
  setting.AllowKeys({"field", "value"});
  const FieldPath field = setting.Require("field").AsField();
  const Json value = (setting.Has("value") ? setting["value"] : setting.Require("value")).AsJson();
  Step step{.description = fmt::format("give {} the value {} where it has none", field.str(), value.Dump()),
            .scope = ScopeOf(field),
            .writes = {field}};
  step.relayout = [field](record::Layout& layout, bool) { AddColumn(layout, field); };
  return WithEditor(std::move(step), [field, value](Row& row, const expr::Place& place) {
    const Json* present = expr::Follow(*place.back(), KeysInScope(field));
    if (present == nullptr || present->is_null() || *present == Json(""))
      WriteField(row, place, field, value);
  });
}

Step ParseSet(const Setting& setting) {
  setting.AllowKeys({"field", "sql"});
  const FieldPath field = setting.Require("field").AsField();
  // To YAML, `sql: null` is no value at all.
  const expr::Expression sql = setting.Has("sql") && !setting["sql"] ? expr::Expression::Compile("null")
                                                                     : ParseSql(setting.Require("sql"));
  if (!expr::StartsWith(field, sql.scope())) {
    setting["sql"].Refuse(
        fmt::format("it has a value for each of {}, and {} takes one; use sum(), min() or max()",
                    sql.scope().str(), field.str()));
  }
  Step step{.description = fmt::format("set {} to {}", field.str(), sql.sql()),
            .scope = ScopeOf(field),
            .reads = sql.fields(),
            .writes = {field}};
  step.relayout = [field](record::Layout& layout, bool) { AddColumn(layout, field); };
  step.start = [field, sql]() -> Editor {
    return [field, scope = ScopeOf(field), own = sql](Row& row, const expr::Place& place) mutable {
      Json value = own.Evaluate(scope, place);
      // SQL sees absent and empty as NULL, so a NULL result must not turn those into null.
      const Json* present = expr::Follow(*place.back(), KeysInScope(field));
      const bool blank = present == nullptr || *present == Json("");
      if (value.is_null() && blank && !own.fields().empty()) return;
      // Nor does a field lose its value because the fields to fill it from have none.
      const auto is_own = [&](const FieldPath& input) { return input.Overlaps(field); };
      const auto is_missing = [&](const FieldPath& input) { return IsMissingFor(row, place, field, input); };
      if (value.is_null() && std::ranges::none_of(own.fields(), is_own) &&
          std::ranges::any_of(own.fields(), is_missing)) {
        return;
      }
      WriteField(row, place, field, std::move(value));
    };
  };
  return step;
}

}  // namespace weir::repair
