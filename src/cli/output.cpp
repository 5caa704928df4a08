#include "cli/output.h"

#include <algorithm>
#include <cstdio>

#include "base/text.h"

namespace weir::cli {
namespace {

size_t ShownWidth(std::string_view text) {
  const std::string shown = Printable(text);
  return std::count_if(shown.begin(), shown.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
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
  std::string where = finding["batch"].text();
  if (finding["line"].IntOr(0) > 0) where += ":" + finding["line"].text();
  Say("{}{:<8}  {}  {}", indent, finding["severity"].text(), finding["kind"].text(), where);
  Say("{}          {}", indent, finding["message"].text());
  if (finding["ended"].BoolOr(false) || finding["expected"].text() == finding["observed"].text()) return;
  Say("{}          expected {}; observed {}", indent, finding["expected"].text(), finding["observed"].text());
}

}  // namespace weir::cli
