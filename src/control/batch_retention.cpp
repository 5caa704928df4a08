#include "control/batch_retention.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::control {
namespace {

// Reports and decisions look these batches up.
constexpr std::string_view kReferredBatches =
    "SELECT coalesce(began, 0) FROM incidents UNION SELECT coalesce(last_seen, 0) FROM incidents "
    "UNION SELECT began FROM hold_ends UNION SELECT last_seen FROM hold_ends "
    "UNION SELECT at FROM holds UNION SELECT covers_from FROM repairs "
    "UNION SELECT coalesce(covers_through, 0) FROM repairs UNION SELECT sequence FROM checkpoints "
    "UNION SELECT place_from FROM batches WHERE feed = ? AND role > 0 "
    "UNION SELECT place_through FROM batches WHERE feed = ? AND role > 0";

// Not the idempotency key: a row is dropped only once that may be forgotten. Nothing here quotes a record,
// so erasure has nothing to chase.
constexpr std::string_view kFoldedColumns =
    "sequence,feed,name,sha256,bytes,arrived,stream,segment,start,expired,role,place_from,place_through,"
    "inspected,time,records,unreadable,landed_sha256,part,first_offset,end_offset,messages,in_topic,archived";

Json RowsAsJson(const std::vector<store::Row>& rows) {
  Json all = Json::Array();
  for (const store::Row& row : rows) {
    Json& values = all.Push(Json::Array());
    for (const store::Value& value : row) {
      const bool number = value.type() == store::Value::Type::kInteger;
      values.Push(value.is_null() ? Json() : (number ? Json(value.integer()) : Json(value.text())));
    }
  }
  return all;
}

void InsertFoldedRow(store::Database& database, const Json& row) {
  const auto at = [&](size_t column) {
    const Json& value = row.At(column);
    return value.is_null() ? store::Value()
                           : (value.is_number() ? store::Value(value.AsInt()) : value.text());
  };
  database.Execute(
      fmt::format("INSERT INTO batches ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                  "?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                  kFoldedColumns),
      {at(0),  at(1),  at(2),  at(3),  at(4),  at(5),  at(6),  at(7),  at(8),  at(9),  at(10), at(11),
       at(12), at(13), at(14), at(15), at(16), at(17), at(18), at(19), at(20), at(21), at(22), at(23)});
}

std::vector<Sequence> SequencesIn(const std::vector<store::Row>& rows) {
  std::vector<Sequence> sequences;
  sequences.reserve(rows.size());
  for (const store::Row& row : rows) sequences.push_back({row[0].integer()});
  return sequences;
}

}  // namespace

bool BatchRetention::AnyEmbedded(Sequence first, Sequence last) {
  return !database_
              .Query(
                  "SELECT 1 FROM batches WHERE sequence BETWEEN ? AND ? AND expired = 0 AND in_topic = 0 "
                  "LIMIT 1",
                  {first, last})
              .empty();
}

Sequence BatchRetention::NextEmbedded(Sequence after) {
  return {
      database_
          .QueryValue("SELECT min(sequence) FROM batches WHERE sequence > ? AND expired = 0 AND in_topic = 0",
                      {after})
          .integer()};
}

bool BatchRetention::IsUnexpired(Sequence sequence) {
  return !database_.Query("SELECT 1 FROM batches WHERE sequence = ? AND expired = 0", {sequence}).empty();
}

std::vector<BatchCopies> BatchRetention::CopiesOf(const std::string& feed) {
  std::vector<BatchCopies> copies;
  for (const store::Row& row : database_.Query(
           "SELECT sequence, expired + in_topic, archived FROM batches WHERE feed = ? ORDER BY sequence",
           {feed}))
    copies.push_back({{row[0].integer()}, row[1].integer() == 0, row[2].integer() != 0});
  return copies;
}

std::optional<Sequence> BatchRetention::FirstArrivedAfter(const std::string& feed, Time time) {
  const store::Value first = database_.QueryValue(
      "SELECT sequence FROM batches WHERE feed = ? AND role = 0 AND arrived > ? ORDER BY sequence LIMIT 1",
      {feed, time});
  return first.is_null() ? std::nullopt : std::optional(Sequence{first.integer()});
}

Sequence BatchRetention::LastGone(const std::string& feed) {
  return {database_
              .QueryValue(
                  "SELECT max(place_through) FROM batches WHERE feed = ? AND expired = 1 AND archived = 0 "
                  "AND role IN (0, 2)",
                  {feed})
              .integer()};
}

