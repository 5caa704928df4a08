// The inverses of changes in how times, numbers and text are spelt.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"
#include "repair/inverse.h"
#include "repair/time_format.h"

namespace weir::repair {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

// A finding's pattern leaves open the padding, the fraction and how the zone is written. The variant
// that gives an old value back as it was settles them.
std::string PatternThatWrites(const std::string& pattern, const std::string& example) {
  using Choice = std::pair<const char*, std::vector<const char*>>;
  const std::array<Choice, 6> choices = {
      {{"%m", {"%-m"}},
       {"%d", {"%-d"}},
       {"%H", {"%-H"}},
       {"%I", {"%-I"}},
       {"%S", {"%S.%3f", "%S.%6f", "%S.%9f", "%S.%1f", "%S.%2f", "%S.%7f"}},
       {"%z", {"%Z", "%:z"}}}};
  std::vector<std::string> variants = {pattern};
  for (const auto& [directive, others] : choices) {
    if (pattern.find(directive) == std::string::npos) continue;
    const std::vector<std::string> so_far = variants;
    for (const char* other : others) {
      for (const std::string& variant : so_far) variants.push_back(ReplaceAll(variant, directive, other));
    }
  }
  for (const std::string& variant : variants) {
    const TimeFormat format(variant);
    const std::optional<WrittenTime> time = format.Read(example);
    if (time && format.Write(*time) == example) return variant;
  }
  return pattern;
}

Inverse InvertTimeFormat(const detect::Finding& finding, const std::vector<Json>& values) {
  std::string from = ReplaceAll(finding.detail["observed_format"].text(), "epoch_", "unix_");
  const std::string to = ReplaceAll(finding.detail["expected_format"].text(), "epoch_", "unix_");
  if (from.empty() || to.empty()) return {.note = "one of the time formats is not known"};
  const auto has_point = [](const Json& value) { return value.text().find('.') != std::string::npos; };
  if (from.find("%S.") != std::string::npos || std::any_of(values.begin(), values.end(), has_point)) {
    // Many producers leave out a fraction that is zero.
    from = ReplaceAll(ReplaceAll(ReplaceAll(from, "%S.%3f", "%S"), "%S.%6f", "%S"), "%S", "%S%.f");
  }
  Inverse inverse;
  inverse.steps.push_back({fmt::format(
      "reformat_time: {{field: {}, from: {}, to: {}}}", YamlQuote(finding.field->str()), YamlQuote(from),
      YamlQuote(PatternThatWrites(to, finding.detail["expected_example"].text())))});
  if (finding.detail["ambiguous"].BoolOr(false))
    inverse.note = "the order of day and month is a guess; check it";
  return inverse;
}

// Whether some value has a comma where no thousands separator could stand.
bool UsesDecimalComma(const std::vector<Json>& values) {
  return std::any_of(values.begin(), values.end(), [](const Json& value) {
    const std::string& text = value.text();
    const size_t comma = text.rfind(',');
    if (comma == std::string::npos) return false;
    const size_t end = std::min(text.find_first_not_of(kDecimalDigits, comma + 1), text.size());
    return end - comma != 4 || text.find('.') < comma;
  });
}

Inverse InvertNumberFormat(const detect::Finding& finding, std::vector<Json> values) {
  values.push_back(finding.detail["example"]);
  const bool decimal_comma = UsesDecimalComma(values);
  const std::string name = expr::SqlName(*finding.field);
  std::string sql = decimal_comma ? fmt::format("replace(replace({}, '.', ''), ',', '.')", name)
                                  : fmt::format("replace({}, ',', '')", name);
  std::string note =
      decimal_comma ? "a comma is read as the decimal point" : "a comma is read as separating thousands";
  // Only marks that leave the amount alone: taking the k from 12k would change it.
  for (const char* mark : {"$", "€", "£", "¥", "%", " ", "\u00a0", "\u202f", "'", "_"}) {
    const auto has_mark = [&](const Json& value) { return value.text().find(mark) != std::string::npos; };
    if (std::none_of(values.begin(), values.end(), has_mark)) continue;
    sql = fmt::format("replace({}, {}, '')", sql, expr::SqlText(mark));
    if (mark[0] == '%') note += ", and 12% as 12; add a `scale` if it was 0.12";
  }
  return {.steps = {SetStep(*finding.field, sql, name + " regexp '[^-+.0-9eE]'")}, .note = note};
}

}  // namespace

Inverse InvertMapping(const detect::Finding& finding, const std::vector<Json>& values) {
  const bool numbers = !values.empty() && values[0].is_number();
  std::vector<std::string> pairs;
  for (const auto& [observed, expected] : finding.detail["mapping"].members()) {
    const bool bare = numbers && IsJsonNumber(expected.text());
    pairs.push_back(YamlQuote(observed) + ": " + (bare ? expected.text() : YamlQuote(expected.text())));
  }
  const std::string step = "map: {field: " + YamlQuote(finding.field->str()) + ", values: {";
  if (pairs.empty()) {
    return {.note = "which old value each new one stands for is not known", .ideas = {{step + "NEW: OLD}}"}}};
  }
  return {.steps = {{step + Join(pairs, ", ") + "}}"}}};
}

Inverse InvertFormat(const detect::Finding& finding, const std::vector<Json>& values) {
  const std::string& format = finding.detail["format"].text();
  if (format == "time") return InvertTimeFormat(finding, values);
  if (format == "number") return InvertNumberFormat(finding, values);

  // A function also covers the values that have yet to come, so it goes before a mapping.
  const std::string name = expr::SqlName(*finding.field);
  const std::string& expected_case = finding.detail["expected_case"].text();
  const bool padded = std::any_of(values.begin(), values.end(),
                                  [](const Json& value) { return Trim(value.text()) != value.text(); });
  const bool has_mapping = !finding.detail["mapping"].members().empty();
  const bool ascii = std::all_of(values.begin(), values.end(), [](const Json& value) {
    return std::all_of(value.text().begin(), value.text().end(), [](char c) { return (c & 0x80) == 0; });
  });
  std::string function;
  if (format == "text" && padded && finding.detail["trait"].text().find("space") != std::string::npos) {
    function = "trim";
  }
  if ((expected_case == "upper" || expected_case == "lower") && (ascii || !has_mapping))
    function = expected_case;
  if (function.empty()) return InvertMapping(finding, values);
  const std::string sql = fmt::format("{}({})", function, name);
  return {.steps = {SetStep(*finding.field, sql, fmt::format("{} <> {}", name, sql))}};
}

}  // namespace weir::repair
