#include "upkeep/erase/scrub.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "inspect/charts/point.h"
#include "profile/serializer.h"
#include "upkeep/erase/repair_files.h"

namespace weir::upkeep {
namespace {

using ErasedValues = std::set<std::string, std::less<>>;

// The members of a stored JSON value that Weir finds things by, which must stay as they are.
const std::set<std::string_view> kStructuralKeys{
    "kind", "severity", "field", "to", "related", "batch", "sha256", "feed", "product", "thread", "id"};

// The length of the longest erased value that `text` starts with, or 0.
size_t ErasedPrefix(std::string_view text, const ErasedValues& values) {
  while (text.size() >= kShortestErasedValue) {
    auto before = values.upper_bound(text);
    if (before == values.begin()) break;
    const std::string& value = *--before;
    const auto common = static_cast<size_t>(std::ranges::mismatch(value, text).in1 - value.begin());
    if (common == value.size()) return common;
    text = text.substr(0, common);
  }
  return 0;
}

// Only whole words count: "user12" is no quote of "user1".
std::string ScrubbedText(std::string_view text, const ErasedValues& values) {
  const auto inside_word = [&](size_t at) {
    return at > 0 && at < text.size() && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0 &&
           std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string scrubbed;
  for (size_t at = 0; at < text.size();) {
    const size_t length = inside_word(at) ? 0 : ErasedPrefix(text.substr(at), values);
    const bool quoted = length > 0 && !inside_word(at + length);
    scrubbed += quoted ? "[erased]" : text.substr(at, 1);
    at += quoted ? length : 1;
  }
  return scrubbed;
}

Json ScrubbedJson(Json json, const ErasedValues& values) {
  if (json.is_string()) return ScrubbedText(json.text(), values);
  for (Json& item : json.items()) item = ScrubbedJson(std::move(item), values);
  for (Json::Member& member : json.members()) {
    if (!kStructuralKeys.contains(member.key)) member.value = ScrubbedJson(std::move(member.value), values);
  }
  return json;
}

// The median of a few values is as good as one of them.
void DropMediansOfFew(control::Charts& charts, const std::string& feed, const ErasureSearch& search) {
  constexpr uint64_t kFewValues = 20;
  for (const control::Charts::Span span : {control::Charts::Span::kBatch, control::Charts::Span::kDay}) {
    std::set<int64_t> positions;
    for (const BatchMatches& matches : search.matches)
      positions.merge(charts.AllHolding(feed, span, matches.batch.from));
    for (const int64_t position : positions) {
      inspect::FeedPoint point;
      profile::Serializer::Read(charts.Bytes(feed, span, position).value(), point);
      for (inspect::FieldPoint& field : point.fields) {
        if (field.numbers >= kFewValues) continue;
        field.numbers = 0;
        field.median = 0;
      }
      charts.SetBytes(feed, span, position, profile::Serializer::Write(point));
    }
  }
}

}  // namespace

QuotesLeft ScrubQuotes(control::Tables& tables, inspect::Baselines& baselines, const std::string& feed,
                       const ErasureSearch& search) {
  ErasedValues values = search.values;
  for (const std::string& value : search.values) {
    const std::string quoted = Json(value).Dump();  // As findings quote it.
    values.insert(quoted.substr(1, quoted.size() - 2));
  }
  const auto quotes = [&](std::string_view text) { return ScrubbedText(text, values) != text; };
  QuotesLeft left;
  baselines.Lend(feed, [&](detect::Baseline& baseline) {
    baseline.EraseValues(quotes);
    tables.database.Transaction([&] {
      baselines.Save(feed, baseline);
      tables.evidence.DropShadowSamples(
          feed);  // They are whole records, so they go whether or not they match.
      left.in_repairs = TrimRepairFiles(tables.repairs, feed, quotes);
      DropMediansOfFew(tables.charts, feed, search);
      tables.erasure.RewriteQuotes([&](std::string_view text) { return ScrubbedText(text, values); },
                                   [&](Json json) { return ScrubbedJson(std::move(json), values); });
    });
  });
  const detect::SavedBaseline stored = tables.feeds.Baseline(feed);
  left.in_baseline = quotes(stored.feed_wide) ||
                     std::ranges::any_of(stored.fields, quotes, &detect::SavedBaseline::Field::bytes);
  return left;
}

}  // namespace weir::upkeep
