#include "report/incident_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "detect/privacy.h"
#include "incident/decide.h"
#include "inspect/baselines.h"
#include "recover/shadow/shadow_backlog.h"
#include "report/escapes.h"
#include "report/findings.h"
#include "report/incidents.h"
#include "report/markup.h"
#include "report/samples.h"

namespace weir::report {
namespace {

constexpr int64_t kSamplesOnPage = 3;
constexpr size_t kFieldsOnPage = 40;
constexpr size_t kValueBytesOnPage = 200;
constexpr int64_t kEscapesOnPage = 20;
constexpr std::string_view kIncidentStyle = R"(
.wide { overflow-x: auto; } table { border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .3rem 1.2rem .3rem .3rem; border-top: 1px solid var(--rule); text-align: left; vertical-align: top; }
th { color: var(--soft); font-weight: 400; border: 0; } .samples td { font: .85rem/1.5 ui-monospace, monospace; }
.samples { margin-bottom: 1rem; } .changed td { background: color-mix(in srgb, var(--warning) 14%, transparent); }
)";

using Row = std::vector<std::string>;

std::string RowMarkup(const Row& cells, std::string_view tag, std::string_view attributes = "") {
  std::string markup;
  for (const std::string& cell : cells) markup += fmt::format("<{0}>{1}</{0}>", tag, EscapeMarkup(cell));
  return fmt::format("<tr{}>{}</tr>\n", attributes, markup);
}

std::string TableMarkup(const Row& headings, std::string_view rows, std::string_view style = "plain") {
  return fmt::format(R"(<div class="wide"><table class="{}">{}{}</table></div>)", style,
                     RowMarkup(headings, "th"), rows);
}

std::string Paragraph(std::string_view text, std::string_view style = "plain") {
  return fmt::format("<p class=\"{}\">{}</p>\n", style, EscapeMarkup(text));
}

std::string Fact(std::string_view name, std::string_view text) {
  return text.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>", name, EscapeMarkup(text));
}

std::string ToTheSecond(Time time) { return FormatTime(std::chrono::floor<std::chrono::seconds>(time)); }

class PageWriter {
 public:
  PageWriter(const view::Deps& deps, const control::Incident& incident, bool masked)
      : deps_(deps),
        incident_(incident),
        masked_(masked),
        report_(IncidentReport(deps, incident)),
        findings_(masked ? FindingsForOutside(deps.tables, incident)
                         : Discretion(deps.options, deps.tables).Shown(deps.tables.findings.Of(incident))),
        maps_(inspect::LoadBaseline(deps.options, deps.tables, incident.feed).memory().maps) {}

  std::string Write(Time now) const {
    const std::string title = fmt::format("{}: {}", incident_.feed, incident::Summarize(findings_));
    std::string body = fmt::format("<h1>{}</h1>\n", EscapeMarkup(title));
    body += Paragraph(fmt::format("Incident {}, as Weir had it at {}. {}", incident_.name(), ToTheSecond(now),
                                  masked_ ? "Values are masked: in a shape, 9 is a digit and a is a letter."
                                          : "It shows real values, except those of sensitive fields."),
                      "soft");
    for (const auto& [heading, markup] : {std::pair{"Since when", Since()},
                                          {"What changed", Changes()},
                                          {"Samples", Samples()},
                                          {"Effect on metrics", Metrics()},
                                          {"What got out", Escaped()},
                                          {"Timeline", Timeline()}})
      body += fmt::format("<h2>{}</h2>\n{}", heading, markup);
    return StandalonePage(title, kIncidentStyle, body);
  }

 private:
  std::string Since() const {
    const std::optional<control::Batch> first = deps_.tables.batches.FirstFrom(incident_.began);
    const bool has_it = first && first->feed == incident_.feed;
    const std::vector<control::Event> events = deps_.tables.events.Of(incident_.id);
    return "<dl>" +
           Fact("First batch",
                has_it ? fmt::format("{}, which arrived at {}", first->name, ToTheSecond(first->arrived))
                       : "") +
           Fact("Last seen in",
                report_["last_seen"].text() + (incident_.change_ended ? "; the change has ended" : "")) +
           Fact("State", ReplaceAll(Name(incident_.state), "_", " ")) +
           Fact("Products held", ListInWords(ProductsEverHeld(events))) +
           Fact("Let through in observe mode", ListInWords(ProductsEverHeld(events, /*observed=*/true))) +
           "</dl>\n";
  }

  std::string Changes() const {
    std::string markup;
    for (const detect::Finding& finding : findings_) {
      markup += fmt::format(
          "<article class=\"{0}\"><div><p class=\"soft\"><b>{0}</b> · {1} · "
          "{2}{3}</p><h3>{4}</h3><dl>{5}{6}</dl>"
          "</div></article>\n",
          Name(finding.severity), Name(finding.kind), EscapeMarkup(finding.batch),
          finding.line == 0 ? "" : fmt::format(", line {}", finding.line), EscapeMarkup(finding.message),
          Fact("expected", finding.expected), Fact("observed", finding.observed));
    }
    return findings_.empty() ? Paragraph("Weir found nothing. Corrected data was offered.") : markup;
  }

