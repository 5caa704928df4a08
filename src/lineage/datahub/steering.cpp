#include "lineage/datahub/steering.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/text.h"
#include "lineage/columns.h"

namespace weir::lineage {
namespace {

struct SqlWord {
  std::string text;  // A name, a number or a parenthesis.
  bool quoted = false;
};

bool IsInSqlName(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

// Comments count as words, since dialects disagree on what they and strings look like, and to miss the end of
// one would hide what follows.
std::vector<SqlWord> WordsOfSql(std::string_view sql) {
  std::vector<SqlWord> words;
  for (size_t at = 0; at < sql.size();) {
    const char c = sql[at];
    const size_t length = std::find_if_not(sql.begin() + at, sql.end(), IsInSqlName) - (sql.begin() + at);
    if (length > 0 || c == '(' || c == ')')
      words.push_back({ToLower(sql.substr(at, std::max<size_t>(length, 1)))});
    const size_t end =
        c == '"' || c == '`' || c == '[' ? sql.find(c == '[' ? ']' : c, at + 1) : std::string_view::npos;
    if (end != std::string_view::npos) words.push_back({ToLower(sql.substr(at + 1, end - at - 1)), true});
    at += std::max<size_t>(length, 1);
  }
  return words;
}

struct NamesInSql {
  std::set<std::string> all;
  std::set<std::string> steering;
  std::vector<std::pair<std::string, std::string>> aliases;  // Each with the last name before its `as`.
  bool by_position = false;  // As in `group by 1`, `distinct *` and a natural join, which name no column.
};

NamesInSql ReadNamesInSql(std::string_view sql) {
  static const std::set<std::string> kClauses = {"where", "on", "using", "having", "qualify", "by"};
  NamesInSql names;
  std::vector<bool> steers = {false, false};  // For each open parenthesis.
  std::string previous;
  std::string last_name;
  for (const SqlWord& word : WordsOfSql(sql)) {
    const std::string& text = word.text;
    if (word.quoted) {
      names.all.insert(text);
      if (steers.back()) names.steering.insert(text);
      continue;
    }
    if (text == "(") {
      steers.push_back(steers.back());
    } else if (text == ")") {
      if (steers.size() > 2) steers.pop_back();
    } else if (text == "select") {
      steers.back() = steers[steers.size() - 2];
    } else if (kClauses.contains(text)) {
      steers.back() = true;
    } else if (text != "as") {
      if (previous == "as") names.aliases.emplace_back(text, last_name);
      names.all.insert(last_name = text);
      if (steers.back()) names.steering.insert(text);
    }
    names.by_position |= (previous == "by" && (text == "all" || ParseInt(text))) ||
                         (previous == "select" && text == "distinct") || text == "natural";
    previous = text;
  }
  return names;
}

}  // namespace

std::set<std::string> SteeringNames(std::string_view sql, const std::vector<ColumnEdge>& edges) {
  NamesInSql names = ReadNamesInSql(sql);
  if (names.steering.empty() && !names.by_position) return {};
  for (const auto& [alias, name] : std::ranges::reverse_view(names.aliases)) {
    if (names.steering.contains(alias)) names.steering.insert(name);
  }
  for (const ColumnEdge& edge : edges) {
    if (names.by_position || names.steering.contains(ToLower(Dotted(edge.to))))
      names.steering.insert(ToLower(Dotted(edge.from)));
  }
  // Whatever else it names has no edge to say what becomes of it.
  for (const std::string& name : names.all) {
    if (std::ranges::none_of(edges, [&](const ColumnEdge& edge) { return ColumnsOverlap(edge.from, name); }))
      names.steering.insert(name);
  }
  names.steering.erase("");
  return std::move(names.steering);
}

}  // namespace weir::lineage
