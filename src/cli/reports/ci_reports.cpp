#include <fmt/core.h>

#include "base/text.h"
#include "cli/reports/reports.h"
#include "report/markup.h"

namespace weir::cli {
namespace {

using report::EscapeMarkup;

std::string FindingTitle(const Json& finding) {
  std::string title = finding["kind"].text();
  if (!finding["field"].text().empty()) title += " " + finding["field"].text();
  return finding["ended"].BoolOr(false) ? title + " ended" : title;
}

std::string JunitBody(const Json& finding) {
  std::string body = EscapeMarkup(finding["severity"].text() + ": " + finding["message"].text());
  for (const char* key : {"expected", "observed", "line", "period"}) {
    if (!finding[key].text().empty()) body += fmt::format("\n{}: {}", key, EscapeMarkup(finding[key].text()));
  }
  return body;
}

// The runner also takes ##[...] for a command, anywhere in a line.
std::string GithubData(std::string_view text) {
  return ReplaceAll(ReplaceAll(Printable(text), "%", "%25"), "##[", "## [");
}

std::string GithubProperty(std::string_view text) {
  return ReplaceAll(ReplaceAll(GithubData(text), ":", "%3A"), ",", "%2C");
}

}  // namespace

std::string JunitReport(const Json& result, detect::Severity fail_on, std::string_view suite) {
  const std::string suite_name = EscapeMarkup(suite);
  std::string cases;
  size_t failures = 0;
  for (const Json& finding : result["findings"].items()) {
    const std::string& batch = finding["batch"].text();
    cases +=
        fmt::format(R"(    <testcase classname="{}" name="{}")",
                    batch.empty() ? suite_name : EscapeMarkup(batch), EscapeMarkup(FindingTitle(finding)));
    if (finding["path"].is_string())
      cases += fmt::format(R"( file="{}")", EscapeMarkup(finding["path"].text()));
    if (detect::ParseSeverity(finding["severity"].text()) >= fail_on) {
      ++failures;
      cases += fmt::format(">\n      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                           EscapeMarkup(finding["kind"].text()), EscapeMarkup(finding["message"].text()),
                           JunitBody(finding));
    } else {
      cases += fmt::format(">\n      <system-out>{}</system-out>\n", JunitBody(finding));
    }
    cases += "    </testcase>\n";
  }
  // Many CI systems take a report without tests for a broken one.
  if (cases.empty())
    cases = fmt::format("    <testcase classname=\"{}\" name=\"no changes\"/>\n", suite_name);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  </testsuite>\n"
      "</testsuites>\n",
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="0")", suite_name,
                  std::max<size_t>(result["findings"].items().size(), 1), failures),
      cases);
}

std::string GithubReport(const Json& result) {
  std::string report;
  for (const Json& finding : result["findings"].items()) {
    const std::string& severity = finding["severity"].text();
    const std::string& file = finding[finding["path"].is_string() ? "path" : "batch"].text();
    report += severity == "breaking" ? "::error " : severity == "warning" ? "::warning " : "::notice ";
    if (!file.empty() && file != "-") {
      report += fmt::format("file={},", GithubProperty(file));
      if (finding["line"].IntOr(0) > 0) report += fmt::format("line={},", finding["line"].AsInt());
    }
    report += fmt::format("title={}::{}\n", GithubProperty(FindingTitle(finding)),
                          GithubData(finding["message"].text()));
  }
  return report;
}

}  // namespace weir::cli
