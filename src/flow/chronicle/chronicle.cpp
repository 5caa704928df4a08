#include "flow/chronicle/chronicle.h"

#include <algorithm>
#include <map>

#include "profile/serializer.h"

namespace weir::flow {
namespace {

int64_t DayNumber(Time time) {
  return std::chrono::floor<std::chrono::days>(time).time_since_epoch().count();
}

// A stream's pieces share a tally for a minute, but a change starts a new one, so that its start shows.
bool ContinuesMinute(const FeedTally& open, const FeedTally& next) {
  const auto minute = [](Time time) { return std::chrono::floor<std::chrono::minutes>(time); };
  return open.stream && next.stream && minute(open.arrived) == minute(next.arrived) && !next.HasNews();
}

void DropMedians(FeedTally& tally, const std::vector<FieldPath>& sensitive) {
  for (FieldTally& field : tally.fields) {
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

Chronicle::Chronicle(store::Database& database) : database_(database) {}

void Chronicle::Add(const std::string& feed, std::vector<FeedTally> tallies,
                    const std::vector<FieldPath>& sensitive) {
  if (tallies.empty()) return;
  database_.Transaction([&] {
    const int64_t before = Latest(feed, Span::kBatch).value_or(0);
    int64_t position = before;
    FeedTally open = tallies.front().stream ? Load(feed, Span::kBatch, position) : FeedTally();
    std::map<int64_t, FeedTally> days;
    for (FeedTally& tally : tallies) {
      if (!sensitive.empty()) DropMedians(tally, sensitive);
      const auto [day, fresh] = days.try_emplace(DayNumber(tally.time));
      if (fresh) day->second = Load(feed, Span::kDay, day->first);
      day->second.Merge(tally);
      if (ContinuesMinute(open, tally)) {
        open.Merge(tally);
        continue;
      }
      if (open.batches != 0) Store(feed, Span::kBatch, position, open);
      open = std::move(tally);
      ++position;
    }
    Store(feed, Span::kBatch, position, open);
    for (auto& [number, day] : days) Store(feed, Span::kDay, number, day);
    if (position == before) return;
    Trim(feed, Span::kBatch);
    Trim(feed, Span::kDay);
  });
}

void Chronicle::Clear(const std::string& feed) {
  database_.Execute("DELETE FROM chronicle WHERE feed = ?", {feed});
}

std::optional<int64_t> Chronicle::Latest(const std::string& feed, Span span) {
  const std::vector<store::Row> rows = database_.Query(
      "SELECT position, day FROM chronicle WHERE feed = ? AND span = 0 ORDER BY position DESC LIMIT 1",
      {feed});
  if (rows.empty()) return std::nullopt;
  return rows[0][span == Span::kBatch ? 0 : 1].integer();
}

std::optional<int64_t> Chronicle::Holding(const std::string& feed, Span span, Sequence batch) {
  return IntegerIfAny(
      database_.QueryValue("SELECT max(position) FROM chronicle WHERE feed = ? AND span = ? AND first_batch "
                           "<= ? AND last_batch >= ?",
                           {feed, static_cast<int>(span), batch, batch}));
}

void Chronicle::Visit(const std::string& feed, Span span, int64_t first, int64_t last,
                      const std::function<void(int64_t, const FeedTally&)>& visit) {
  for (const store::Row& row : database_.Query("SELECT position FROM chronicle WHERE feed = ? AND span = ? "
                                               "AND position BETWEEN ? AND ? ORDER BY 1",
                                               {feed, static_cast<int>(span), first, last})) {
    const FeedTally tally = Load(feed, span, row[0].integer());
    if (tally.batches != 0) visit(row[0].integer(), tally);
  }
}

FeedTally Chronicle::Load(const std::string& feed, Span span, int64_t position) {
  const store::Value saved =
      database_.QueryValue("SELECT tally FROM chronicle WHERE feed = ? AND span = ? AND position = ?",
                           {feed, static_cast<int>(span), position});
  FeedTally tally;
  if (!saved.is_null()) profile::Serializer::Read(saved.text(), tally);
  return tally;
}

void Chronicle::Store(const std::string& feed, Span span, int64_t position, const FeedTally& tally) {
  const std::string bytes = profile::Serializer::Write(tally);
  database_.Execute(
      "INSERT INTO chronicle VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (feed, span, position) DO UPDATE SET "
      "first_batch = excluded.first_batch, last_batch = excluded.last_batch, tally = excluded.tally",
      {feed, static_cast<int>(span), position, tally.first, tally.last, DayNumber(tally.time),
       store::Blob{bytes}});
}

void Chronicle::Trim(const std::string& feed, Span span) {
  const store::Value newest_to_go = database_.QueryValue(
      "SELECT position FROM chronicle WHERE feed = ? AND span = ? ORDER BY position DESC LIMIT 1 OFFSET ?",
      {feed, static_cast<int>(span), kKept});
  if (newest_to_go.is_null()) return;
  database_.Execute("DELETE FROM chronicle WHERE feed = ? AND span = ? AND position <= ?",
                    {feed, static_cast<int>(span), newest_to_go.integer()});
}

}  // namespace weir::flow
