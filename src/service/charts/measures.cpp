#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "detect/statistics.h"
#include "service/charts/charts.h"

namespace weir::service {
namespace {

constexpr size_t kPointsBehindBand = 35;
constexpr size_t kPointsBeforeBand = 5;
constexpr size_t kPointsPerExtreme = 12;

struct PlotPoint {
  bool has_batch = false;
  bool breaks = false;
  uint64_t records = 0;
  uint64_t unreadable = 0;
  inspect::FieldPoint field;
};

using Reading = std::optional<double>;

Reading ShareOf(uint64_t part, uint64_t whole) {
  return whole == 0 ? Reading() : static_cast<double>(part) / static_cast<double>(whole);
}

Json SixDigits(Reading value) { return value ? Json::Number(fmt::format("{:.6g}", *value + 0.0)) : Json(); }

// The range of the past without its rare extremes: a storm does not widen it, and a weekly dip does.
detect::Forecast UsualBand(std::vector<double> past) {
  const double center = detect::Predict(past).center;
  for (size_t extremes = past.size() / kPointsPerExtreme; extremes > 0; --extremes) {
    past.erase(std::max_element(past.begin(), past.end(), [&](double a, double b) {
      return std::abs(a - center) < std::abs(b - center);
    }));
  }
  return detect::Predict(past);
}

// Each point's band comes from the points before it, leaving out those of a breaking change.
Json Series(const std::vector<PlotPoint>& points, double floor, double ceiling,
            const std::function<Reading(const PlotPoint&)>& read) {
  Json values = Json::Array();
  Json low = Json::Array();
  Json high = Json::Array();
  std::vector<double> usual;
  for (const PlotPoint& point : points) {
    const Reading value = point.has_batch ? read(point) : Reading();
    values.Push(value && *value == std::floor(*value) ? Json(*value) : SixDigits(value));
    const bool known = usual.size() >= kPointsBeforeBand;
    const detect::Forecast band = known ? UsualBand(usual) : detect::Forecast();
    low.Push(SixDigits(known ? std::clamp(band.low, floor, ceiling) : Reading()));
    high.Push(SixDigits(known ? std::clamp(band.high, floor, ceiling) : Reading()));
    if (!value || point.breaks) continue;
    usual.push_back(*value);
    if (usual.size() > kPointsBehindBand) usual.erase(usual.begin());
  }
  return Json::Object({{"values", values}, {"low", low}, {"high", high}});
}

// The field's form before `end`, or failing that its first.
std::string FormBefore(const std::vector<PlotPoint>& points, size_t end) {
  std::string_view form;
  for (size_t i = 0; i < points.size() && (i < end || form.empty()); ++i) {
    const std::string_view main = points[i].field.MainForm();
    if (!main.empty() && (form.empty() || !points[i].breaks)) form = main;
  }
  return std::string(form);
}

Json FieldMeasures(const std::vector<PlotPoint>& points, const std::string& form, bool sensitive) {
  Json measures = Json::Object();
  const auto add = [&](const char* name, double floor, double ceiling,
                       const std::function<Reading(const inspect::FieldPoint&)>& read) {
    measures.Set(name, Series(points, floor, ceiling, [&](const PlotPoint& point) {
                   return point.records == 0 ? Reading() : read(point.field);
                 }));
  };
  using Tally = inspect::FieldPoint;
  add("filled", 0, 1, [](const Tally& field) { return ShareOf(field.filled(), field.slots).value_or(0); });
  if (form.empty()) return measures;
  add("form", 0, 1, [&](const Tally& field) { return ShareOf(field.CountOf(form), field.filled()); });
  if (form == "array" || form == "object") return measures;
  add("distinct", 0, INFINITY, [](const Tally& field) {
    return field.filled() == 0 ? Reading() : static_cast<double>(field.distinct);
  });
  if (std::none_of(points.begin(), points.end(), [](const PlotPoint& point) {
        return point.field.CountOf("number") + point.field.CountOf("number as text") != 0;
      })) {
    return measures;
  }
  add("zero", 0, 1, [](const Tally& field) { return ShareOf(field.zeros, field.filled()); });
  if (!sensitive) {
    add("median", -INFINITY, INFINITY,
        [](const Tally& field) { return field.numbers == 0 ? Reading() : field.median; });
  }
  return measures;
}

}  // namespace

Json Measures(Window window, const std::string& field, bool sensitive) {
  std::vector<PlotPoint> points;
  Json result = window.Walk([&](const inspect::FeedPoint* stored) {
    PlotPoint& point = points.emplace_back();
    if (stored == nullptr) return;
    point = {true, stored->trouble.breaks, stored->records, stored->unreadable};
    if (const inspect::FieldPoint* found = stored->Find(field)) point.field = *found;
    point.breaks = point.breaks || point.field.trouble.breaks;
  });
  if (field.empty()) {
    const auto counts = [&](uint64_t PlotPoint::* count) {
      return Series(points, 0, INFINITY,
                    [&](const PlotPoint& point) { return static_cast<double>(point.*count); });
    };
    result.Set("measures", Json::Object({{"records", counts(&PlotPoint::records)},
                                         {"unreadable", counts(&PlotPoint::unreadable)}}));
    return result;
  }
  const std::string form = FormBefore(points, result["began"].IntOr(static_cast<int64_t>(points.size())));
  result.Set("form", form);
  result.Set("measures", FieldMeasures(points, form, sensitive));
  return result;
}

}  // namespace weir::service
