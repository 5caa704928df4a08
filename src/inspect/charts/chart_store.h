#pragma once

#include <functional>

#include "control/tables.h"
#include "inspect/charts/point.h"

namespace weir::inspect {

int64_t DayNumber(Time time);  // A day's position.

// The history that the console draws: each feed's latest batches and latest days, as inspection first
// saw them. Nothing is decided from it.
class ChartStore {
 public:
  using Span = control::Charts::Span;
  static constexpr int64_t kKept = 400;  // Of each span, for each feed.

  explicit ChartStore(control::Tables& tables) : tables_(tables) {}

  // In landing order. Of the `sensitive` fields only counts are kept.
  void Add(const std::string& feed, std::vector<FeedPoint> points, const std::vector<FieldPath>& sensitive);
  // Those from `first` through `last`, in order and one at a time, since a year of a wide feed is large.
  void Visit(const std::string& feed, Span span, int64_t first, int64_t last,
             const std::function<void(int64_t position, const FeedPoint&)>& visit);

 private:
  FeedPoint Load(const std::string& feed, Span span, int64_t position);  // Empty if there is none.
  void Store(const std::string& feed, Span span, int64_t position, const FeedPoint& point);

  control::Tables& tables_;
};

}  // namespace weir::inspect
