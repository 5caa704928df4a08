#include "inspect/charts/chart_store.h"

#include <algorithm>
#include <map>

#include "profile/serializer.h"

namespace weir::inspect {
namespace {

int64_t DayNumber(Time time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}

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

std::optional<int64_t> IntegerIfAny(const store::Value& value) {
  return value.is_null() ? std::nullopt : std::optional(value.integer());
}

}  // namespace

ChartStore::ChartStore(store::Database& database) : database_(database) {}

void ChartStore::Add(const std::string& feed, std::vector<FeedPoint> points,
                     const std::vector<FieldPath>& sensitive) {
  if (points.empty()) return;
  database_.Transaction([&] {
    const int64_t before = Latest(feed, Span::kBatch).value_or(0);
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
    Trim(feed, Span::kBatch);
    Trim(feed, Span::kDay);
  });
}

void ChartStore::Clear(const std::string& feed) {
  database_.Execute("DELETE FROM chronicle WHERE feed = ?", {feed});
}

std::optional<int64_t> ChartStore::Latest(const std::string& feed, Span span) {
  const std::vector<store::Row> rows = database_.Query(
      "SELECT position, day FROM chronicle WHERE feed = ? AND span = 0 ORDER BY position DESC LIMIT 1",
      {feed});
  if (rows.empty()) return std::nullopt;
  return rows[0][span == Span::kBatch ? 0 : 1].integer();
}

std::optional<int64_t> ChartStore::Holding(const std::string& feed, Span span, Sequence batch) {
  return IntegerIfAny(
      database_.QueryValue("SELECT max(position) FROM chronicle WHERE feed = ? AND span = ? AND first_batch "
                           "<= ? AND last_batch >= ?",
                           {feed, static_cast<int>(span), batch, batch}));
}

void ChartStore::Visit(const std::string& feed, Span span, int64_t first, int64_t last,
                       const std::function<void(int64_t, const FeedPoint&)>& visit) {
  for (const store::Row& row : database_.Query("SELECT position FROM chronicle WHERE feed = ? AND span = ? "
                                               "AND position BETWEEN ? AND ? ORDER BY 1",
                                               {feed, static_cast<int>(span), first, last})) {
    const FeedPoint point = Load(feed, span, row[0].integer());
    if (point.batches != 0) visit(row[0].integer(), point);
  }
}

FeedPoint ChartStore::Load(const std::string& feed, Span span, int64_t position) {
  const store::Value saved =
      database_.QueryValue("SELECT tally FROM chronicle WHERE feed = ? AND span = ? AND position = ?",
                           {feed, static_cast<int>(span), position});
  FeedPoint point;
  if (!saved.is_null()) profile::Serializer::Read(saved.text(), point);
  return point;
}

void ChartStore::Store(const std::string& feed, Span span, int64_t position, const FeedPoint& point) {
  const std::string bytes = profile::Serializer::Write(point);
  database_.Execute(
      "INSERT INTO chronicle VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (feed, span, position) DO UPDATE SET "
      "first_batch = excluded.first_batch, last_batch = excluded.last_batch, tally = excluded.tally",
      {feed, static_cast<int>(span), position, point.first, point.last, DayNumber(point.time),
       store::Blob{bytes}});
}

void ChartStore::Trim(const std::string& feed, Span span) {
  const store::Value newest_to_go = database_.QueryValue(
      "SELECT position FROM chronicle WHERE feed = ? AND span = ? ORDER BY position DESC LIMIT 1 OFFSET ?",
      {feed, static_cast<int>(span), kKept});
  if (newest_to_go.is_null()) return;
  database_.Execute("DELETE FROM chronicle WHERE feed = ? AND span = ? AND position <= ?",
                    {feed, static_cast<int>(span), newest_to_go.integer()});
}

}  // namespace weir::inspect
