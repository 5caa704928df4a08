#include "cli/reports/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "report/markup.h"

namespace weir::cli {
namespace {

using report::EscapeMarkup;

constexpr double kMapLabelWidth = 230;
constexpr double kMapWidth = 820;
constexpr double kMapRowHeight = 20;
constexpr size_t kMapColumns = 400;
constexpr size_t kMapRows = 200;
constexpr size_t kPlotReach = 40;  // Batches on each side of a finding.

std::string SvgText(double x, double y, std::string_view anchor, std::string_view markup) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, markup);
}

// Nested names differ at their ends.
std::string EndOfName(std::string_view name, size_t bytes) {
  if (name.size() <= bytes) return std::string(name);
  name.remove_prefix(name.size() - bytes + 1);
  while (!name.empty() && Utf8Length(name) == 0) name.remove_prefix(1);
  return "…" + std::string(name);
}

// 0 for absent, 1 for present and empty, up to 5 for full. Several batches show as their emptiest.
int Shade(const Json& filled, size_t first, size_t end) {
  int shade = 5;
  for (size_t i = first; i < end; ++i) {
    const double share = filled.At(i).DoubleOr(-1);
    shade = std::min(shade, share < 0     ? 0
                            : share == 0  ? 1
                            : share < 0.5 ? 2
                            : share < 0.9 ? 3
                            : share < 1   ? 4
                                          : 5);
  }
  return shade;
}

std::string MapRow(const Json& filled, size_t count, double y) {
  const size_t columns = std::min(count, kMapColumns);
  const double width = kMapWidth / static_cast<double>(columns);
  const auto shade_at = [&](size_t column) {
    return Shade(filled, column * count / columns, (column + 1) * count / columns);
  };
  std::string svg;
  for (size_t first = 0, end = 0; first < columns; first = end) {
    const int shade = shade_at(first);
    while (end < columns && shade_at(end) == shade) ++end;
    if (shade == 0) continue;
    svg += fmt::format(R"(<rect class="s{}" x="{:.1f}" y="{:.0f}" width="{:.1f}" height="{:.0f}"/>)", shade,
                       kMapLabelWidth + width * first, y + 2, width * (end - first), kMapRowHeight - 4);
  }
  return svg;
}

// In the feed's order. If there are too many, those with findings are kept first.
std::vector<const Json*> MapSeries(const Json& scan) {
  std::vector<const Json*> rows;
  for (const Json& series : scan["series"].items()) rows.push_back(&series);
  if (rows.size() <= kMapRows) return rows;
  const std::vector<Json>& findings = scan["findings"].items();
  std::stable_partition(rows.begin(), rows.end(), [&](const Json* series) {
    return std::any_of(findings.begin(), findings.end(),
                       [&](const Json& finding) { return finding["field"] == (*series)["field"]; });
  });
  rows.resize(kMapRows);
  return rows;
}

const Json& SeriesOf(const Json& scan, const Json& field) {
  for (const Json& series : scan["series"].items()) {
    if (series["field"] == field) return series;
  }
  return scan["series"].At(scan["series"].items().size());
}

struct Measure {
  std::string title;
  std::vector<double> values;  // NaN where there is none.
  bool share = false;
};

// The share of the field's values that are written as most were before the change.
Measure MeasureOfForm(const Json& series, size_t at, size_t first, size_t end) {
  std::string form;
  for (size_t i = at; form.empty() && i-- > 0;) {
    const std::vector<Json::Member>& forms = series["forms"].At(i).members();
    const auto share = [](const Json::Member& one) { return one.value.AsDouble(); };
    if (!forms.empty()) form = std::ranges::max(forms, {}, share).key;
  }
  Measure measure{.title = "values written as " + form, .share = true};
  for (size_t i = first; i < end; ++i) {
    const Json& forms = series["forms"].At(i);
    measure.values.push_back(forms.members().empty() ? std::nan("") : forms[form].DoubleOr(0));
  }
  return measure;
}

