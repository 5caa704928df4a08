#include <fmt/core.h>

#include "base/text.h"
#include "cli/reports/charts.h"
#include "cli/reports/markup.h"
#include "cli/reports/reports.h"

namespace weir::cli {
namespace {

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Weir scan</title>
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1c2430; --soft: #5b6676; --rule: #dde2e9;
        --fill: #7fa8cf; --line: #22598c; --breaking: #c22b2b; --warning: #a86500; --info: #5b6676; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181f; --ink: #e4e8ee; --soft: #9aa5b4; --rule: #2d3540;
          --fill: #44719c; --line: #8cbcea; --breaking: #ff7070; --warning: #f0b040; --info: #9aa5b4; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page);
       max-width: 1080px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
h3 { font-size: 1rem; margin: .15rem 0; } p { margin: .2rem 0; } .soft, dt { color: var(--soft); }
.breaking { --tone: var(--breaking); } .warning { --tone: var(--warning); } .info { --tone: var(--info); }
b { color: var(--tone); }
article { display: flex; flex-wrap: wrap; gap: .5rem 2rem; padding: .8rem .5rem; border-top: 1px solid var(--rule); }
article:target { outline: 2px solid var(--tone); } article > div { flex: 1 1 22rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 .8rem; margin: .2rem 0; } dd { margin: 0; }
svg text { font-size: 12px; fill: var(--soft); } .plot { width: 356px; height: 106px; max-width: 100%; }
.map rect { fill: var(--fill); shape-rendering: crispEdges; } .map circle { fill: var(--tone); stroke: var(--page); }
.map .s1 { fill: var(--rule); } .s2 { opacity: .4; } .s3 { opacity: .6; } .s4 { opacity: .8; }
.line { fill: none; stroke: var(--line); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.change { stroke: var(--tone); stroke-dasharray: 3 3; }
</style>
)";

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
  return fmt::format(
      "<article id=\"finding-{0}\" class=\"{1}\"><div><p class=\"soft\"><b>{1}</b> · {2} · {3}</p>"
      "<h3>{4}</h3><dl>{5}</dl></div>{6}</article>\n",
      index, EscapeMarkup(finding["severity"].text()), EscapeMarkup(finding["kind"].text()),
      EscapeMarkup(where), EscapeMarkup(finding["message"].text()), facts, FindingPlot(scan, finding));
}

}  // namespace

std::string HtmlReport(const Json& scan) {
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
  return fmt::format(
      "{}<h1>Weir scan</h1>\n<p>{} in {}: {}.</p>\n<h2>Fields by time</h2>\n"
      "<p class=\"soft\">The stronger the blue, the more records have a value; grey is empty and blank is "
      "absent. "
      "Each dot leads to a finding.</p>\n{}\n{}</html>\n",
      kPageHead, Count(scan["records"].IntOr(0), "record"),
      Count(scan["batches"].IntOr(0), "batch", "batches"),
      totals.empty() ? "no changes" : ListInWords(totals), FieldMap(scan), sections);
}

}  // namespace weir::cli
