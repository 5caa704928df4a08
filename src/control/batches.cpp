#include "control/batches.h"

#include <map>

#include "base/error.h"

namespace weir::control {
namespace {

// A scope is stored as true for the whole batch, or as a list of paths.
std::string EncodeScope(const detect::Scope& scope) {
  Json fields = Json::Array();
  for (const FieldPath& field : scope.fields) fields.Push(field.str());
  return scope.whole_batch ? "true" : fields.Dump();
}

std::optional<detect::Scope> DecodeScope(const Json& stored) {
  if (stored.is_null()) return {};
  detect::Scope scope{.whole_batch = stored.is_bool()};
  for (const Json& field : stored.items()) scope.fields.push_back(FieldPath::Parse(field.text()));
  return scope;
}

Batch BatchFromRow(const store::Row& row) {
  return {.sequence = {row[0].integer()},
          .feed = row[1].text(),
          .name = row[2].text(),
          .sha256 = row[3].text(),
          .bytes = row[4].integer(),
          .arrived = row[5].time(),
          .stream = row[6].integer() != 0,
          .idempotency_key = row[7].text(),
          .location = {row[8].integer(), row[9].integer()},
          .offsets = row[20].is_null() ? std::nullopt
                                       : std::optional(log::Offsets{static_cast<int32_t>(row[20].integer()),
                                                                    row[21].integer(), row[22].integer(),
                                                                    row[23].integer()}),
          .in_topic = row[24].integer() != 0,
          .expired = row[10].integer() != 0,
          .archived = row[25].integer() != 0,
          .role = static_cast<Batch::Role>(row[11].integer()),
          .from = {row[12].integer()},
          .through = {row[13].integer()},
          .inspected = row[14].integer() != 0,
          .recheck = DecodeScope(row[15].json()),
          .time = row[16].time(),
          .records = row[17].integer(),
          .unreadable = row[18].integer(),
          .landed_sha256 = row[19].text(),
          .tag = row[26].text()};
}

}  // namespace

std::vector<Batch> Batches::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT sequence, feed, name, sha256, bytes, arrived, stream, idempotency_key, segment, start, "
      "expired, role, "
      "place_from, place_through, inspected, recheck, time, records, unreadable, landed_sha256, "
      "part, first_offset, end_offset, messages, in_topic, archived, tag FROM batches WHERE {}",
      condition);
  std::vector<Batch> batches;
  for (const store::Row& row : database_.Query(sql, parameters)) batches.push_back(BatchFromRow(row));
  return batches;
}

void Batches::Add(const Batch& batch, std::optional<log::Location> end) {
  const log::Offsets offsets = batch.offsets.value_or(log::Offsets());
  database_.Execute(
      "INSERT INTO batches (sequence, feed, name, sha256, bytes, arrived, stream, idempotency_key, segment, "
      "start, "
      "role, place_from, place_through, time, part, first_offset, end_offset, messages, in_topic, tag) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {batch.sequence,
       batch.feed,
       batch.name,
       batch.sha256,
       batch.bytes,
       batch.arrived,
       batch.stream,
       batch.idempotency_key.empty() ? store::Value() : batch.idempotency_key,
       batch.location.segment,
       batch.location.offset,
       static_cast<int>(batch.role),
       batch.from,
       batch.through,
       batch.time,
       batch.offsets ? store::Value(offsets.partition) : store::Value(),
       offsets.first,
       offsets.end,
       offsets.messages,
       batch.in_topic,
       batch.tag});
  if (!end) return;
  database_.Execute("UPDATE log_end SET sequence = ?, segment = ?, position = ?, last_sequence = ?",
                    {batch.sequence, end->segment, end->offset, batch.sequence});
}

// The row stays locked until the transaction ends, so workers commit their sequences in order.
Sequence Batches::NextSequence() {
  return {database_.QueryValue("UPDATE log_end SET last_sequence = last_sequence + 1 RETURNING last_sequence")
              .integer()};
}

log::Mark Batches::End() {
  const store::Row row = database_.Query("SELECT last_sequence, segment, position FROM log_end").at(0);
  return {{row[0].integer()}, {row[1].integer(), row[2].integer()}};
}

log::Mark Batches::EmbeddedEnd() {
  const store::Row row = database_.Query("SELECT sequence, segment, position FROM log_end").at(0);
  return {{row[0].integer()}, {row[1].integer(), row[2].integer()}};
}

