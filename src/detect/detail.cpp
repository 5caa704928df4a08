#include "detect/detail.h"

#include <algorithm>
#include <array>
#include <concepts>
#include <type_traits>

#include "base/error.h"

namespace weir::detect {
namespace {

// Each struct lists its members and their keys once, for writing and for reading.
template <typename T, typename Struct>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Struct>;

void ForEachKey(MaybeConst<Detail> auto& detail, auto visit) {
  visit("share", detail.share);
  visit("ratio", detail.ratio);
  visit("adopted", detail.adopted);
  visit("excused", detail.excused);
  visit("holds_sensitive", detail.holds_sensitive);
  visit("similarity", detail.similarity);
  visit("in_its_place", detail.in_its_place);
  visit("collides_with", detail.collides_with);
  visit("partner", detail.partner);
  visit("never_arrived", detail.never_arrived);
  visit("products", detail.products);
  visit("change", detail.change);
  visit("expected_type", detail.expected_type);
  visit("observed_type", detail.observed_type);
  visit("factor", detail.factor);
  visit("offset", detail.offset);
  visit("decimals", detail.decimals);
  visit("threshold", detail.threshold);
  visit("changed", detail.changed);
  visit("expected_unit", detail.expected_unit);
  visit("observed_unit", detail.observed_unit);
  visit("format", detail.format);
  visit("expected_format", detail.expected_format);
  visit("observed_format", detail.observed_format);
  visit("expected_example", detail.expected_example);
  visit("observed_example", detail.observed_example);
  visit("ambiguous", detail.ambiguous);
  visit("expected_case", detail.expected_case);
  visit("trait", detail.trait);
  visit("length", detail.length);
  visit("example", detail.example);
  visit("value", detail.value);
  visit("new_values", detail.new_values);
  visit("gone_values", detail.gone_values);
  visit("mapping", detail.mapping);
  visit("common_values", detail.common_values);
  visit("expected_rate", detail.expected_rate);
  visit("observed_rate", detail.observed_rate);
  visit("were_empty", detail.were_empty);
  visit("had_zeros", detail.had_zeros);
  visit("last", detail.last);
  visit("repeats", detail.repeats);
  visit("breaks_loaders", detail.breaks_loaders);
  visit("expected", detail.expected_layout);
  visit("observed", detail.observed_layout);
  visit("contract", detail.contract);
  visit("clause", detail.clause);
  visit("segment_by", detail.segment_by);
  visit("count", detail.count);
  visit("segments", detail.segments);
  visit("records", detail.records);
  visit("unchecked", detail.unchecked);
  visit("record_sql", detail.record_sql);
}

void ForEachKey(MaybeConst<LayoutSettings> auto& settings, auto visit) {
  visit("format", settings.format);
  visit("encoding", settings.encoding);
  visit("byte_order_mark", settings.byte_order_mark);
  visit("crlf", settings.crlf);
  visit("decimal_comma", settings.decimal_comma);
  visit("wrapper", settings.wrapper);
  visit("delimiter", settings.delimiter);
  visit("columns", settings.columns);
}

constexpr std::array<std::string_view, 4> kShapeChangeNames = {"absent", "empty_array", "array_length",
                                                               "nesting"};
constexpr std::array<std::string_view, 5> kFormatChangeNames = {"time", "number", "case", "text", "garbled"};
constexpr std::array<std::string_view, 3> kLetterCaseNames = {"upper", "lower", "mixed"};
constexpr std::array<std::string_view, 2> kThresholdSideNames = {"above", "below"};

constexpr size_t CountOfNames(ShapeChange) { return kShapeChangeNames.size(); }
constexpr size_t CountOfNames(FormatChange) { return kFormatChangeNames.size(); }
constexpr size_t CountOfNames(LetterCase) { return kLetterCaseNames.size(); }
constexpr size_t CountOfNames(ThresholdSide) { return kThresholdSideNames.size(); }
constexpr size_t CountOfNames(Json::Type) { return static_cast<size_t>(Json::Type::kObject) + 1; }

template <typename T>
concept NamedEnum = std::is_enum_v<T>;

class DetailWriter {
 public:
  static Json Object(const auto& from) {
    Json json;
    ForEachKey(from, [&](std::string_view key, const auto& member) { Put(json, key, member); });
    return json;
  }