  // The first value at each path. A map's keys are data, so they are left out.
  void Flatten(const Json& value, const FieldPath& path,
               std::vector<std::pair<FieldPath, std::string>>& leaves) const {
    const bool is_map = std::ranges::count(maps_, path) != 0;
    for (const auto& [key, member] : value.members())
      Flatten(member, is_map ? path.Values() : path.Key(key), leaves);
    for (const Json& item : value.items()) Flatten(item, path.Items(), leaves);
    const auto is_here = [&](const auto& leaf) { return leaf.first == path; };
    if (!value.members().empty() || !value.items().empty() || std::ranges::any_of(leaves, is_here)) return;
    std::string shown = value.Dump();
    if (masked_ && !value.text().empty() && value.text() != "[sensitive]") {
      shown = value.is_bool()
                  ? "[true or false]"
                  : detect::ShapeOfValue(value.is_string() ? '"' + value.text() + '"' : value.text());
    }
    leaves.emplace_back(path, Shorten(shown, kValueBytesOnPage));
  }

  // A column for each record, with the changed fields first.
  std::string SampleTable(std::string_view heading, const Json& samples) const {
    if (samples.items().empty()) return "";
    Row headings = {"Field"};
    std::vector<FieldPath> paths;
    std::vector<std::map<FieldPath, std::string>> columns;
    for (const Json& sample : samples.items()) {
      headings.push_back("Line " + sample["line"].text());
      std::vector<std::pair<FieldPath, std::string>> leaves;
      Flatten(sample["record"], {}, leaves);
      for (const auto& [path, text] : leaves) {
        if (std::ranges::count(paths, path) == 0) paths.push_back(path);
      }
      columns.emplace_back(leaves.begin(), leaves.end());
    }
    const std::vector<FieldPath> changed = recover::ScopeOf(findings_).fields;
    std::ranges::stable_partition(paths, [&](const FieldPath& path) { return OverlapsAny(changed, path); });
    std::string rows;
    for (size_t i = 0; i < std::min(paths.size(), kFieldsOnPage); ++i) {
      Row cells = {paths[i].str()};
      for (const auto& column : columns)
        cells.push_back(column.contains(paths[i]) ? column.at(paths[i]) : "(absent)");
      rows += RowMarkup(cells, "td", OverlapsAny(changed, paths[i]) ? " class=\"changed\"" : "");
    }
    if (paths.size() > kFieldsOnPage)
      rows += RowMarkup({fmt::format("and {} more", paths.size() - kFieldsOnPage)}, "td");
    return fmt::format("<h3>{}, in {}</h3>\n{}\n", heading, EscapeMarkup(samples.At(0)["batch"].text()),
                       TableMarkup(headings, rows, "samples"));
  }

  std::string Samples() const {
    const Json samples = IncidentSamples(deps_, incident_, kSamplesOnPage);
    // Without a header, the first row's values stand where the names should.
    const bool names_are_values =
        std::ranges::count(findings_, detect::kLostHeader, &detect::Finding::subject) != 0;
    const std::string markup = SampleTable("Before", samples["before"]) +
                               (masked_ && names_are_values ? "" : SampleTable("After", samples["after"])) +
                               SampleTable("As repaired", samples["repaired"]);
    return markup.empty() ? Paragraph("The log has no readable record to show.") : markup;
  }

  std::string Metrics() const {
    std::string markup;
    for (const Json& metric : report_["metrics"].items()) {
      const Json& percent = metric["distortion_percent"];
      const std::string effect =
          percent.is_null() ? "has no estimate" : fmt::format("is off by about {:+.1f}%", percent.AsDouble());
      markup += Paragraph(masked_ ? metric["name"].text() + " " + effect : metric["message"].text());
    }
    return markup.empty() ? Paragraph("No metric is defined on this feed.") : markup;
  }

  std::string Escaped() const {
    if (report_["escapes"].items().empty())
      return Paragraph("No product that uses what changed got a changed record.");
    std::string markup;
    for (const Json& product : report_["escapes"].items())
      markup +=
          Paragraph(fmt::format("{} got {}.", product["product"].text(), Escapes::From(product).InWords()));
    const Json escaped = EscapedRecords(deps_, incident_, kEscapesOnPage);
    std::string rows;
    for (const Json& record : escaped["records"].items())
      rows += RowMarkup({record["product"].text(), record["batch"].text(), record["line"].text()}, "td");
    return markup + TableMarkup({"Product", "Batch", "Line"}, rows) +
           (escaped["complete"].AsBool() ? "" : Paragraph("Not all are listed.", "soft"));
  }

  std::string Timeline() const {
    std::string rows;
    for (const Json& event : report_["audit"].items()) {
      std::string message = event["message"].text();
      const bool quotes_findings = !event["detail"]["running"].is_null();
      if (masked_ && quotes_findings) {
        const std::vector<std::string> held = event["detail"]["held"].AsStrings();
        message = fmt::format("Weir found the change{}, and held {}",
                              event["type"].text() == "opened" ? "" : " again",
                              held.empty() ? "nothing" : ListInWords(held));
      }
      rows += RowMarkup({ToTheSecond(ParseTime(event["at"].text()).value()),
                         event["by"].is_null() ? "Weir" : event["by"].text(),
                         masked_ ? detect::WithShapes(message) : message},
                        "td");
    }
    return TableMarkup({"When", "Who", "What"}, rows) + "\n";
  }

  const view::Deps& deps_;
  const control::Incident& incident_;
  const bool masked_;
  const Json report_;
  const std::vector<detect::Finding> findings_;
  const std::vector<FieldPath> maps_;
};

}  // namespace

std::string IncidentPage(const view::Deps& deps, const control::Incident& incident, bool masked, Time now) {
  return PageWriter(deps, incident, masked).Write(now);
}

}  // namespace weir::report