Measure ChooseMeasure(const Json& scan, const Json& finding, size_t first, size_t end) {
  const std::string& kind = finding["kind"].text();
  const Json& series = SeriesOf(scan, finding["field"]);
  if (kind == "format_changed" || kind == "type_changed")
    return MeasureOfForm(series, finding["at"].IntOr(0), first, end);
  const auto has = [&](const char* key) {
    const std::vector<Json>& items = series[key].items();
    return items.size() >= end && std::any_of(items.begin() + first, items.begin() + end,
                                              [](const Json& item) { return item.is_number(); });
  };
  const bool of_size = kind == "unit_changed" || kind == "distribution_changed" || kind == "fields_swapped" ||
                       kind == "volume_changed" || kind == "rule_violated";
  const bool of_variety = kind == "stuck" || kind == "placeholder" || kind == "precision_lost" ||
                          kind == "duplicates" || kind == "cardinality_changed" || kind == "values_changed";
  std::pair<const char*, const char*> choice = {"filled", "records with a value"};
  if (kind == "went_zero" && has("zero")) choice = {"zero", "values that are zero"};
  if ((of_size || of_variety) && has("distinct")) choice = {"distinct", "different values"};
  if (of_size && has("median")) choice = {"median", "median"};

  const std::string_view key = choice.first;
  Measure measure{.title = series.is_null() ? "records" : choice.second,
                  .share = !series.is_null() && (key == "filled" || key == "zero")};
  for (size_t i = first; i < end; ++i) {
    const Json& value = series.is_null() ? scan["timeline"].At(i)["records"] : series[key].At(i);
    measure.values.push_back(value.DoubleOr(key == "filled" ? 0 : std::nan("")));
  }
  return measure;
}

std::string AxisNumber(double value, bool share) {
  if (share) return fmt::format("{:.0f}%", value * 100);
  return std::abs(value) >= 1000 && std::abs(value) < 1e7 ? fmt::format("{:.0f}", value)
                                                          : fmt::format("{:.3g}", value);
}

}  // namespace

std::string TimelineLabel(const Json& entry) {
  const std::string& time = entry["time"].text();
  if (entry["line"].IntOr(0) > 2) return fmt::format("line {}", entry["line"].AsInt());
  return EscapeMarkup(time.empty() ? Shorten(entry["name"].text(), 24)
                                   : time.substr(0, time.ends_with("T00:00:00Z") ? 10 : 16));
}

std::string FieldMap(const Json& scan) {
  const size_t count = scan["timeline"].items().size();
  if (count == 0) return "";
  const auto x_of = [&](size_t at) {
    return kMapLabelWidth + kMapWidth * (at + 0.5) / static_cast<double>(count);
  };
  std::string svg;
  const size_t ticks = std::min<size_t>(count, 6);
  for (size_t tick = 0; tick < ticks; ++tick) {
    const size_t at = (2 * tick + 1) * count / (2 * ticks);
    svg += SvgText(x_of(at), 12, "middle", TimelineLabel(scan["timeline"].At(at)));
  }

  double y = kMapRowHeight;
  std::map<std::string, double> row_of;
  svg += SvgText(kMapLabelWidth - 10, y + 14, "end", "(whole batch)");
  for (const Json* series : MapSeries(scan)) {
    y += kMapRowHeight;
    const std::string& field = (*series)["field"].text();
    row_of[field] = y;
    svg +=
        SvgText(kMapLabelWidth - 10, y + 14, "end",
                fmt::format("<title>{}</title>{}", EscapeMarkup(field), EscapeMarkup(EndOfName(field, 30))));
    svg += MapRow((*series)["filled"], count, y);
  }

  // The gravest marks are drawn last, on top.
  for (const char* severity : {"info", "warning", "breaking"}) {
    for (size_t i = 0; i < scan["findings"].items().size(); ++i) {
      const Json& finding = scan["findings"].At(i);
      if (finding["severity"].text() != severity) continue;
      const auto row = row_of.find(finding["field"].text());
      svg += fmt::format(
          R"(<a href="#finding-{}"><circle class="{}" cx="{:.1f}" cy="{:.0f}" r="{}"><title>{}</title></circle></a>)",
          i, severity, x_of(finding["at"].IntOr(0)),
          (row == row_of.end() ? kMapRowHeight : row->second) + kMapRowHeight / 2, severity[0] == 'i' ? 3 : 6,
          EscapeMarkup(finding["batch"].text() + ": " + finding["message"].text()));
    }
  }
  const size_t left_out = scan["series"].items().size() - row_of.size();
  return fmt::format(
      R"(<div class="wide" tabindex="0"><svg class="map" viewBox="0 0 {:.0f} {:.0f}" role="img" )"
      R"(aria-label="Fields by time">{}</svg></div>{})",
      kMapLabelWidth + kMapWidth + 10, y + kMapRowHeight, svg,
      left_out == 0 ? "" : fmt::format("<p>Not shown: {}.</p>", Count(left_out, "more field")));
}

