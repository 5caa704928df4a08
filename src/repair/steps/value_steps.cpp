// The steps that convert one field's value where it stands.

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "record/csv_values.h"
#include "repair/decimal.h"
#include "repair/steps/step.h"
#include "repair/time_format.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

// Gives nothing for a value that it cannot convert.
using Converter = std::function<std::optional<Json>(const Json&)>;

// Absent, null and empty values are left as they are. `problem` follows the field's name.
Step ConvertingStep(const FieldPath& field, std::string description, const std::string& problem,
                    const Converter& convert) {
  Step step{.description = std::move(description),
            .scope = expr::ScopeOf(field),
            .reads = {field},
            .writes = {field}};
  step.start = [=]() -> Editor {
    return [=](Row& row, const expr::Place& place) {
      Json* value = FindValue(ElementAt(place), expr::KeysInScope(field));
      if (value == nullptr || value->is_null() || (value->is_string() && value->text().empty())) return;
      if (std::optional<Json> converted = convert(*value)) {
        Overwrite(row, *value, std::move(*converted));
      } else if (!row.from_csv || record::SpellingOfNull(value->text()) == record::NullSpelling::kNo) {
        MarkFailed(row, field.str() + " " + problem);
      }
    };
  };
  return step;
}

struct Precision {
  static Precision Parse(const Setting& setting) {
    Precision precision;
    if (const Setting decimals = setting["decimals"]) {
      if (decimals.AsInt() < 0 || decimals.AsInt() > 40) decimals.Refuse("must be from 0 to 40");
      precision.decimals = static_cast<int>(decimals.AsInt());
    }
    if (const Setting rounding = setting["rounding"]) {
      precision.rounding =
          rounding.AsChoice({"nearest", "down"}) == "down" ? Rounding::kDown : Rounding::kNearest;
    }
    return precision;
  }

  Decimal Apply(const Decimal& number) const {
    return decimals ? number.Rounded(*decimals, rounding.value_or(Rounding::kNearest)) : number;
  }

  std::string Describe() const {
    if (!decimals) return "";
    return fmt::format(", {} to {}", rounding == Rounding::kDown ? "cut" : "rounded",
                       Count(*decimals, "decimal"));
  }

  std::optional<int> decimals;
  std::optional<Rounding> rounding;
};

