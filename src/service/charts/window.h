#pragma once

#include "inspect/charts/chart_store.h"

namespace weir::service {

// A run of a feed's batches or days, as the columns of a map or the points of a plot.
class Window {
 public:
  using Span = inspect::ChartStore::Span;

  // The latest batches, or the year that ends on the newest day. A day after `now` is the newest only while
  // the latest batch has it.
  static Window Latest(control::Tables& tables, const std::string& feed, Span span, Time now);
  // The batches on each side of this one; the days, if it is older than the batches kept.
  static Window Around(control::Tables& tables, const std::string& feed, Sequence batch, Time now);
  Window DaysThrough(Time time) const;  // All that are kept.

  // Reads the history. `visit` gets each column in order, as null for a day without a batch. Returns
  // {by, began, columns: [{name, time, batches, records, unreadable, stream, change}]}.
  Json Walk(const std::function<void(const inspect::FeedPoint*)>& visit);

 private:
  Window(control::Tables& tables, std::string feed) : charts_(tables), feed_(std::move(feed)) {}

  inspect::ChartStore charts_;
  std::string feed_;
  Span span_ = Span::kBatch;
  int64_t first_ = 0;
  int64_t last_ = -1;
  std::optional<int64_t> began_;
};

}  // namespace weir::service
