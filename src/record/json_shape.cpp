#include "record/json_shape.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"
#include "record/json_skipper.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kShapeEvidenceBytes = 1 << 20;
constexpr int kMaxWrapperDepth = 4;
constexpr size_t kMaxWrapperCandidates = 1000;
constexpr size_t kTooManyItemsForOneRecord = 20;

// An array of objects, or an empty one, that might hold the records.
struct Candidate {
  FieldPath path;
  size_t start = 0;
  size_t end = kNowhere;
  bool empty = false;
  bool telling_name = false;
};

struct Survey {
  std::vector<Candidate> candidates;
  std::vector<std::string_view> top_keys;
};

bool NamesRecords(std::string_view key) {
  constexpr std::array<std::string_view, 8> kNames = {"data",     "records", "results", "rows",
                                                      "features", "events",  "entries", "hits"};
  const std::string lower = ToLower(key);
  return std::any_of(kNames.begin(), kNames.end(), [&](std::string_view name) {
    return lower == name || lower.ends_with("_" + std::string(name));
  });
}

std::string UnescapedKey(std::string_view key) {
  if (key.find('\\') == kNowhere) return std::string(key);
  try {
    return Json::Parse(fmt::format("\"{}\"", key)).text();
  } catch (const Error&) {
    return std::string(key);
  }
}

void SurveyObject(std::string_view text, size_t at, const FieldPath& path, int depth_left, Survey& survey) {
  VisitJsonMembers(text, at, [&](std::string_view key, size_t value) {
    if (path.is_root()) survey.top_keys.push_back(key);
    if (key.size() > kMaxPathBytes || KeysAreIds({key})) return true;
    if (text[value] == '{' && depth_left > 1) {
      SurveyObject(text, value, path.Key(UnescapedKey(key)), depth_left - 1, survey);
    } else if (text[value] == '[') {
      const std::string_view content = text.substr(SkipJsonSpace(text, value + 1));
      if (!content.starts_with('{') && !content.starts_with(']')) return true;
      survey.candidates.push_back({path.Key(UnescapedKey(key)), value, JsonValueEnd(text, value),
                                   content.starts_with(']'), NamesRecords(key)});
    }
    return survey.candidates.size() < kMaxWrapperCandidates;
  });
}

size_t FindArrayAt(std::string_view text, size_t at, const FieldPath& path) {
  for (const FieldPath::Step& step : path.steps()) {
    if (at == kNowhere || text[at] != '{') return kNowhere;
    size_t found = kNowhere;
    VisitJsonMembers(text, at, [&](std::string_view key, size_t value) {
      if (UnescapedKey(key) == step.key) found = value;
      return found == kNowhere;
    });
    at = found;
  }
  return at != kNowhere && text[at] == '[' ? at : kNowhere;
}

bool HasManyItems(std::string_view text, size_t at) {
  for (size_t items = 0; items < kTooManyItemsForOneRecord; ++items) {
    at = SkipJsonSpace(text, JsonValueEnd(text, SkipJsonSpace(text, at + 1)));
    if (at >= text.size() || text[at] != ',') return false;
  }
  return true;
}

// `{"order_id": 7, "items": [...]}` is one order, while `{"page": 1, "items": [...]}` wraps items.
bool WrapsRecords(std::string_view text, const Candidate& candidate, const Survey& survey, bool document,
                  bool pushed) {
  const bool has_id = std::any_of(survey.top_keys.begin(), survey.top_keys.end(), [](std::string_view key) {
    const bool of_a_run = key.starts_with("request") || key.starts_with("run") || key.starts_with("batch");
    return !of_a_run && (key == "id" || key.ends_with("_id") || key.ends_with("Id"));
  });
  if (candidate.end == kNowhere) return true;
  // Taking a record for a wrapper would drop its other fields; the opposite mistake loses nothing.
  if (pushed) return !has_id && survey.top_keys.size() <= (candidate.telling_name ? 2 : 1);
  if (has_id && !document) return false;
  if (candidate.telling_name) return true;
  if (candidate.empty) return document && !has_id && survey.top_keys.size() <= 4;
  return (!has_id && (document || survey.top_keys.size() <= 4)) || HasManyItems(text, candidate.start);
}

