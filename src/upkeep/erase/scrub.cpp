#include "upkeep/erase/scrub.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"

namespace weir::upkeep {
namespace {

using ErasedValues = std::set<std::string, std::less<>>;

// A column that may quote feed values, as text or inside JSON.
struct QuotingColumn {
  std::string_view table;
  std::string_view key;  // An indexed column.
  std::string_view column;
  bool json;
};

constexpr std::array<QuotingColumn, 8> kQuotingColumns{{{"findings", "id", "finding", true},
                                                        {"trials", "id", "report", true},
                                                        {"events", "id", "message", false},
                                                        {"events", "id", "detail", true},
                                                        {"strays", "sequence", "reason", false},
                                                        {"feeds", "name", "stalled", false},
                                                        {"alert_threads", "thread", "message", true},
                                                        {"alert_outbox", "position", "message", true}}};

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

void ScrubColumn(store::Database& database, const QuotingColumn& place, const ErasedValues& values) {
  for (const store::Row& row :
       database.Query(fmt::format("SELECT {}, {} FROM {}", place.key, place.column, place.table))) {
    const std::string& stored = row[1].text();
    if (stored.empty()) continue;
    const std::string scrubbed =
        place.json ? ScrubbedJson(row[1].json(), values).Dump() : ScrubbedText(stored, values);
    if (scrubbed == stored) continue;
    database.Execute(
        fmt::format("UPDATE {0} SET {1} = ? WHERE {2} = ? AND {1} = ?", place.table, place.column, place.key),
        {scrubbed, row[0], stored});
  }
}

// They are whole records, so they go whether or not they match.
void DropShadowSamples(store::Database& database, const std::string& feed) {
  for (const store::Row& row : database.Query(
           "SELECT id, report FROM trials WHERE incident IN (SELECT id FROM incidents WHERE feed = ?)",
           {feed})) {
    Json report = row[1].json();
    report.Set("samples", Json::Array());
    database.Execute("UPDATE trials SET report = ? WHERE id = ?", {report.Dump(), row[0]});
  }
}

}  // namespace

bool ScrubQuotes(control::Tables& tables, inspect::Baselines& baselines, const std::string& feed,
                 const ErasureSearch& search) {
  store::Database& database = tables.database;
  const auto quotes = [&](std::string_view text) { return ScrubbedText(text, search.values) != text; };
  baselines.Lend(feed, [&](detect::Baseline& baseline) {
    baseline.EraseValues(quotes);
    database.Transaction([&] {
      baselines.Save(feed, baseline);
      DropShadowSamples(database, feed);
      for (const QuotingColumn& place : kQuotingColumns) ScrubColumn(database, place, search.values);
    });
  });
  const detect::SavedBaseline stored = tables.feeds.Baseline(feed);
  return !quotes(stored.feed_wide) &&
         std::ranges::none_of(stored.fields, quotes, &detect::SavedBaseline::Field::bytes);
}

}  // namespace weir::upkeep
