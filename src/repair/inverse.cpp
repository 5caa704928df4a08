#include "repair/inverse.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"
#include "repair/decimal.h"

namespace weir::repair {
namespace {

using detect::Finding;
using detect::Kind;

std::string YamlField(const FieldPath& field) { return YamlQuote(field.str()); }

std::vector<Json> ValuesOf(const FieldPath& field, const std::vector<Json>& samples) {
  std::vector<Json> values;
  const FieldPath scope = expr::ScopeOf(field);
  for (const Json& sample : samples) {
    for (const expr::Place& place : expr::PlacesOf(scope, {&sample})) {
      const Json* value = expr::Follow(*place.back(), expr::KeysInScope(field));
      if (value != nullptr && !value->is_null()) values.push_back(*value);
    }
  }
  return values;
}

// Without an exponent, and with 15 digits, so that 1 / 1000.0 reads 0.001.
std::string PlainNumber(double number) { return Decimal::Parse(fmt::format("{:.15g}", number))->str(); }

Inverse InvertMove(FieldPath from, FieldPath to, const std::vector<FieldPath>& keep) {
  // When `lines[].sku` was `items[].sku`, it is the array that moved.
  while (expr::ScopeOf(from) != expr::ScopeOf(to) && from.steps().size() > 1 && to.steps().size() > 1 &&
         from.steps().back() == to.steps().back()) {
    from = from.Parent();
    to = to.Parent();
  }
  if (expr::ScopeOf(from) != expr::ScopeOf(to)) {
    return {.note = "it moved into or out of an array; a `set` or `program` step can bring it back"};
  }
  const bool in_use = std::any_of(keep.begin(), keep.end(), [&](const FieldPath& kept) {
    return kept.Overlaps(from) && !kept.Overlaps(to);
  });
  return {.steps = {{fmt::format("{}: {{from: {}, to: {}}}", in_use ? "copy" : "move", YamlField(from),
                                 YamlField(to))}},
          .note = in_use ? fmt::format("a product already reads {}, so it stays as well", from.str()) : ""};
}

Inverse InvertNesting(const Finding& finding, const std::vector<Json>& values) {
  const std::string name = expr::SqlName(*finding.field);
  if (finding.to && expr::ScopeOf(*finding.to) == expr::ScopeOf(*finding.field)) {
    Inverse inverse = InvertMove(*finding.to, *finding.field, {});
    if (std::any_of(values.begin(), values.end(),
                    [](const Json& value) { return value.members().size() > 1; })) {
      inverse.note = fmt::format("the other keys of {} are left out; move them first if they matter", name);
    }
    return inverse;
  }
  if (finding.detail["observed_type"].text() == "array") {
    const std::string when =
        fmt::format("case when type_of({0}) = 'array' then json_array_length({0}) = 1 end", name);
    return {.steps = {SetStep(*finding.field, fmt::format("json_extract({}, '$[0]')", name), when)},
            .note = "only an array of one item is unwrapped"};
  }
  if (finding.detail["expected_type"].text() == "array" &&
      finding.detail["observed_type"].text() != "object") {
    const bool text = finding.detail["observed_type"].text() == "string";
    return {.steps = {SetStep(*finding.field, fmt::format("json_array({}{})", name, text ? " || ''" : ""),
                              fmt::format("type_of({}) in ('string', 'number')", name))}};
  }
  return {.note = "where the old value now lies is not known; add a `move` from there"};
}

std::string DecimalsOption(const Json& detail) {
  return detail["decimals"].is_number() ? fmt::format(", decimals: {}", detail["decimals"].AsInt()) : "";
}

Inverse InvertType(const Finding& finding) {
  const std::string& expected = finding.detail["expected_type"].text();
  const std::string& observed = finding.detail["observed_type"].text();
  if (observed.empty() || (expected != "string" && expected != "number" && expected != "boolean")) {
    return {.note = "no cast gives the old type"};
  }
  const bool padded = expected == "string" && observed == "number";
  return {
      .steps = {{fmt::format("cast: {{field: {}, to: {}{}}}", YamlField(*finding.field), expected,
                             padded ? DecimalsOption(finding.detail) : ""),
                 fmt::format("type_of({}) = {}", expr::SqlName(*finding.field), expr::SqlText(observed))}}};
}

Inverse InvertUnit(const Finding& finding) {
  const Json& detail = finding.detail;
  const double factor = detail["factor"].DoubleOr(0);
  if (factor == 0) return {.note = "the factor between the units is not known"};
  std::string precision = DecimalsOption(detail);
  // A clock cuts: 12:00:00.900 is still 12:00:00.
  if (!precision.empty() && detail["expected_unit"].text().ends_with("seconds"))
    precision += ", rounding: down";
  StepText step{fmt::format("scale: {{field: {}, by: {}{}}}", YamlField(*finding.field),
                            PlainNumber(1 / factor), precision)};
  if (detail["threshold"].is_number()) {
    step.when = fmt::format("abs({}) {} {}", expr::SqlName(*finding.field),
                            detail["changed"].text() == "below" ? "<" : ">",
                            PlainNumber(detail["threshold"].AsDouble()));
    return {.steps = {step}};
  }
  if (detail["share"].DoubleOr(1) < 0.99) {
    step.when = "source = 'the producer that changed'";
    return {.note = "only some values changed, and their size does not tell which", .ideas = {step}};
  }
  return {.steps = {step},
          .note = "every value is scaled, whatever its size; retire this repair if the producer goes back"};
}

Inverse InvertZeros(const Finding& finding) {
  if (!finding.detail["were_empty"].BoolOr(false)) return {.note = "the values are gone; ask for a resend"};
  StepText step = SetStep(*finding.field, "null", expr::SqlName(*finding.field) + " = 0");
  if (!finding.detail["had_zeros"].BoolOr(true)) return {.steps = {step}};
  return {.note = "the field has true zeros too, which cannot be told from the new ones", .ideas = {step}};
}

Inverse InvertSwap(const Finding& finding) {
  if (!finding.detail["partner"].is_string()) return {.note = "the other field is not known"};
  const FieldPath partner = FieldPath::Parse(finding.detail["partner"].text());
  const auto& [first, second] = std::minmax(*finding.field, partner);
  return {.steps = {{fmt::format("swap: {{fields: [{}, {}]}}", YamlField(first), YamlField(second))}},
          .note = "every record is swapped; retire this repair if the producer goes back"};
}

Inverse InvertLayout(const Finding& finding) {
  std::vector<std::string> options;
  for (const Json::Member& member : finding.detail["expected"].members()) {
    if (member.value.is_null() || member.value == finding.detail["observed"][member.key]) continue;
    options.push_back(member.key + ": " + member.value.Dump());
  }
  if (options.empty()) return {.note = "the old layout is not known"};
  return {.steps = {{"layout: {" + Join(options, ", ") + "}"}}};
}

Inverse InvertWholeBatch(const Finding& finding) {
  if (finding.kind == Kind::kLayoutChanged) return InvertLayout(finding);
  if (finding.kind == Kind::kDuplicates && finding.detail["repeats"].is_null()) {
    return {.steps = {{"dedupe: {to: duplicates}"}}};
  }
  if (finding.kind == Kind::kUnreadable) {
    return {.note = "a repair sees only readable records; ask for a resend, or accept this once"};
  }
  return {.note = "no step undoes this; ask for a resend, or accept it"};
}

}  // namespace

std::string StepText::Yaml(std::string_view indent) const {
  std::string text = fmt::format("{}- {}\n", indent, action);
  if (when.empty()) return text;
  // A condition reads best unquoted, and outside {} YAML allows more than YamlQuote does.
  const bool plain = when[0] >= 'a' && when[0] <= 'z' && when == Printable(when) &&
                     when.find_first_of(":#") == std::string::npos;
  return text + fmt::format("{}  when: {}\n", indent, plain ? when : YamlQuote(when));
}

StepText SetStep(const FieldPath& field, const std::string& sql, std::string when) {
  return {fmt::format("set: {{field: {}, sql: {}}}", YamlField(field), YamlQuote(sql)), std::move(when)};
}

int InverseRank(const Finding& finding) {
  switch (finding.kind) {
    case Kind::kFieldRenamed:
      return 0;
    case Kind::kShapeChanged:
      return 1;
    case Kind::kFieldsSwapped:
      return 2;
    case Kind::kUnitChanged:
      return 4;
    case Kind::kTypeChanged:
      return 5;
    default:
      return finding.field ? 3 : 6;
  }
}

Inverse Invert(const Finding& finding, const std::vector<Json>& samples, const std::vector<FieldPath>& keep) {
  if (finding.kind == Kind::kRuleViolated && finding.detail["record_sql"].is_string()) {
    return {.note = "which field is wrong is not known",
            .ideas = {{"route: {to: broke_rule}", "not (" + finding.detail["record_sql"].text() + ")"}}};
  }
  if (!finding.field) return InvertWholeBatch(finding);
  const FieldPath& field = *finding.field;
  switch (finding.kind) {
    case Kind::kFieldRenamed:
      if (finding.to) return InvertMove(*finding.to, field, keep);
      [[fallthrough]];
    case Kind::kFieldRemoved:
      return {.note = "the values are gone, unless they are under another name",
              .ideas = {{fmt::format("move: {{from: NEW_NAME, to: {}}}", YamlField(field))}}};
    case Kind::kShapeChanged:
      if (finding.detail["change"].text() == "nesting")
        return InvertNesting(finding, ValuesOf(field, samples));
      [[fallthrough]];
    case Kind::kWentEmpty:
    case Kind::kNullRateChanged:
      return {.note = "missing values cannot be worked out; ask for a resend, or accept it",
              .ideas = {{"route: {to: incomplete}", expr::SqlName(field) + " is null"}}};
    case Kind::kTypeChanged:
      return InvertType(finding);
    case Kind::kUnitChanged:
      return InvertUnit(finding);
    case Kind::kFormatChanged:
      return InvertFormat(finding, ValuesOf(field, samples));
    case Kind::kValuesChanged:
      return InvertMapping(finding, ValuesOf(field, samples));
    case Kind::kWentZero:
      return InvertZeros(finding);
    case Kind::kFieldsSwapped:
      return InvertSwap(finding);
    default:
      return InvertWholeBatch(finding);
  }
}

}  // namespace weir::repair
