#include "report/markup.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::report {
namespace {

constexpr std::string_view kCommonStyle = R"(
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
)";

}  // namespace

std::string EscapeMarkup(std::string_view text) {
  // XML cannot hold control characters, U+FFFE or U+FFFF, not even as references.
  const std::string printable =
      ReplaceAll(ReplaceAll(Printable(text), "\xEF\xBF\xBE", "\\ufffe"), "\xEF\xBF\xBF", "\\uffff");
  std::string escaped;
  for (const char c : printable) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += "&#" + std::to_string(c) + ";";
    }
  }
  return escaped;
}

std::string StandalonePage(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}{}</style>
{}</html>
)",
                     EscapeMarkup(title), kCommonStyle, style, body);
}

}  // namespace weir::report
