#include "control/charts.h"

namespace weir::control {

void Charts::Save(const std::string& feed, Span span, int64_t position, const StoredPoint& point) {
  database_.Execute(
      "INSERT INTO chronicle VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (feed, span, position) DO UPDATE SET "
      "first_batch = excluded.first_batch, last_batch = excluded.last_batch, tally = excluded.tally",
      {feed, static_cast<int>(span), position, point.first, point.last, point.day, store::Blob{point.bytes}});
}

void Charts::SetBytes(const std::string& feed, Span span, int64_t position, const std::string& bytes) {
  database_.Execute("UPDATE chronicle SET tally = ? WHERE feed = ? AND span = ? AND position = ?",
                    {store::Blob{bytes}, feed, static_cast<int>(span), position});
}

void Charts::KeepLatest(const std::string& feed, Span span, int64_t count) {
  const store::Value newest_to_go = database_.QueryValue(
      "SELECT position FROM chronicle WHERE feed = ? AND span = ? ORDER BY position DESC LIMIT 1 OFFSET ?",
      {feed, static_cast<int>(span), count});
  if (newest_to_go.is_null()) return;
  database_.Execute("DELETE FROM chronicle WHERE feed = ? AND span = ? AND position <= ?",
                    {feed, static_cast<int>(span), newest_to_go.integer()});
}

void Charts::Clear(const std::string& feed) {
  database_.Execute("DELETE FROM chronicle WHERE feed = ?", {feed});
}

std::optional<int64_t> Charts::Latest(const std::string& feed, Span span) {
  const std::vector<store::Row> rows = database_.Query(
      "SELECT position, day FROM chronicle WHERE feed = ? AND span = 0 ORDER BY position DESC LIMIT 1",
      {feed});
  if (rows.empty()) return std::nullopt;
  return rows[0][span == Span::kBatch ? 0 : 1].integer();
}

std::optional<int64_t> Charts::Holding(const std::string& feed, Span span, Sequence batch) {
  const std::set<int64_t> positions = AllHolding(feed, span, batch);
  return positions.empty() ? std::nullopt : std::optional(*positions.rbegin());
}

std::set<int64_t> Charts::AllHolding(const std::string& feed, Span span, Sequence batch) {
  std::set<int64_t> positions;
  for (const store::Row& row : database_.Query("SELECT position FROM chronicle WHERE feed = ? AND span = ? "
                                               "AND first_batch <= ? AND last_batch >= ?",
                                               {feed, static_cast<int>(span), batch, batch}))
    positions.insert(row[0].integer());
  return positions;
}

std::vector<int64_t> Charts::Positions(const std::string& feed, Span span, int64_t first, int64_t last) {
  std::vector<int64_t> positions;
  for (const store::Row& row : database_.Query("SELECT position FROM chronicle WHERE feed = ? AND span = ? "
                                               "AND position BETWEEN ? AND ? ORDER BY 1",
                                               {feed, static_cast<int>(span), first, last})) {
    positions.push_back(row[0].integer());
  }
  return positions;
}

std::optional<std::string> Charts::Bytes(const std::string& feed, Span span, int64_t position) {
  return database_
      .QueryValue("SELECT tally FROM chronicle WHERE feed = ? AND span = ? AND position = ?",
                  {feed, static_cast<int>(span), position})
      .TextIfAny();
}

}  // namespace weir::control