// False if more text might show a wrapper.
bool ChooseWrapper(std::string_view text, size_t start, const ReadOptions& options, bool document,
                   JsonShape& shape) {
  const std::string& known = options.wrapper.value_or(options.usual_wrapper);
  shape.wrapper = known;
  shape.array_start = known.empty() ? kNowhere : FindArrayAt(text, start, FieldPath::Parse(known));
  if (shape.array_start != kNowhere) return true;
  if (options.wrapper) return false;

  Survey survey;
  SurveyObject(text, start, FieldPath(), kMaxWrapperDepth, survey);
  auto rank = [&](const Candidate& candidate) {
    return std::tuple(!candidate.empty, candidate.telling_name,
                      std::min(candidate.end, text.size()) - candidate.start);
  };
  const auto best =
      std::max_element(survey.candidates.begin(), survey.candidates.end(),
                       [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  if (best == survey.candidates.end() || !WrapsRecords(text, *best, survey, document, options.pushed))
    return false;
  shape.wrapper = best->path.str();
  shape.array_start = best->start;
  return true;
}

// Lines that each start an object are JSON Lines, even if the first is broken.
bool StartsWithLines(std::string_view text, size_t start) {
  const size_t line_end = text.find('\n', start);
  if (line_end == kNowhere) return false;
  const std::string_view first = Trim(text.substr(start, line_end - start));
  const size_t next = SkipJsonSpace(text, line_end);
  if (next == text.size()) return false;
  if (first.starts_with('{') && JsonValueEnd(first, 0) != kNowhere) return true;
  return text[next] == '{' && text[next - 1] == '\n' && first.find('[') == kNowhere;
}

}  // namespace

JsonShape FindJsonShape(Input& input, const ReadOptions& options, bool named_json) {
  using Kind = JsonShape::Kind;
  const bool wrapper_named = options.wrapper && !options.wrapper->empty();
  for (;; input.More()) {
    const std::string_view text = input.view();
    const bool last_look = input.ended() || text.size() > kMaxRecordBytes;
    const size_t start = SkipJsonSpace(text);
    if (start < text.size() && text[start] == '[') {
      const size_t line_end = text.find('\n', start);
      const bool stray_line = line_end != kNowhere && text.substr(line_end + 1).starts_with('{') &&
                              JsonValueEnd(text.substr(0, line_end), start) != kNowhere;
      return {.kind = stray_line ? Kind::kLines : Kind::kArray};
    }
    if (!wrapper_named && StartsWithLines(text, start)) return {.kind = Kind::kLines};
    if (!last_look && text.size() < kShapeEvidenceBytes) continue;
    if (start == text.size() || text[start] != '{') return {.kind = Kind::kObjects};

    const size_t end = JsonValueEnd(text, start);
    const bool followed = end != kNowhere && text.substr(SkipJsonSpace(text, end)).starts_with('{');
    if (followed && !wrapper_named) return {.kind = Kind::kObjects};
    const bool one_line = Trim(text).find('\n') == kNowhere;
    JsonShape shape{.kind = Kind::kWrapped};
    if (ChooseWrapper(text, start, options, named_json || !one_line, shape)) {
      if (input.ended() && end != kNowhere) shape.array_end = JsonValueEnd(text, shape.array_start);
      return shape;
    }
    if (!last_look && end == kNowhere) continue;
    if (wrapper_named) {
      return {.problem =
                  fmt::format("the document has no array at `{}`, which `read: {{wrapper: ...}}` names",
                              *options.wrapper)};
    }
    return {.kind = one_line && !named_json ? Kind::kLines : Kind::kObjects};
  }
}

}  // namespace weir::record
