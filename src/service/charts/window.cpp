#include "service/charts/window.h"

namespace weir::service {
namespace {

constexpr int64_t kLatestBatchesShown = 90;
constexpr int64_t kDaysShown = 366;
constexpr int64_t kShownOnEachSide = 40;
constexpr int64_t kDaysLookedBack = 10 * kDaysShown;

Json ColumnOf(const inspect::FeedPoint& point, bool by_day) {
  return Json::Object({{"name", by_day ? FormatDate(point.time) : point.name},
                       {"time", FormatTime(point.stream && !by_day ? point.arrived : point.time)},
                       {"batches", point.batches},
                       {"records", point.records},
                       {"unreadable", point.unreadable},
                       {"stream", point.stream},
                       {"change", point.trouble.begins}});
}

}  // namespace

Window Window::Latest(control::Tables& tables, const std::string& feed, Span span, Time now) {
  Window window(tables, feed);
  window.span_ = span;
  if (const std::optional<int64_t> last = tables.charts.Latest(feed, span)) {
    window.last_ = *last;
    for (const int64_t day : span == Span::kDay
                                 ? tables.charts.Positions(feed, span, *last, inspect::DayNumber(now) + 1)
                                 : std::vector<int64_t>())
      window.last_ = day;
    window.first_ = window.last_ - (span == Span::kDay ? kDaysShown : kLatestBatchesShown) + 1;
  }
  return window;
}

Window Window::Around(control::Tables& tables, const std::string& feed, Sequence batch, Time now) {
  Window window(tables, feed);
  for (const Span span : {Span::kBatch, Span::kDay}) {
    window.began_ = tables.charts.Holding(feed, span, batch);
    if (!window.began_) continue;
    window.span_ = span;
    window.first_ = *window.began_ - kShownOnEachSide;
    window.last_ = *window.began_ + kShownOnEachSide;
    return window;
  }
  return Latest(tables, feed, Span::kBatch, now);
}

Window Window::DaysThrough(Time time) const {
  Window days = *this;
  days.span_ = Span::kDay;
  days.last_ = inspect::DayNumber(time);
  days.first_ = days.last_ - kDaysLookedBack;
  return days;
}

Json Window::Walk(const std::function<void(const inspect::FeedPoint*)>& visit) {
  const bool by_day = span_ == Span::kDay;
  Json columns = Json::Array();
  Json began;
  std::optional<int64_t> next;
  charts_.Visit(feed_, span_, first_, last_, [&](int64_t position, const inspect::FeedPoint& point) {
    for (int64_t day = next.value_or(position); by_day && day < position; ++day) {
      columns.Push(ColumnOf({.time = Time(std::chrono::days(day))}, true));
      visit(nullptr);
    }
    next = position + 1;
    if (position == began_) began = columns.items().size();
    columns.Push(ColumnOf(point, by_day));
    visit(&point);
  });
  return Json::Object(
      {{"feed", feed_}, {"by", by_day ? "day" : "batch"}, {"began", began}, {"columns", columns}});
}

}  // namespace weir::service
