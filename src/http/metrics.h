#pragma once

#include <map>
#include <mutex>

#include "http/prometheus.h"

namespace weir::http {

// The requests answered since the server started. Safe on any thread.
class RequestCounts {
 public:
  void Add(const std::string& operation, int status, double seconds);
  void WriteTo(PrometheusText& text);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, int>, int64_t> requests_;
  std::map<std::string, double> seconds_;
};

}  // namespace weir::http
