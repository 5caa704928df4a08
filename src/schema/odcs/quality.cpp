#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "schema/odcs/parse.h"

namespace weir::schema {
namespace {

using Metric = QualityRule::Metric;

std::optional<Metric> MetricNamed(const std::string& name) {
  // As version 3.0 called them.
  if (name == "duplicateCount") return Metric::kDuplicateValues;
  if (name == "validValues") return Metric::kInvalidValues;
  for (int i = 0; i <= static_cast<int>(Metric::kRowCount); ++i) {
    if (Name(static_cast<Metric>(i)) == name) return static_cast<Metric>(i);
  }
  return std::nullopt;
}

void ReadOperator(const Setting& entry, QualityRule& rule) {
  const std::string& key = entry.key();
  const auto shown = [&](const Setting& number) { return number.AsString() + (rule.percent ? "%" : ""); };
  const auto add = [&](const std::string& words) {
    rule.demand += (rule.demand.empty() ? "" : " and ") + words;
  };
  const bool negated = key.starts_with("mustNot");
  if (!rule.demand.empty() && (negated || rule.outside))
    entry.Refuse("can't stand beside another comparison");
  rule.outside = negated;
  if (key == "mustBeBetween" || key == "mustNotBeBetween") {
    const std::vector<Setting> ends = entry.Items();
    if (ends.size() != 2 || ends[0].AsDouble() > ends[1].AsDouble())
      entry.Refuse("must be two numbers, the smaller first");
    rule.low = {ends[0].AsDouble(), true};
    rule.high = {ends[1].AsDouble(), true};
    add(fmt::format("{}strictly between {} and {}", negated ? "not " : "", shown(ends[0]), shown(ends[1])));
  } else if (key == "mustBe" || key == "mustNotBe") {
    rule.low = rule.high = NumberBound{entry.AsDouble()};
    add((negated ? "not " : "") + shown(entry));
  } else if (key == "mustBeGreaterThan" || key == "mustBeGreaterOrEqualTo") {
    rule.low = {entry.AsDouble(), key.ends_with("Than")};
    add((rule.low->exclusive ? "more than " : "at least ") + shown(entry));
  } else if (key == "mustBeLessThan" || key == "mustBeLessOrEqualTo") {
    rule.high = {entry.AsDouble(), key.ends_with("Than")};
    add((rule.high->exclusive ? "less than " : "at most ") + shown(entry));
  } else {
    entry.Refuse("the standard has no such comparison");
  }
}

// Returns why the rule can't be enforced, or nothing.
std::string ReadArguments(const Setting& entry, const Setting& owner, const FieldPath& path,
                          QualityRule& rule) {
  if (rule.metric == Metric::kRowCount) return rule.percent ? "a count of rows has no percentage" : "";
  const Setting arguments = entry["arguments"];
  for (const std::string& name : arguments["properties"].AsStrings())
    rule.fields.push_back(PropertyPath(owner, path, name));
  if (rule.fields.size() > 1 && (rule.metric != Metric::kDuplicateValues || !path.is_root())) {
    return "only duplicates of the record's own properties are counted over several at once";
  }
  if (rule.fields.empty() && path.is_root()) return "it names no property";
  if (rule.fields.empty()) rule.fields = {path};

  if (rule.metric == Metric::kMissingValues) {
    rule.values = arguments["missingValues"] ? arguments["missingValues"].AsJson().items()
                                             : std::vector<Json>{nullptr, ""};
  }
  if (rule.metric != Metric::kInvalidValues) return {};
  rule.values = (entry["validValues"] ? entry : arguments)["validValues"].AsJson().items();
  if (arguments["pattern"]) rule.pattern.emplace(arguments["pattern"].AsString());
  if (rule.pattern && !rule.pattern->usable())
    return "its pattern is malformed, or needs look-around or back-references";
  return rule.values.empty() && !rule.pattern ? "it has neither validValues nor a pattern" : "";
}

void AddRule(QualityRule rule, Contract& contract) {
  const std::string base = rule.name;
  for (int n = 2; std::ranges::count(contract.rules, rule.name, &QualityRule::name) > 0; ++n)
    rule.name = fmt::format("{} {}", base, n);
  contract.rules.push_back(std::move(rule));
}

std::string ReadRule(const Setting& entry, const Setting& owner, const FieldPath& path, Contract& contract) {
  const std::string type = entry["type"] ? entry["type"].AsString() : "library";
  if (type == "sql") return "it queries a store; write it under the feed's `rules:` to check it in Weir";
  if (type == "custom") return fmt::format("it is for the engine {}", entry["engine"].AsJson().text());
  const Setting named = entry["metric"] ? entry["metric"] : entry["rule"];
  if (type != "library" || !named) return "it is prose";
  const auto metric = MetricNamed(named.AsString());
  if (!metric) return fmt::format("the standard's library has no metric {}", named.AsString());

  const std::string unit = entry["unit"] ? entry["unit"].AsString() : "rows";
  if (unit != "rows" && unit != "percent") return fmt::format("its unit is {}, not rows or percent", unit);
  QualityRule rule{.metric = *metric, .percent = unit == "percent"};
  if (std::string why = ReadArguments(entry, owner, path, rule); !why.empty()) return why;
  for (const Setting& key : entry.Entries()) {
    if (key.key().starts_with("must")) ReadOperator(key, rule);
  }
  if (rule.demand.empty() && named.AsString() != "validValues")
    return "it has no comparison, such as mustBe: 0";
  if (rule.demand.empty()) {
    rule.high = NumberBound{0};
    rule.demand = "0";
  }
  const std::string severity = ToLower(entry["severity"].AsJson().text());
  const bool warns = severity.starts_with("warn") || (severity.empty() && rule.metric == Metric::kRowCount);
  rule.severity = severity == "info" ? "info" : (warns ? "warning" : "breaking");
  rule.name = entry["id"]
                  ? entry["id"].AsString()
                  : fmt::format("{}{}{}", Name(rule.metric), path.is_root() ? "" : " of ", path.str());
  AddRule(std::move(rule), contract);
  return {};
}

}  // namespace

std::string_view Name(QualityRule::Metric metric) {
  return std::array{"nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount"}.at(
      static_cast<size_t>(metric));
}

bool QualityRule::Allows(double measure) const {
  const bool above = !low || measure > low->value || (!low->exclusive && measure == low->value);
  const bool below = !high || measure < high->value || (!high->exclusive && measure == high->value);
  return (above && below) != outside;
}

void AddUniqueness(std::vector<FieldPath> fields, std::string_view clause, Contract& contract) {
  const auto same = [&](const QualityRule& rule) {
    return rule.fields == fields && rule.name.starts_with("unique of ");
  };
  if (std::ranges::any_of(contract.rules, same)) return;
  std::string name = fmt::format("{} of {}", clause, fields[0].str());
  AddRule({.name = std::move(name),
           .metric = Metric::kDuplicateValues,
           .fields = std::move(fields),
           .high = NumberBound{0},
           .demand = "0",
           .severity = "breaking"},
          contract);
}

void AddEnumeration(const Setting& entries, const FieldPath& path, Contract& contract) {
  std::vector<Json> values;
  for (const Setting& entry : entries.Items())
    values.push_back((entry.is_map() ? entry["value"] : entry).AsJson());
  AddRule({.name = "enum of " + path.str(),
           .metric = Metric::kInvalidValues,
           .fields = {path},
           .values = std::move(values),
           .high = NumberBound{0},
           .demand = "0",
           .severity = "breaking"},
          contract);
}

void ReadQuality(const Setting& owner, const FieldPath& path, Contract& contract) {
  for (const Setting& entry : owner["quality"].Items()) {
    std::string why = ReadRule(entry, owner, path, contract);
    if (why.empty()) continue;
    contract.unenforced.push_back(
        {entry.line(), path.is_root() ? "a quality rule" : fmt::format("a quality rule of `{}`", path.str()),
         std::move(why)});
  }
}

}  // namespace weir::schema
