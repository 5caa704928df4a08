#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "detect/measurement.h"

// One long file that covers weeks is judged as its daily files would be.
namespace weir::service {

struct Dating {
  FieldPath field;
  bool in_order = false;
};

// Looks at the windows of a file for a field that dates its records.
class DatingFinder {
 public:
  explicit DatingFinder(std::optional<FieldPath> named) : named_(std::move(named)) {}  // Then only that one.

  void Add(const profile::Profile& window);
  std::optional<Dating> InOrder() const;  // As soon as the file has run in a field's order for some weeks.
  std::optional<Dating> AtEnd() const;    // After the last window, for a file in any order.

 private:
  struct Clock {
    double first = 0;
    double last = 0;
    uint64_t records = 0;
    bool in_order = true;
  };

  bool Spans(const Clock& clock) const;

  std::optional<FieldPath> named_;
  std::map<FieldPath, Clock> clocks_;
  uint64_t records_ = 0;
};

struct DailyReading {
  std::function<std::unique_ptr<record::Reader>()> open;  // The file, from its start.
  std::function<bool()> can_open;                         // Once more.
  std::function<std::shared_ptr<const detect::Assumptions>()> assume;
  // `whole` is false for the first and the last day, which the file may have only a part of.
  std::function<void(Time day, detect::Measurement, bool whole)> take;
};

// Gives the days in rising order. A file in no order is read once for as many days as fit in memory. Returns
// false, partway, if it is not in order after all, or has too many days.
bool ReadByDay(const Dating& dating, const DailyReading& reading);

}  // namespace weir::service
