#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/reports/charts.h"
#include "cli/reports/reports.h"
#include "report/markup.h"

namespace weir::cli {
namespace {

using report::EscapeMarkup;

constexpr std::string_view kScanStyle = R"(
svg text { font-size: 12px; fill: var(--soft); } .plot { width: 356px; height: 106px; max-width: 100%; }
.map rect { fill: var(--fill); shape-rendering: crispEdges; } .map circle { fill: var(--tone); stroke: var(--page); }
.map .s1 { fill: var(--rule); } .s2 { opacity: .4; } .s3 { opacity: .6; } .s4 { opacity: .8; }
.line { fill: none; stroke: var(--line); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.change { stroke: var(--tone); stroke-dasharray: 3 3; }
.other { stroke: var(--warning); stroke-dasharray: 5 4; } svg text.other { fill: var(--warning); stroke: none; }
.wide { overflow-x: auto; } .map { min-width: 900px; }
)";

// How long a change lasted, as far as the scan saw.
std::string LengthOf(const Json& scan, size_t index) {
  const std::vector<Json>& findings = scan["findings"].items();
  const Json& finding = findings[index];
  if (finding["severity"].text() == "info") return "";
  const auto end =
      std::find_if(findings.begin() + static_cast<ptrdiff_t>(index), findings.end(), [&](const Json& one) {
        return one["ended"].BoolOr(false) && one["kind"] == finding["kind"] &&
               one["field"] == finding["field"] && one["subject"] == finding["subject"];
      });
  const Json& first = scan["timeline"].At(finding["at"].IntOr(0));
  const Json& last =
      end != findings.end() ? scan["timeline"].At((*end)["at"].IntOr(0)) : scan["timeline"].items().back();
  const std::optional<Time> from = ParseTime(first["time"].text());
  const std::optional<Time> to = ParseTime(last["time"].text());
  const std::string length = from && to > from ? FormatAge(*to - *from) + ", " : "";
  if (end != findings.end()) return fmt::format("{}until {}", length, TimelineLabel(last));
  return fmt::format("no end was seen {}up to {}", length.empty() ? "" : "in " + length, TimelineLabel(last));
}

std::string FindingCard(const Json& scan, size_t index) {
  const Json& finding = scan["findings"].At(index);
  std::string where = finding["batch"].text();
  if (finding["line"].IntOr(0) > 0) where += fmt::format(", line {}", finding["line"].AsInt());
  if (!finding["period"].is_null()) where += ", on " + finding["period"].text();
  std::string facts;
  for (const char* key : {"expected", "observed"}) {
    const std::string& text = finding[key].text();
    if (!text.empty()) facts += fmt::format("<dt>{}</dt><dd>{}</dd>", key, EscapeMarkup(text));
  }
  if (const std::string length = LengthOf(scan, index); !length.empty())
    facts += fmt::format("<dt>lasted</dt><dd>{}</dd>", length);
  return fmt::format(
      "<article id=\"finding-{0}\" class=\"{1}\"><div><p class=\"soft\"><b>{1}</b> · {2} · {3}</p>"
      "<h3>{4}</h3><dl>{5}</dl></div>{6}</article>\n",
      index, EscapeMarkup(finding["severity"].text()), EscapeMarkup(finding["kind"].text()),
      EscapeMarkup(where), EscapeMarkup(finding["message"].text()), facts, FindingPlot(scan, finding));
}

}  // namespace

std::string HtmlReport(const Json& scan, const std::string& subject) {
  struct Section {
    const char* severity;
    const char* heading;
    const char* noun;
  };
  std::string sections;
  std::vector<std::string> totals;
  for (const Section& section :
       {Section{"breaking", "Breaking changes", "breaking change"}, Section{"warning", "Warnings", "warning"},
        Section{"info", "Notes", "note"}}) {
    std::string cards;
    int64_t count = 0;
    for (size_t i = 0; i < scan["findings"].items().size(); ++i) {
      if (scan["findings"].At(i)["severity"].text() != section.severity) continue;
      cards += FindingCard(scan, i);
      ++count;
    }
    if (count == 0) continue;
    totals.push_back(fmt::format("<b class=\"{}\">{}</b>", section.severity, Count(count, section.noun)));
    sections += fmt::format("<h2>{}</h2>\n{}", section.heading, cards);
  }
  const std::string title = "Weir scan of " + subject;
  const std::string body = fmt::format(
      "<h1>{}</h1>\n<p>{} in {}: {}.</p>\n<h2>Fields by time</h2>\n"
      "<p class=\"soft\">The stronger the blue, the more records have a value; grey is empty and blank is "
      "absent. "
      "Each dot leads to a finding.</p>\n{}\n{}",
      EscapeMarkup(title), Count(scan["records"].IntOr(0), "record"),
      Count(scan["batches"].IntOr(0), "batch", "batches"),
      totals.empty() ? "no changes" : ListInWords(totals), FieldMap(scan), sections);
  return report::StandalonePage(title, kScanStyle, body);
}

}  // namespace weir::cli