std::optional<Json> CastToBoolean(const Json& value) {
  const std::string word = ToLower(Trim(value.text()));
  for (const char* yes : {"true", "t", "yes", "y", "1", "1.0"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "f", "no", "n", "0", "0.0"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

std::optional<Json> CastToString(const Json& value, const Precision& precision) {
  if (value.is_array() || value.is_object()) return value.Dump();
  if (!precision.decimals) return value.text();
  const std::optional<Decimal> number = Decimal::Parse(Trim(value.text()));
  if (!number) return std::nullopt;
  return precision.Apply(*number).str();
}

std::optional<Json> CastToNumber(const Json& value, const Precision& precision, bool integer) {
  const std::string_view text = value.is_bool() ? (value.AsBool() ? "1" : "0") : Trim(value.text());
  if (!integer && !precision.decimals && IsJsonNumber(text)) return Json::Number(std::string(text));
  const std::optional<Decimal> number = Decimal::Parse(text);
  if (!number) return std::nullopt;
  if (!integer) return Json::Number(precision.Apply(*number).str());
  if (number->Trimmed().decimals() > 0 && !precision.rounding) return std::nullopt;
  return Json::Number(number->Rounded(0, precision.rounding.value_or(Rounding::kDown)).str());
}

TimeFormat ParseTimeFormat(const Setting& format) {
  const std::string text = format.AsString();
  try {
    return TimeFormat(text);
  } catch (const Error& error) {
    format.Refuse(error.what());
  }
}

}  // namespace

Step ParseCast(const Setting& setting) {
  setting.AllowKeys({"field", "to", "decimals", "rounding"});
  const FieldPath field = setting.Require("field").AsField();
  const std::string type = setting.Require("to").AsChoice({"string", "number", "integer", "boolean"});
  const Precision precision = Precision::Parse(setting);
  if (precision.decimals && (type == "integer" || type == "boolean")) {
    setting["decimals"].Refuse("goes only with a cast to string or number");
  }
  if (precision.rounding && !precision.decimals && type != "integer") {
    setting["rounding"].Refuse("needs `decimals`, or a cast to integer");
  }
  const char* problem = type == "boolean"   ? "is neither true nor false"
                        : type == "integer" ? "is not a whole number"
                                            : "is not a number";
  return ConvertingStep(field, fmt::format("cast {} to {}{}", field.str(), type, precision.Describe()),
                        problem, [type, precision](const Json& value) {
                          if (type == "boolean") return CastToBoolean(value);
                          if (type == "string") return CastToString(value, precision);
                          return CastToNumber(value, precision, type == "integer");
                        });
}

Step ParseScale(const Setting& setting) {
  setting.AllowKeys({"field", "by", "decimals", "rounding"});
  const FieldPath field = setting.Require("field").AsField();
  const std::optional<Decimal> factor = Decimal::Parse(setting.Require("by").AsString());
  if (!factor || factor->is_zero()) setting["by"].Refuse("must be a number other than 0, such as 0.001");
  const Precision precision = Precision::Parse(setting);
  if (precision.rounding && !precision.decimals) setting["rounding"].Refuse("needs `decimals`");
  return ConvertingStep(
      field, fmt::format("scale {} by {}{}", field.str(), factor->str(), precision.Describe()),
      "is not a number", [by = *factor, precision](const Json& value) -> std::optional<Json> {
        const std::optional<Decimal> number = Decimal::Parse(Trim(value.text()));
        if (!number) return std::nullopt;
        std::string digits = precision.Apply(number->Times(by).Trimmed()).str();
        return value.is_string() ? Json(digits) : Json::Number(std::move(digits));
      });
}

Step ParseReformatTime(const Setting& setting) {
  setting.AllowKeys({"field", "from", "to"});
  const FieldPath field = setting.Require("field").AsField();
  const TimeFormat from = ParseTimeFormat(setting.Require("from"));
  const TimeFormat to = ParseTimeFormat(setting.Require("to"));
  const std::string from_text = setting["from"].AsString();
  return ConvertingStep(
      field,
      fmt::format("rewrite the time in {} from {} to {}", field.str(), from_text, setting["to"].AsString()),
      "is not a time written as " + from_text, [from, to](const Json& value) -> std::optional<Json> {
        const std::optional<WrittenTime> time = from.Read(value.text());
        if (!time) return to.Read(value.text()) ? std::optional(value) : std::nullopt;
        std::string text = to.Write(*time);
        const bool number = to.is_unix() && !(from.is_unix() && value.is_string());
        return number ? Json::Number(std::move(text)) : Json(text);
      });
}

Step ParseMap(const Setting& setting) {
  setting.AllowKeys({"field", "values"});
  const FieldPath field = setting.Require("field").AsField();
  auto values = std::make_shared<std::map<std::string, Json>>();
  for (const Setting& entry : setting.Require("values").Entries())
    values->emplace(entry.key(), entry.AsJson());
  Step step{.description = fmt::format("map {} of {}", Count(values->size(), "value"), field.str()),
            .scope = expr::ScopeOf(field),
            .reads = {field},
            .writes = {field}};
  step.start = [field, values]() -> Editor {
    return [field, values](Row& row, const expr::Place& place) {
      Json* value = FindValue(ElementAt(place), expr::KeysInScope(field));
      if (value == nullptr || value->is_null() || value->is_array() || value->is_object()) return;
      const auto found = values->find(value->text());
      if (found != values->end()) Overwrite(row, *value, found->second);
    };
  };
  return step;
}

}  // namespace weir::repair