int64_t BatchRetention::ExpireEmbedded(Sequence first, Sequence last) {
  return database_.Execute(
      "UPDATE batches SET expired = 1 WHERE sequence BETWEEN ? AND ? AND expired = 0 AND in_topic = 0",
      {first, last});
}

int64_t BatchRetention::ExpireInTopic(const std::string& feed, int32_t partition, Sequence before) {
  return database_.Execute(
      "UPDATE batches SET expired = 1 WHERE feed = ? AND part = ? AND sequence < ? AND in_topic = 1 AND "
      "expired = 0",
      {feed, partition, before});
}

void BatchRetention::DropStraysOfGone(Sequence through) {
  database_.Execute(
      "DELETE FROM strays WHERE sequence <= ? AND EXISTS (SELECT 1 FROM batches WHERE batches.sequence = "
      "strays.sequence AND expired = 1 AND archived = 0)",
      {through});
}

std::vector<WaitingBatch> BatchRetention::WaitingAfter(const std::string& feed, Sequence after,
                                                       int64_t limit) {
  std::vector<WaitingBatch> waiting;
  // In two parts, so that each follows an index.
  for (const store::Row& row : database_.Query(
           "SELECT * FROM (SELECT sequence, stream, bytes, arrived FROM batches WHERE feed = ? AND role = 0 "
           "AND sequence > ? AND expired = 0 ORDER BY sequence LIMIT ?) AS ordinary UNION ALL "
           "SELECT sequence, stream, bytes, arrived FROM batches WHERE feed = ? AND role > 0 "
           "AND sequence > ? AND expired = 0 ORDER BY 1 LIMIT ?",
           {feed, after, limit, feed, after, limit})) {
    waiting.push_back({{row[0].integer()}, row[1].integer() != 0, row[2].integer(), row[3].time()});
  }
  return waiting;
}

std::vector<Sequence> BatchRetention::Between(const std::string& feed, Sequence first, Sequence last) {
  return SequencesIn(
      database_.Query("SELECT sequence FROM batches WHERE sequence BETWEEN ? AND ? AND feed = ? ORDER BY 1",
                      {first, last, feed}));
}

int64_t BatchRetention::CountUnarchived(const std::string& feed, Sequence from) {
  return database_
      .QueryValue(
          "SELECT count(*) FROM batches WHERE feed = ? AND role IN (0, 1, 2, 3) AND sequence >= ? "
          "AND archived = 0 AND expired = 0",
          {feed, from})
      .integer();
}

std::optional<FoldedRows> BatchRetention::Fold(const std::string& feed, Sequence first, Sequence last) {
  const auto select = [&](std::string_view what) {
    return database_.Query(fmt::format("SELECT {} WHERE sequence BETWEEN ? AND ? AND feed = ?", what),
                           {first, last, feed});
  };
  const store::Row summary = select("min(expired), max(time) FROM batches").at(0);
  if (!summary[0].is_null() && summary[0].integer() == 0) return std::nullopt;
  return FoldedRows{Split(kFoldedColumns, ','),
                    RowsAsJson(select(fmt::format("{} FROM batches", kFoldedColumns))),
                    RowsAsJson(select("sequence, record, line FROM strays JOIN batches USING (sequence)")),
                    summary[1].time()};
}

void BatchRetention::Unfold(const Json& batches) {
  for (const Json& row : batches.items()) InsertFoldedRow(database_, row);
}

std::vector<Sequence> BatchRetention::Prunable(const std::string& feed, const PruningLimits& limits) {
  const std::string sql = fmt::format(
      "SELECT sequence FROM batches WHERE feed = ? AND place_through < ? AND expired = 1 AND stream = 1 "
      "AND {} AND (archived = 0 OR sequence <= ?) AND sequence <> ? "
      "AND sequence NOT IN ({}) ORDER BY place_through LIMIT ?",
      limits.keys_through ? "(idempotency_key IS NULL OR arrived <= ?)"
                          : "idempotency_key IS NULL AND arrived <= ?",
      kReferredBatches);
  const int64_t arrived = limits.keys_through ? ToMillis(*limits.keys_through) : INT64_MAX;
  return SequencesIn(database_.Query(
      sql, {feed, limits.before, arrived, limits.folded, limits.spared, feed, feed, limits.rows}));
}

void BatchRetention::Prune(const std::vector<Sequence>& sequences) {
  database_.Transaction([&] {
    for (const Sequence sequence : sequences) {
      database_.Execute("DELETE FROM batches WHERE sequence = ?", {sequence});
      database_.Execute("DELETE FROM strays WHERE sequence = ?", {sequence});
    }
  });
}

}  // namespace weir::control
