#include "inspect/charts/chart_store.h"

#include <algorithm>
#include <map>

#include "profile/serializer.h"

namespace weir::inspect {
namespace {

// A stream's pieces share a point for a minute, but a change starts a new one, so that its start shows.
bool ContinuesMinute(const FeedPoint& open, const FeedPoint& next) {
  const auto minute = [](Time time) { return std::chrono::floor<std::chrono::minutes>(time); };
  return open.stream && next.stream && minute(open.arrived) == minute(next.arrived) && !next.HasNews();
}

void DropMedians(FeedPoint& point, const std::vector<FieldPath>& sensitive) {
  for (FieldPoint& field : point.fields) {
    if (field.numbers == 0) continue;
    const FieldPath path = FieldPath::Parse(field.path);
    if (std::none_of(sensitive.begin(), sensitive.end(),
                     [&](const FieldPath& one) { return one.Covers(path); }))
      continue;
    field.numbers = 0;
    field.median = 0;
  }
}

}  // namespace

int64_t DayNumber(Time time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}

void ChartStore::Add(const std::string& feed, std::vector<FeedPoint> points,
                     const std::vector<FieldPath>& sensitive) {
  if (points.empty()) return;
  tables_.database.Transaction([&] {
    const int64_t before = tables_.charts.Latest(feed, Span::kBatch).value_or(0);
    int64_t position = before;
    FeedPoint open = points.front().stream ? Load(feed, Span::kBatch, position) : FeedPoint();
    std::map<int64_t, FeedPoint> days;
    for (FeedPoint& point : points) {
      if (!sensitive.empty()) DropMedians(point, sensitive);
      const auto [day, fresh] = days.try_emplace(DayNumber(point.time));
      if (fresh) day->second = Load(feed, Span::kDay, day->first);
      day->second.Merge(point);
      if (ContinuesMinute(open, point)) {
        open.Merge(point);
        continue;
      }
      if (open.batches != 0) Store(feed, Span::kBatch, position, open);
      open = std::move(point);
      ++position;
    }
    Store(feed, Span::kBatch, position, open);
    for (auto& [number, day] : days) Store(feed, Span::kDay, number, day);
    if (position == before) return;
    tables_.charts.KeepLatest(feed, Span::kBatch, kKept);
    tables_.charts.KeepLatest(feed, Span::kDay, kKept);
  });
}

void ChartStore::Visit(const std::string& feed, Span span, int64_t first, int64_t last,
                       const std::function<void(int64_t, const FeedPoint&)>& visit) {
  for (const int64_t position : tables_.charts.Positions(feed, span, first, last)) {
    const FeedPoint point = Load(feed, span, position);
    if (point.batches != 0) visit(position, point);
  }
}

FeedPoint ChartStore::Load(const std::string& feed, Span span, int64_t position) {
  FeedPoint point;
  if (const auto saved = tables_.charts.Bytes(feed, span, position)) profile::Serializer::Read(*saved, point);
  return point;
}

void ChartStore::Store(const std::string& feed, Span span, int64_t position, const FeedPoint& point) {
  tables_.charts.Save(feed, span, position,
                      {point.first, point.last, DayNumber(point.time), profile::Serializer::Write(point)});
}

}  // namespace weir::inspect