Batch Batches::Get(Sequence sequence) {
  const std::vector<Batch> found = Select("sequence = ?", {sequence});
  if (found.empty()) Fail(ErrorCode::kNotFound, "the log has no batch number {}", sequence.value);
  return found.front();
}

std::optional<Batch> Batches::FirstFrom(Sequence sequence) {
  const std::vector<Batch> found = Select("sequence >= ? ORDER BY sequence LIMIT 1", {sequence});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<Batch> Batches::Named(const std::string& feed, const std::string& name) {
  return Select("feed = ? AND name = ? ORDER BY sequence", {feed, name});
}

std::optional<Batch> Batches::WithKey(const std::string& feed, const std::string& idempotency_key) {
  const std::vector<Batch> found = Select("feed = ? AND idempotency_key = ?", {feed, idempotency_key});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<Batch> Batches::Resends(const std::string& feed, Batch::Role role) {
  return Select("feed = ? AND role = ? ORDER BY sequence", {feed, static_cast<int>(role)});
}

std::vector<Batch> Batches::After(const std::string& feed, Sequence after, Sequence until, int64_t limit,
                                  const std::vector<Batch>& offered) {
  std::map<Sequence, Batch> resends;  // By first original. A later one covers the earlier, and wins.
  for (const Batch& resend : Resends(feed, Batch::Role::kResend)) resends[resend.from] = resend;
  for (const Batch& resend : offered) resends[resend.from] = resend;

  std::vector<Batch> batches;
  for (Batch& original :
       Select("feed = ? AND role = 0 AND sequence > ? AND sequence <= ? ORDER BY sequence LIMIT ?",
              {feed, after, until, limit})) {
    if (!batches.empty() && original.sequence <= batches.back().through) continue;
    const auto resend = resends.find(original.sequence);
    if (resend != resends.end() && resend->second.through > until) break;
    batches.push_back(resend == resends.end() ? std::move(original) : resend->second);
  }
  return batches;
}

std::vector<Batch> Batches::Latest(const std::string& feed, int64_t limit, Sequence before) {
  return Select("feed = ? AND role = 0 AND sequence < ? ORDER BY sequence DESC LIMIT ?",
                {feed, before, limit});
}

std::vector<Batch> Batches::OfPartition(const std::string& feed, int32_t partition, Sequence after,
                                        Sequence until, int64_t limit) {
  return Select("feed = ? AND part = ? AND sequence > ? AND sequence <= ? ORDER BY sequence LIMIT ?",
                {feed, partition, after, until, limit});
}

std::optional<Batch> Batches::AtOffset(const std::string& feed, int32_t partition, int64_t offset) {
  const std::vector<Batch> found = Select(
      "feed = ? AND part = ? AND end_offset > ? AND "
      "sequence > (SELECT since FROM partitions WHERE feed = ? AND part = ?) ORDER BY end_offset LIMIT 1",
      {feed, partition, offset, feed, partition});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<Batch> Batches::Unarchived(Sequence after, int64_t limit) {
  return Select("sequence > ? AND archived = 0 AND expired = 0 ORDER BY sequence LIMIT ?", {after, limit});
}

std::vector<Batch> Batches::Uninspected(const std::string& feed, int64_t limit) {
  return Select("feed = ? AND inspected = 0 AND role IN (0, 2) ORDER BY place_from LIMIT ?", {feed, limit});
}

int64_t Batches::Records(const std::string& feed, Sequence after, Sequence until) {
  const bool resent =
      !database_
           .QueryValue("SELECT 1 FROM batches WHERE feed = ? AND role = 2 AND place_from > ? LIMIT 1",
                       {feed, after})
           .is_null();
  if (!resent) {
    return database_
        .QueryValue(
            "SELECT sum(records) FROM batches WHERE feed = ? AND role = 0 AND sequence > ? AND sequence <= ?",
            {feed, after, until})
        .integer();
  }
  int64_t records = 0;
  for (const Batch& batch : After(feed, after, until)) records += batch.records;
  return records;
}

Sequence Batches::LastExpired(const std::string& feed) {
  return {database_
              .QueryValue(
                  "SELECT max(place_through) FROM batches WHERE feed = ? AND expired = 1 AND role IN (0, 2)",
                  {feed})
              .integer()};
}

void Batches::MarkInspected(Sequence sequence, const detect::Inspection& inspection) {
  database_.Execute(
      "UPDATE batches SET inspected = 1, recheck = NULL, time = ?, unreadable = ? WHERE sequence = ?",
      {inspection.time, inspection.unreadable, sequence});
}

void Batches::MarkForRecheck(const Batch& batch, detect::Scope scope) {
  if (!batch.inspected && !batch.recheck)
    return;  // Its first inspection is still to come, and judges everything.
  if (batch.recheck) {
    scope.whole_batch |= batch.recheck->whole_batch;
    scope.fields.insert(scope.fields.end(), batch.recheck->fields.begin(), batch.recheck->fields.end());
  }
  database_.Execute("UPDATE batches SET inspected = 0, recheck = ? WHERE sequence = ?",
                    {EncodeScope(scope), batch.sequence});
}

void Batches::SetRecords(Sequence sequence, int64_t records) {
  database_.Execute("UPDATE batches SET records = ? WHERE sequence = ?", {records, sequence});
}

void Batches::Restate(const Batch& left, const std::vector<detect::Stray>& strays) {
  database_.Execute(
      "UPDATE batches SET landed_sha256 = coalesce(landed_sha256, sha256), sha256 = ?, bytes = ?, "
      "messages = ?, records = ?, unreadable = ? WHERE sequence = ?",
      {left.sha256, left.bytes, left.offsets.value().messages, left.records, left.unreadable, left.sequence});
  database_.Execute("DELETE FROM strays WHERE sequence = ?", {left.sequence});
  AddStrays(left.sequence, strays);
}

void Batches::SetRole(Sequence sequence, Batch::Role role) {
  database_.Execute("UPDATE batches SET role = ? WHERE sequence = ?", {static_cast<int>(role), sequence});
}

void Batches::SetArchived(Sequence sequence) {
  database_.Execute("UPDATE batches SET archived = 1 WHERE sequence = ?", {sequence});
}

void Batches::AddStrays(Sequence sequence, const std::vector<detect::Stray>& strays) {
  for (const detect::Stray& stray : strays) {
    database_.Execute("INSERT INTO strays VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                      {sequence, stray.index, stray.line, stray.reason});
  }
}

std::vector<detect::Stray> Batches::Strays(Sequence sequence) {
  std::vector<detect::Stray> strays;
  for (const store::Row& row : database_.Query(
           "SELECT record, line, reason FROM strays WHERE sequence = ? ORDER BY record", {sequence})) {
    strays.push_back(
        {static_cast<uint64_t>(row[0].integer()), static_cast<uint64_t>(row[1].integer()), row[2].text()});
  }
  return strays;
}

Sequence Batches::FirstWithStrays(Sequence from) {
  const store::Value first =
      database_.QueryValue("SELECT min(sequence) FROM strays WHERE sequence >= ?", {from});
  return first.is_null() ? kEndOfLog : Sequence{first.integer()};
}

std::vector<std::string> Batches::FeedsAwaitingInspection() {
  std::vector<std::string> feeds;
  for (const store::Row& row :
       database_.Query("SELECT DISTINCT feed FROM batches WHERE inspected = 0 AND role IN (0, 2)"))
    feeds.push_back(row[0].text());
  return feeds;
}

int64_t Batches::CountUninspected(const std::string& feed) {
  return database_
      .QueryValue("SELECT count(*) FROM batches WHERE feed = ? AND inspected = 0 AND role = 0", {feed})
      .integer();
}

std::vector<std::string> Batches::FeedNames() {
  std::vector<std::string> feeds;
  for (std::string feed;; feeds.push_back(feed)) {
    feed = database_.QueryValue("SELECT min(feed) FROM batches WHERE feed > ?", {feed}).text();
    if (feed.empty()) return feeds;
  }
}

Sequence Batches::LastInspected(const std::string& feed) {
  return {database_
              .QueryValue("SELECT sequence FROM batches WHERE feed = ? AND role = 0 AND "
                          "inspected = 1 ORDER BY sequence DESC LIMIT 1",
                          {feed})
              .integer()};
}

void Batches::NoteErasure(Sequence sequence, const ErasedBatch& left) {
  database_.Execute(
      "UPDATE batches SET landed_sha256 = coalesce(landed_sha256, sha256), sha256 = ?, bytes = ?, "
      "records = ?, unreadable = ? WHERE sequence = ?",
      {left.sha256, left.bytes, left.records, left.unreadable, sequence});
  if (left.messages)
    database_.Execute("UPDATE batches SET messages = ? WHERE sequence = ?", {*left.messages, sequence});
}

void Batches::ClearStrays(Sequence sequence) {
  database_.Execute("DELETE FROM strays WHERE sequence = ?", {sequence});
}

}  // namespace weir::control
