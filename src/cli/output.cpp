#include "cli/output.h"

#include <algorithm>
#include <cstdio>
#include <span>

#include "base/text.h"
#include "detect/story.h"

namespace weir::cli {
namespace {

size_t ShownWidth(std::string_view text) {
  const std::string shown = Printable(text);
  return std::count_if(shown.begin(), shown.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string PlaceOf(const Json& finding, bool with_line) {
  std::string place = finding["batch"].text();
  if (with_line && finding["line"].IntOr(0) > 0) place += ":" + finding["line"].text();
  return finding["period"].is_null() ? place : fmt::format("{} on {}", place, finding["period"].text());
}

void PrintFindingsOfBatch(std::span<const Json> batch, std::string_view indent) {
  std::vector<detect::Finding> findings;
  for (const Json& finding : batch) findings.push_back(detect::FindingFromJson(finding));
  const std::optional<detect::Story> story = detect::StoryOf(findings);
  if (story) {
    const detect::Severity severity = std::ranges::max(findings, {}, &detect::Finding::severity).severity;
    Say("{}{:<8}  {}  {}", indent, Name(severity), Count(std::ssize(findings), "finding"),
        PlaceOf(batch[0], false));
    Say("{}          {}. --format json has each finding.", indent, story->headline);
    for (const std::string& line : story->lines) Say("{}          {}", indent, line);
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    if (!story || !findings[i].field || findings[i].ended) PrintFinding(batch[i], indent);
  }
}

}  // namespace

void PrintVerbatim(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void PrintLine(std::string_view line) { PrintVerbatim(Printable(line) + "\n"); }

void PrintNote(std::string_view line) { std::fputs((Printable(line) + "\n").c_str(), stderr); }

void PrintDocument(std::string_view text) { PrintVerbatim(EscapeControls(text)); }

void PrintJson(const Json& json) { PrintDocument(json.Pretty() + "\n"); }

void PrintTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], ShownWidth(row[i]));
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i)
      line += row[i] + std::string(widths[i] - ShownWidth(row[i]) + 2, ' ');
    PrintLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void PrintFinding(const Json& finding, std::string_view indent) {
  std::string notes;
  if (!finding["snoozed"].is_null())
    notes = fmt::format("  (snoozed; it would be {})", finding["snoozed"].text());
  if (!finding["id"].is_null() && finding["severity"].text() != "info") {
    notes = fmt::format("  (finding {}{})", finding["id"].text(),
                        finding["mark"].is_null() ? "" : ", marked " + finding["mark"].text());
  }
  Say("{}{:<8}  {}  {}{}", indent, finding["severity"].text(), finding["kind"].text(), PlaceOf(finding, true),
      notes);
  Say("{}          {}", indent, finding["message"].text());
  if (finding["ended"].BoolOr(false) || finding["expected"].text() == finding["observed"].text()) return;
  Say("{}          expected {}; observed {}", indent, finding["expected"].text(), finding["observed"].text());
}

void PrintFindings(const Json& findings, std::string_view indent) {
  const std::vector<Json>& all = findings.items();
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::find_if(
        first, all.end(), [&](const Json& one) { return PlaceOf(one, false) != PlaceOf(*first, false); });
    PrintFindingsOfBatch({first, last}, indent);
    first = last;
  }
}

}  // namespace weir::cli
