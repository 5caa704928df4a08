#include "http/prometheus.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::http {

void PrometheusText::Start(std::string_view name, std::string_view type, std::string_view help) {
  name_ = name;
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

void PrometheusText::Sample(const Labels& labels, double value) {
  std::vector<std::string> pairs;
  for (const auto& [name, text] : labels) {
    pairs.push_back(
        fmt::format("{}=\"{}\"", name, ReplaceAll(ReplaceAll(Printable(text), "\\", "\\\\"), "\"", "\\\"")));
  }
  text_ += pairs.empty() ? fmt::format("{} {}\n", name_, value)
                         : fmt::format("{}{{{}}} {}\n", name_, Join(pairs, ","), value);
}

}  // namespace weir::http
