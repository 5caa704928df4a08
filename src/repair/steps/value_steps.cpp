// The steps that convert one field's value where it stands.

#include <map>

#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "record/csv_values.h"
#include "repair/spaced_json.h"
#include "repair/steps/step.h"
#include "repair/tree.h"
#include "time/format.h"

namespace weir::repair {
namespace {

// No value if it cannot be converted, and then perhaps a more exact problem than the step's.
struct Converted {
  Converted(std::optional<Json> result, std::string why = "")
      : value(std::move(result)), problem(std::move(why)) {}

  std::optional<Json> value;
  std::string problem;
};
using Converter = std::function<Converted(const Json&)>;

// Absent, null and empty values, and a CSV file's NA, are left as they are. `problem` follows the field's
// name.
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
      if (row.from_csv && value->is_string() &&
          record::SpellingOfNull(value->text()) != record::NullSpelling::kNo)
        return;
      if (Converted converted = convert(*value); converted.value) {
        Overwrite(row, *value, std::move(*converted.value));
      } else {
        MarkFailed(row, field.str() + " " + (converted.problem.empty() ? problem : converted.problem));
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

std::optional<Json> CastToString(const Json& value, const Precision& precision, bool spaced) {
  if (value.is_array() || value.is_object()) return spaced ? SpacedJson(value) : value.Dump();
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

std::optional<Json> CastToJson(const Json& value) {
  if (value.is_array() || value.is_object()) return value;
  try {
    Json parsed = Json::Parse(value.text());
    if (parsed.is_array() || parsed.is_object()) return parsed;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Json> CastToList(const Json& value) {
  return value.is_array() ? value : Json(std::vector<Json>(1, value));
}

std::optional<Json> CastToItem(const Json& value) {
  if (!value.is_array()) return value;
  if (value.items().size() != 1) return std::nullopt;
  return value.items()[0];
}

// Empty unless it is a whole number with no sign. 501.0 is one, also as text, since CSV has only text.
std::string DigitsOfWhole(const Json& value) {
  std::string_view text = value.text();
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    if (point + 1 == text.size() || text.find_first_not_of('0', point + 1) != std::string_view::npos)
      return "";
    text = text.substr(0, point);
  }
  return text.find_first_not_of("0123456789") == std::string_view::npos ? std::string(text) : "";
}

struct ScaleFactor {
  static ScaleFactor Parse(const Setting& by) {
    const std::vector<std::string> parts = Split(by.AsString(), '/');
    std::vector<Decimal> numbers;
    numbers.reserve(parts.size());
    for (const std::string& part : parts) numbers.push_back(Decimal::Parse(Trim(part)).value_or(Decimal()));
    if (numbers.empty() || numbers.size() > 2 || numbers.front().is_zero() || numbers.back().is_zero())
      by.Refuse("must be a number other than 0, such as 0.001, or a fraction, such as 1/60");
    if (numbers.size() == 1) return {numbers[0], std::nullopt};
    if (!numbers[1].Trimmed().can_divide())
      by.Refuse(fmt::format("a divisor has at most {} digits", Decimal::kMaxDivisorDigits));
    return {numbers[0], numbers[1].Trimmed()};
  }

  Decimal Apply(const Decimal& number, const Precision& precision) const {
    Decimal scaled = number.Times(times);
    if (over)
      scaled = scaled.Over(*over, precision.decimals, precision.rounding.value_or(Rounding::kNearest));
    return precision.Apply(scaled.Trimmed());
  }

  std::string str() const { return over ? times.str() + "/" + over->str() : times.str(); }

  Decimal times;
  std::optional<Decimal> over;
};

TimeFormat ParseTimeFormat(const Setting& format) {
  const std::string text = format.AsString();
  try {
    return TimeFormat(text);
  } catch (const Error& error) {
    format.Refuse(error.what());
  }
}

struct TimeRewrite {
  static TimeRewrite Parse(const Setting& setting) {
    TimeRewrite rewrite{ParseTimeFormat(setting.Require("from")), ParseTimeFormat(setting.Require("to"))};
    if (const Setting zone = setting["from_zone"]) {
      if (rewrite.from.fixes_offset()) zone.Refuse("goes only with a `from` that has no offset of its own");
      rewrite.from_zone = AsZone(zone, zone.AsString());
    }
    if (const Setting zone = setting["to_zone"]) {
      if (rewrite.to.is_count() && rewrite.to.fixes_offset())
        zone.Refuse("does not go with a count since 1970, which is the same in every zone");
      rewrite.to_zone = AsZone(zone, zone.AsString());
    }
    if (const Setting repeated = setting["repeated"]) {
      if (!rewrite.from_zone) repeated.Refuse("needs `from_zone`");
      rewrite.repeated = repeated.AsChoice({"first", "second"});
    }
    return rewrite;
  }

  Converted operator()(const Json& value) const {
    std::optional<WrittenTime> time = from.Read(value.text());
    if (!time) return to.Read(value.text()) ? std::optional(value) : std::nullopt;
    if (from_zone) {
      const LocalOffsets offsets = from_zone->OffsetsOf(*time);
      if (offsets.skipped() || (offsets.repeated() && repeated.empty()))
        return {std::nullopt, "has a time that " + from_zone->Doubt(offsets)};
      time->offset = repeated == "second" ? offsets.after : offsets.before;
    }
    std::string text = to.Write(*time, to_zone);
    const bool number = to.is_count() && !(from.is_count() && value.is_string());
    return {number ? Json::Number(std::move(text)) : Json(text)};
  }

  std::string Describe() const {
    const auto in = [](const std::optional<Zone>& zone) { return zone ? " in " + zone->name() : ""; };
    return fmt::format(
        "from {}{} to {}{}{}", from.text(), in(from_zone), to.text(), in(to_zone),
        repeated.empty() ? "" : fmt::format(", taking the {} of a time that occurs twice", repeated));
  }

  TimeFormat from;
  TimeFormat to;
  std::optional<Zone> from_zone;
  std::optional<Zone> to_zone;
  std::string repeated;  // first, second or empty.
};

}  // namespace

Step ParseCast(const Setting& setting) {
  setting.AllowKeys({"field", "to", "decimals", "rounding", "spaced"});
  const FieldPath field = setting.Require("field").AsField();
  const std::string type =
      setting.Require("to").AsChoice({"string", "number", "integer", "boolean", "json", "list", "item"});
  const Precision precision = Precision::Parse(setting);
  if (precision.decimals && type != "string" && type != "number") {
    setting["decimals"].Refuse("goes only with a cast to string or number");
  }
  if (precision.rounding && !precision.decimals && type != "integer") {
    setting["rounding"].Refuse("needs `decimals`, or a cast to integer");
  }
  const bool spaced = setting["spaced"] && setting["spaced"].AsBool();
  if (spaced && type != "string") setting["spaced"].Refuse("goes only with a cast to string");
  const std::string description = fmt::format("cast {} to {}{}{}", field.str(), type, precision.Describe(),
                                              spaced ? ", with spaces" : "");
  if (type == "json") return ConvertingStep(field, description, "holds no JSON object or array", CastToJson);
  if (type == "list") return ConvertingStep(field, description, "", CastToList);
  if (type == "item") return ConvertingStep(field, description, "is not a list of one item", CastToItem);
  const char* problem = type == "boolean"   ? "is neither true nor false"
                        : type == "integer" ? "is not a whole number"
                                            : "is not a number";
  return ConvertingStep(field, description, problem, [type, precision, spaced](const Json& value) {
    if (type == "boolean") return CastToBoolean(value);
    if (type == "string") return CastToString(value, precision, spaced);
    return CastToNumber(value, precision, type == "integer");
  });
}

Step ParsePad(const Setting& setting) {
  setting.AllowKeys({"field", "width"});
  const FieldPath field = setting.Require("field").AsField();
  const int64_t width = setting.Require("width").AsInt();
  if (width < 1 || width > 100) setting["width"].Refuse("must be from 1 to 100");
  return ConvertingStep(field, fmt::format("pad {} with zeros to {}", field.str(), Count(width, "digit")),
                        "is not a whole number of 0 or more",
                        [width](const Json& value) -> std::optional<Json> {
                          const std::string digits = DigitsOfWhole(value);
                          if (digits.empty()) return std::nullopt;
                          return fmt::format("{:0>{}}", digits, width);
                        });
}

Step ParseScale(const Setting& setting) {
  setting.AllowKeys({"field", "by", "decimals", "rounding"});
  const FieldPath field = setting.Require("field").AsField();
  const ScaleFactor factor = ScaleFactor::Parse(setting.Require("by"));
  const Precision precision = Precision::Parse(setting);
  if (precision.rounding && !precision.decimals) setting["rounding"].Refuse("needs `decimals`");
  return ConvertingStep(field,
                        fmt::format("scale {} by {}{}", field.str(), factor.str(), precision.Describe()),
                        "is not a number", [factor, precision](const Json& value) -> std::optional<Json> {
                          const std::optional<Decimal> number = Decimal::Parse(Trim(value.text()));
                          if (!number) return std::nullopt;
                          std::string digits = factor.Apply(*number, precision).str();
                          return value.is_string() ? Json(digits) : Json::Number(std::move(digits));
                        });
}

Step ParseReformatTime(const Setting& setting) {
  setting.AllowKeys({"field", "from", "to", "from_zone", "to_zone", "repeated"});
  const FieldPath field = setting.Require("field").AsField();
  const TimeRewrite rewrite = TimeRewrite::Parse(setting);
  Step step = ConvertingStep(field, fmt::format("rewrite the time in {} {}", field.str(), rewrite.Describe()),
                             "is not a time written as " + rewrite.from.text(), rewrite);
  step.names_zone = rewrite.from_zone || rewrite.to_zone;
  return step;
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
  for (const auto& [from, to] : *values) step.mapping.emplace(from, to.text());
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