 private:
  static void Put(Json& json, std::string_view key, bool flag) {
    if (flag) json.Set(key, true);
  }
  template <typename T>
  static void Put(Json& json, std::string_view key, const std::optional<T>& member) {
    if (member) json.Set(key, Write(*member));
  }
  static void Put(Json& json, std::string_view key, const auto& member) {
    if (!member.empty()) json.Set(key, Write(member));
  }

  static Json Write(const std::convertible_to<Json> auto& value) { return value; }
  static Json Write(NamedEnum auto value) { return Name(value); }
  static Json Write(const FieldPath& path) { return path.str(); }
  static Json Write(Time time) { return FormatTime(time); }
  static Json Write(const LayoutSettings& settings) { return ToJson(settings); }
  static Json Write(const ValueMapping& mapping) {
    Json json;
    for (const auto& [observed, expected] : mapping.entries()) json.Set(observed, expected);
    return json;
  }
  static Json Write(const std::vector<UnreadableRecord>& records) {
    Json json = Json::Array();
    for (const auto& [line, reason] : records) json.Push(Json::Object({{"line", line}, {"reason", reason}}));
    return json;
  }
};

class DetailReader {
 public:
  static void Object(const Json& json, auto& into) {
    ForEachKey(into, [&](std::string_view key, auto& member) {
      if (const Json& value = json[key]; !value.is_null()) Read(value, member);
    });
  }

 private:
  template <typename T>
  static void Read(const Json& json, std::optional<T>& member) {
    Read(json, member.emplace());
  }
  template <NamedEnum T>
  static void Read(const Json& json, std::optional<T>& member) {
    for (size_t i = 0; i < CountOfNames(T()); ++i) {
      if (Name(static_cast<T>(i)) == json.text()) member = static_cast<T>(i);
    }
  }
  static void Read(const Json& json, std::optional<Time>& time) { time = ParseTime(json.text()); }
  static void Read(const Json& json, std::optional<FieldPath>& path) {
    try {
      path = FieldPath::Parse(json.text());
    } catch (const Error&) {
      path.reset();  // An erasure has written over it.
    }
  }
  static void Read(const Json& json, bool& flag) { flag = json.AsBool(); }
  static void Read(const Json& json, double& number) { number = json.AsDouble(); }
  static void Read(const Json& json, int64_t& number) { number = json.AsInt(); }
  static void Read(const Json& json, uint64_t& number) { number = static_cast<uint64_t>(json.AsInt()); }
  static void Read(const Json& json, std::string& text) { text = json.text(); }
  static void Read(const Json& json, std::vector<std::string>& texts) { texts = json.AsStrings(); }
  static void Read(const Json& json, LayoutSettings& settings) { Object(json, settings); }
  static void Read(const Json& json, ValueMapping& mapping) {
    for (const auto& [observed, expected] : json.members()) mapping.Set(observed, expected.text());
  }
  static void Read(const Json& json, std::vector<UnreadableRecord>& records) {
    for (const Json& record : json.items())
      records.push_back({static_cast<uint64_t>(record["line"].IntOr(0)), record["reason"].text()});
  }
};

}  // namespace

std::string_view Name(ShapeChange change) { return kShapeChangeNames[static_cast<size_t>(change)]; }
std::string_view Name(FormatChange change) { return kFormatChangeNames[static_cast<size_t>(change)]; }
std::string_view Name(LetterCase letter_case) { return kLetterCaseNames[static_cast<size_t>(letter_case)]; }
std::string_view Name(ThresholdSide side) { return kThresholdSideNames[static_cast<size_t>(side)]; }

void ValueMapping::Set(std::string observed, std::string expected) {
  const auto known = std::ranges::find(entries_, observed, &Entry::observed);
  if (known == entries_.end()) {
    entries_.push_back({std::move(observed), std::move(expected)});
  } else {
    known->expected = std::move(expected);
  }
}

bool ValueMapping::Contains(std::string_view observed) const {
  return std::ranges::find(entries_, observed, &Entry::observed) != entries_.end();
}

void Detail::EraseValues() {
  example = expected_example = observed_example = value = "";
  new_values = gone_values = std::nullopt;
  mapping = {};
  common_values.clear();
}

Json ToJson(const LayoutSettings& settings) { return DetailWriter::Object(settings); }
Json ToJson(const Detail& detail) { return DetailWriter::Object(detail); }

Detail DetailFromJson(const Json& json) {
  Detail detail;
  DetailReader::Object(json, detail);
  return detail;
}

}  // namespace weir::detect
