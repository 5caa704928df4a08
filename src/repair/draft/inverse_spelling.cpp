// The inverses of changes in how times, numbers and text are spelt.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"
#include "repair/draft/inverse.h"
#include "repair/proof/heirs.h"
#include "repair/proof/widths.h"
#include "time/format.h"

namespace weir::repair {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::array<const char*, 3> kDayCounts = {"unix_days", "excel_days", "%Y%m%d"};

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

StepText TimeStep(const HeldChange& change, const std::string& from, const std::string& to) {
  return {fmt::format("reformat_time: {{field: {}, from: {}, to: {}}}", change.yaml(), YamlQuote(from),
                      YamlQuote(to))};
}

Inverse InvertTimeFormat(const HeldChange& change) {
  const detect::Detail& detail = change.finding.detail;
  std::string from = ReplaceAll(detail.observed_format, "epoch_", "unix_");
  const std::string expected = ReplaceAll(detail.expected_format, "epoch_", "unix_");
  Inverse inverse{.unknown = "one of the time formats is not known",
                  .question = fmt::format("How do they write `{}` now?", change.at.str())};
  if (expected.empty()) return inverse;
  const std::string to = PatternThatWrites(expected, detail.expected_example);
  if (from.empty()) {
    for (size_t i = 0; change.finding.subject == "number" && i < kDayCounts.size(); ++i)
      inverse.candidates.push_back({TimeStep(change, kDayCounts[i], to)});
    return inverse;
  }
  const auto has_point = [](const Json& value) { return value.text().find('.') != std::string::npos; };
  if (from.find("%S.") != std::string::npos || std::ranges::any_of(change.Values(), has_point)) {
    // Many producers leave out a fraction that is zero.
    from = ReplaceAll(ReplaceAll(ReplaceAll(from, "%S.%3f", "%S"), "%S.%6f", "%S"), "%S", "%S%.f");
  }
  inverse.candidates.push_back({TimeStep(change, from, to)});
  if (!detail.ambiguous || from.starts_with("%Y")) return inverse;
  for (char& directive : from) directive = directive == 'd' ? 'm' : (directive == 'm' ? 'd' : directive);
  inverse.candidates.push_back({TimeStep(change, from, to)});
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

StepText UndressStep(const HeldChange& change, const std::vector<Json>& values, bool decimal_comma) {
  const std::string name = change.sql();
  std::string sql = decimal_comma ? fmt::format("replace(replace({}, '.', ''), ',', '.')", name)
                                  : fmt::format("replace({}, ',', '')", name);
  // Only marks that leave the amount alone: taking the k from 12k would change it.
  for (const char* mark : {"$", "€", "£", "¥", "%", " ", "\u00a0", "\u202f", "'", "_"}) {
    const auto has_mark = [&](const Json& value) { return value.text().find(mark) != std::string::npos; };
    if (std::ranges::any_of(values, has_mark))
      sql = fmt::format("replace({}, {}, '')", sql, expr::SqlText(mark));
  }
  return SetStep(change.at, sql, name + " regexp '[^-+.0-9eE]'");
}

Inverse InvertNumberFormat(const HeldChange& change) {
  if (change.finding.subject == "leading zeros") {
    const std::optional<size_t> width = PaddedWidth(change.history().all);
    if (width) return {.candidates = {{PadStep(change, *width, change.sql() + " regexp '^[0-9]+$'")}}};
    return {.unknown = "its values did not all have one length",
            .question = "Can they send it as text again?"};
  }
  std::vector<Json> values = change.Values();
  values.emplace_back(change.finding.detail.example);
  Inverse inverse{.candidates = DatesToDayCounts(change)};
  if (!inverse.candidates.empty()) return inverse;
  const bool decimal_comma = UsesDecimalComma(values);
  inverse.candidates.push_back({UndressStep(change, values, decimal_comma)});
  const auto has_comma = [](const Json& value) { return value.text().find(',') != std::string::npos; };
  if (!decimal_comma && std::ranges::any_of(values, has_comma))
    inverse.candidates.push_back({UndressStep(change, values, true)});
  return inverse;
}

StepTexts MapStep(const HeldChange& change, const detect::ValueMapping& mapping) {
  const bool numbers = change.history().all.MainClass() == profile::kNumber;
  const bool truths = change.history().all.MainClass() == profile::kBool;
  std::vector<std::string> pairs;
  for (const auto& [observed, expected] : mapping.entries()) {
    const bool bare = truths || (numbers && IsJsonNumber(expected));
    pairs.push_back(YamlQuote(observed) + ": " + (bare ? expected : YamlQuote(expected)));
  }
  std::ranges::sort(pairs);
  return {{"map: {field: " + change.yaml() + ", values: {" + Join(pairs, ", ") + "}}"}};
}

}  // namespace

std::vector<StepTexts> DatesToDayCounts(const HeldChange& change) {
  const profile::FieldProfile now = ProfileOf(change.samples, change.request.from_csv).Of(change.at);
  const profile::FieldProfile& all = change.history().all;
  if (now.times.empty() || all.numbers() != all.scalars()) return {};
  const profile::SeenTimeFormat& format = now.times.front();
  const std::string from =
      SpellPattern(format.pattern, format.style, format.style.DayFirst().value_or(false));
  std::vector<StepTexts> candidates;
  for (const char* to : kDayCounts) {
    const char* type = all.count(profile::kNumber) != 0 ? "number" : "string";
    candidates.push_back({TimeStep(change, from, to), CastStep(change, type)});
  }
  return candidates;
}

Inverse InvertMapping(const HeldChange& change) {
  Inverse inverse{
      .unknown = "which old value each new one stands for is not known",
      .question = fmt::format("Which old value of `{}` does each new one stand for?", change.at.str())};
  if (change.sensitive()) return inverse;
  detect::ValueMapping by_evidence;
  for (const auto& [value, heir] :
       FindHeirs(change.history(), ProfileOf(change.samples, change.request.from_csv).Of(change.at))) {
    if (!value.empty() && !heir.old->text.empty()) by_evidence.Set(value, heir.old->text);
  }
  for (const detect::ValueMapping& mapping : {by_evidence, change.finding.detail.mapping}) {
    if (!mapping.empty()) inverse.candidates.push_back(MapStep(change, mapping));
  }
  return inverse;
}

// The finding's figure may be an hour out, so its neighbours are tried too.
Inverse InvertTimeShift(const HeldChange& change) {
  const detect::Detail& detail = change.finding.detail;
  Inverse inverse{.unknown = "its times are not all written in one way",
                  .question = fmt::format("In which time zone is `{}` now?", change.at.str())};
  const std::vector<profile::Magnitude>& sizes = change.history().all.magnitudes;
  const std::optional<int> epoch = sizes.empty() ? std::nullopt : profile::EpochExponent(sizes.back().high);
  for (const double more : {0.0, detect::kSecondsInHour, -detect::kSecondsInHour}) {
    const int64_t seconds = std::llround(detail.offset.value_or(0) + more);
    if (epoch) {
      const int64_t back = -seconds * std::llround(std::pow(10.0, *epoch));
      inverse.candidates.push_back(
          {SetStep(change.at, fmt::format("{} {:+}", change.sql(), back), change.sql() + " <> 0")});
    } else if (!detail.expected_format.empty()) {
      const std::string pattern =
          YamlQuote(PatternThatWrites(detail.expected_format, detail.expected_example));
      const int64_t minutes = std::abs(seconds) / 60;
      inverse.candidates.push_back({{fmt::format(
          R"(reformat_time: {{field: {}, from: {}, from_zone: "{}{:02}:{:02}", to: {}, to_zone: UTC}})",
          change.yaml(), pattern, seconds < 0 ? '-' : '+', minutes / 60, minutes % 60, pattern)}});
    }
  }
  return inverse;
}

Inverse InvertFormat(const HeldChange& change) {
  const detect::Detail& detail = change.finding.detail;
  if (detail.format == detect::FormatChange::kTime) return InvertTimeFormat(change);
  if (detail.format == detect::FormatChange::kNumber) return InvertNumberFormat(change);
  if (detail.format == detect::FormatChange::kGarbled) {
    const std::string mended = "ungarble(" + change.sql() + ")";
    return {.candidates = {{SetStep(change.at, mended, fmt::format("{} <> {}", change.sql(), mended))}}};
  }

  Inverse inverse = InvertMapping(change);
  const auto padded = [](const Json& value) { return Trim(value.text()) != value.text(); };
  std::string sql = change.sql();
  if (std::ranges::any_of(change.Values(), padded) &&
      (detail.format == detect::FormatChange::kText || detail.expected_case))
    sql = "trim(" + sql + ")";
  if (detail.expected_case == detect::LetterCase::kUpper) sql = "upper(" + sql + ")";
  if (detail.expected_case == detect::LetterCase::kLower) sql = "lower(" + sql + ")";
  // A function also covers the values that have yet to come, so it goes before a mapping.
  if (sql != change.sql())
    inverse.candidates.insert(inverse.candidates.begin(),
                              {SetStep(change.at, sql, fmt::format("{} <> {}", change.sql(), sql))});
  return inverse;
}

}  // namespace weir::repair
