#include "deliver/sink_health.h"

#include <algorithm>

namespace weir::deliver {

Duration RetryPause(int64_t earlier_failures) {
  constexpr Duration kFirstRetry(500);
  return std::min(kLongestRetry, kFirstRetry * (1 << std::min<int64_t>(earlier_failures, 10)));
}

void NoteSinkHealth(const Clock& clock, control::Tables& tables, const std::string& product,
                    const control::Product& before, const std::optional<Error>& failure) {
  if (!failure && before.sink_error.empty()) return;
  const int64_t failures = failure ? before.sink_failures + 1 : 0;
  tables.database.Transaction([&] {
    tables.products.SetSinkError(product, failure ? failure->what() : "", failures,
                                 clock.Now() + RetryPause(before.sink_failures));
    if (failures > 1) return;
    tables.Record({.type = failure ? control::EventType::kSinkFailed : control::EventType::kSinkRecovered,
                   .message = failure
                                  ? fmt::format("Delivery to {} failed, and its records wait in the log: {}",
                                                product, failure->what())
                                  : fmt::format("Delivery to {} works again", product),
                   .detail = control::details::SinkOf{product}});
  });
}

}  // namespace weir::deliver