std::string FindingPlot(const Json& scan, const Json& finding) {
  constexpr double kLeft = 64, kRight = 350, kTop = 20, kBottom = 84;
  const auto at = static_cast<size_t>(finding["at"].IntOr(0));
  const size_t first = at - std::min(at, kPlotReach);
  const size_t end = std::min(at + kPlotReach + 1, scan["timeline"].items().size());
  if (at >= end) return "";
  const Measure measure = ChooseMeasure(scan, finding, first, end);
  double low = measure.share ? 0 : HUGE_VAL;
  double high = measure.share ? 1 : -HUGE_VAL;
  for (const double value : measure.values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  const auto differs = [&](double value) { return value != measure.values.front(); };
  const auto is_known = [](double value) { return !std::isnan(value); };
  if (std::ranges::none_of(measure.values, differs) || std::ranges::none_of(measure.values, is_known))
    return "";  // It would show nothing of the change.

  const auto x_of = [&](size_t i) {
    return kLeft + (kRight - kLeft) * (i + 0.5) / static_cast<double>(end - first);
  };
  const auto y_of = [&](double value) {
    return kBottom - (kBottom - kTop) * (high == low ? 0.5 : (value - low) / (high - low));
  };
  const auto line = [&](const std::vector<double>& values, std::string_view style) {
    std::string path;
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) continue;
      const bool joined = i > 0 && !std::isnan(values[i - 1]);
      path +=
          fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', x_of(i), y_of(values[i]), joined ? "" : "h0");
    }
    return fmt::format(R"(<path class="{}" d="{}"/>)", style, path);
  };
  std::string lines = line(measure.values, "line");
  if (const Json& to = finding["to"]; !to.is_null()) {
    const Json renamed = Json::Object({{"kind", finding["kind"]}, {"field", to}});
    lines += line(ChooseMeasure(scan, renamed, first, end).values, "line other") +
             fmt::format(R"(<text class="other" x="{}" y="11" text-anchor="end">{}</text>)", kRight,
                         EscapeMarkup(EndOfName(to.text(), 22)));
  }
  std::string labels = SvgText(kLeft, 11, "start", EscapeMarkup(measure.title)) +
                       SvgText(kLeft - 6, y_of(high) + 4, "end", AxisNumber(high, measure.share)) +
                       SvgText(kLeft, 102, "start", TimelineLabel(scan["timeline"].At(first))) +
                       SvgText(kRight, 102, "end", TimelineLabel(scan["timeline"].At(end - 1)));
  if (low < high) labels += SvgText(kLeft - 6, kBottom + 4, "end", AxisNumber(low, measure.share));
  return fmt::format(
      R"(<svg class="plot" viewBox="0 0 356 106" role="img" aria-label="{0}">{1}<path class="change" )"
      R"(d="M{2:.1f} {3}V{4}"/>{5}</svg>)",
      EscapeMarkup(measure.title), labels, x_of(at - first), kTop - 4, kBottom + 4, lines);
}

}  // namespace weir::cli
