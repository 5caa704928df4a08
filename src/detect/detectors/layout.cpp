#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// Weir reads every layout alike. What counts is whether a loader of the same bytes would.
Severity SeverityOfSide(std::string_view side, std::string_view before, std::string_view now) {
  if (side == "format")
    return before.starts_with("json") && now.starts_with("json") ? Severity::kInfo : Severity::kWarning;
  if (side == "encoding") return BreakingIf(before.starts_with("utf-16") || now.starts_with("utf-16"));
  if (side == "line ends") return Severity::kInfo;
  return BreakingIf(side != "byte-order mark");
}

std::vector<std::string> ColumnsAlsoIn(std::vector<std::string> columns, std::vector<std::string> others) {
  std::sort(others.begin(), others.end());
  std::erase_if(columns, [&](const std::string& name) {
    return !std::binary_search(others.begin(), others.end(), name);
  });
  return columns;
}

// Whether the text is plainly one of the field's values, and no name for it.
bool IsValueOf(const profile::FieldProfile& field, const std::string& text) {
  if (field.MainClass() == profile::kTime || field.numbers() * 2 > field.scalars())
    return IsDressedNumber(text) || (!field.times.empty() && ParseTime(text));
  return std::ranges::count(field.values, text, &profile::Value::text) != 0 ||
         (field.traits[profile::kHasAt].count != 0 && text.find('@') != std::string::npos);
}

std::string DelimiterFromWords(const std::string& words) {
  if (words.starts_with("comma")) return ",";
  if (words.starts_with("semicolon")) return ";";
  return words.starts_with("tab") ? "\t" : words.substr(1, 1);
}

// The sides as settings, for a repair.
LayoutSettings SettingsOf(const Json& sides, const std::vector<std::string>& columns) {
  const auto says = [&](std::string_view side, std::string_view words) {
    return sides[side].is_null() ? std::nullopt : std::optional(sides[side].text() == words);
  };
  LayoutSettings settings{.format = sides["format"].text(),
                          .encoding = sides["encoding"].text(),
                          .byte_order_mark = says("byte-order mark", "present"),
                          .crlf = says("line ends", "CRLF"),
                          .decimal_comma = says("decimal mark", "comma"),
                          .columns = columns};
  if (const Json& wrapper = sides["wrapper"]; !wrapper.is_null())
    settings.wrapper = wrapper.text() == "none" ? "" : wrapper.text();
  if (const Json& delimiter = sides["delimiter"]; !delimiter.is_null())
    settings.delimiter = DelimiterFromWords(delimiter.text());
  return settings;
}

// The pieces of a stream may differ in layout, as long as their values keep their types.
MaybeFinding LostTypes(const FieldHistories& known, const profile::Profile& now) {
  if (now.layout.typed() || now.records == 0) return std::nullopt;
  const auto typed = std::find_if(known.begin(), known.end(), [](const auto& entry) {
    const profile::FieldProfile& all = entry.second.all;
    return all.typed && all.count(profile::kNumber) + all.count(profile::kBool) >= kValuesForHabit;
  });
  if (typed == known.end()) return std::nullopt;
  return Worded(
      {.kind = Kind::kLayoutChanged, .severity = Severity::kBreaking, .subject = "format csv"},
      fmt::format("the stream switched to CSV, so {} and every other value is now text", typed->first.str()),
      "values with types", "format csv");
}

MaybeFinding ChangedLayout(const KnownLayout& past, const record::Layout& now) {
  if (past.sides.empty() || now.empty) return std::nullopt;
  const Json before = Json::Parse(past.sides);
  const Json sides = record::DescribeLayout(now);
  Finding finding{.kind = Kind::kLayoutChanged, .severity = Severity::kInfo};
  std::vector<std::string> changes;
  std::vector<std::string> expected;
  std::vector<std::string> observed;
  for (const Json::Member& side : sides.members()) {
    const std::string& was = before[side.key].text();
    if (was.empty() || was == side.value.text() || PassesFor(now, was)) continue;
    finding.severity = std::max(finding.severity, SeverityOfSide(side.key, was, side.value.text()));
    finding.detail.breaks_loaders |=
        side.key == "format" && !(was.starts_with("json") && side.value.text().starts_with("json"));
    changes.push_back(fmt::format("{} from {} to {}", side.key, was, side.value.text()));
    expected.push_back(fmt::format("{} {}", side.key, was));
    observed.push_back(fmt::format("{} {}", side.key, side.value.text()));
  }
  if (past.columns != now.columns) {
    const std::vector<std::string> old_order = ColumnsAlsoIn(past.columns, now.columns);
    const std::vector<std::string> new_order = ColumnsAlsoIn(now.columns, past.columns);
    const auto [was, is] =
        std::mismatch(old_order.begin(), old_order.end(), new_order.begin(), new_order.end());
    if (was != old_order.end() && is != new_order.end()) {
      finding.severity = std::max(finding.severity, Severity::kWarning);
      finding.detail.breaks_loaders = true;
      changes.push_back(fmt::format("the order of the columns ({} now comes before {})", *is, *was));
      expected.push_back(fmt::format("{} before {}", *was, *is));
      observed.push_back(fmt::format("{} before {}", *is, *was));
    }
  }
  if (changes.empty()) return std::nullopt;
  finding.subject = Join(observed, ", ");
  finding.detail.expected_layout = SettingsOf(before, past.columns);
  finding.detail.observed_layout = SettingsOf(sides, now.columns);
  return Worded(std::move(finding), "the file's layout changed: " + ListInWords(changes),
                Join(expected, ", "), Join(observed, ", "));
}

void DetectLayout(const FeedCase& c, std::vector<Finding>& found) {
  MaybeFinding finding;
  if (c.context.extent == Extent::kPiece) finding = LostTypes(c.memory.fields, c.now);
  if (c.context.extent == Extent::kBatch && (c.now.records != 0 || c.now.unreadable == 0))
    finding = ChangedLayout(c.memory.layout, c.now.layout);
  if (!finding) return;
  // Records grow or shrink with every change to their layout, which says more.
  std::erase_if(found, [](const Finding& one) { return one.kind == Kind::kSizeChanged; });
  found.push_back(std::move(*finding));
}

const FeedDetectorRegistration kLayoutDetector(FeedGroup::kWhole, 20, DetectLayout);

}  // namespace

MaybeFinding DetectLostHeader(const FieldHistories& known, const KnownLayout& past,
                              const record::Layout& now) {
  if (now.columns.empty() || now.columns.size() != past.columns.size() || now.columns[0] == past.columns[0] ||
      !ColumnsAlsoIn(now.columns, past.columns).empty())
    return std::nullopt;
  size_t values = 0;
  for (size_t i = 0; i < now.columns.size(); ++i) {
    const auto field = known.find(FieldPath().Key(past.columns[i]));
    values += field != known.end() && IsValueOf(field->second.all, now.columns[i]) &&
                      !IsValueOf(field->second.all, past.columns[i])
                  ? 1
                  : 0;
  }
  if (values == 0) return std::nullopt;
  return Worded({.kind = Kind::kLayoutChanged,
                 .severity = Severity::kBreaking,
                 .subject = std::string(kLostHeader),
                 .line = 1},
                "the header row is missing: the first row holds values", "a header row", "values");
}

}  // namespace weir::detect
