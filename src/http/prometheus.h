#pragma once

#include <string>
#include <utility>
#include <vector>

namespace weir::http {

// Writes Prometheus's text format, version 0.0.4.
class PrometheusText {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  // Each starts a metric, which the samples that follow belong to.
  void Gauge(std::string_view name, std::string_view help) { Start(name, "gauge", help); }
  void Counter(std::string_view name, std::string_view help) { Start(name, "counter", help); }
  void Sample(const Labels& labels, double value);

  const std::string& text() const { return text_; }

 private:
  void Start(std::string_view name, std::string_view type, std::string_view help);

  std::string name_;
  std::string text_;
};

}  // namespace weir::http
