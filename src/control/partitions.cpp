#include "control/partitions.h"

#include <fmt/core.h>

#include "base/error.h"

namespace weir::control {

std::vector<Partition> Partitions::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT part, topic, next_offset, epoch, owner, witness_offset, witness_hash, since FROM partitions "
      "WHERE topic <> '' AND {} ORDER BY part",
      condition);
  std::vector<Partition> partitions;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    partitions.push_back({.number = static_cast<int32_t>(row[0].integer()),
                          .topic = row[1].text(),
                          .next = row[2].integer(),
                          .epoch = row[3].integer(),
                          .owner = row[4].text(),
                          .fingerprint = {row[5].integer(), row[6].integer()},
                          .since = {row[7].integer()}});
  }
  return partitions;
}

std::vector<Partition> Partitions::Of(const std::string& feed) { return Select("feed = ?", {feed}); }

std::optional<Partition> Partitions::Find(const std::string& feed, int32_t number) {
  const std::vector<Partition> found = Select("feed = ? AND part = ?", {feed, number});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// A row without a topic is what Restart left of an earlier topic's partition. It keeps the epoch.
void Partitions::Add(const std::string& feed, const Partition& partition) {
  database_.Execute(
      "INSERT INTO partitions VALUES (?, ?, ?, ?, 0, '', -1, 0, ?) ON CONFLICT (feed, part) DO UPDATE SET "
      "topic = excluded.topic, next_offset = excluded.next_offset, since = excluded.since "
      "WHERE partitions.topic = ''",
      {feed, partition.number, partition.topic, partition.next, partition.since});
}

void Partitions::Restart(const std::string& feed, const std::vector<Partition>& partitions) {
  database_.Execute(
      "UPDATE partitions SET topic = '', epoch = epoch + 1, owner = '', witness_offset = -1 WHERE feed = ?",
      {feed});
  for (const Partition& partition : partitions) Add(feed, partition);
}

Partition Partitions::Claim(const std::string& feed, int32_t number, const std::string& owner) {
  std::optional<Partition> claimed;
  database_.Transaction([&] {
    database_.Execute("UPDATE partitions SET epoch = epoch + 1, owner = ? WHERE feed = ? AND part = ?",
                      {owner, feed, number});
    claimed = Find(feed, number);
  });
  if (!claimed) Fail(ErrorCode::kNotFound, "{} has no partition {}", feed, number);
  return *claimed;
}

bool Partitions::Holds(const std::string& feed, int32_t number, int64_t epoch, int64_t next) {
  return database_.Execute(
             "UPDATE partitions SET epoch = epoch WHERE feed = ? AND part = ? AND epoch = ? AND next_offset "
             "= ?",
             {feed, number, epoch, next}) == 1;
}

void Partitions::Advance(const std::string& feed, int32_t number, int64_t next) {
  database_.Execute("UPDATE partitions SET next_offset = ? WHERE feed = ? AND part = ?",
                    {next, feed, number});
}

void Partitions::SetFingerprint(const std::string& feed, int32_t number, const Fingerprint& fingerprint) {
  database_.Execute("UPDATE partitions SET witness_offset = ?, witness_hash = ? WHERE feed = ? AND part = ?",
                    {fingerprint.offset, fingerprint.hash, feed, number});
}

PartitionOffsets Partitions::OffsetsAt(const std::string& feed, Sequence place) {
  PartitionOffsets offsets;
  for (const store::Row& row : database_.Query(
           "SELECT p.part, coalesce((SELECT b.first_offset FROM batches b WHERE b.feed = p.feed AND "
           "b.part = p.part AND b.sequence >= ? AND b.sequence > p.since ORDER BY b.sequence LIMIT 1), "
           "p.next_offset) FROM partitions p WHERE p.feed = ? AND p.topic <> ''",
           {place, feed})) {
    offsets[static_cast<int32_t>(row[0].integer())] = row[1].integer();
  }
  return offsets;
}

PartitionOffsets Partitions::FirstBad(const Incident& incident) {
  PartitionOffsets offsets;
  for (const store::Row& row :
       database_.Query("SELECT part, first_offset FROM bad_offsets WHERE incident = ? AND episode = ?",
                       {incident.id, incident.episode})) {
    offsets[static_cast<int32_t>(row[0].integer())] = row[1].integer();
  }
  return offsets;
}

void Partitions::NoteBad(const Incident& incident, int32_t number, int64_t offset) {
  database_.Execute(
      "INSERT INTO bad_offsets VALUES (?, ?, ?, ?) ON CONFLICT (incident, episode, part) DO UPDATE SET "
      "first_offset = excluded.first_offset WHERE excluded.first_offset < bad_offsets.first_offset",
      {incident.id, incident.episode, number, offset});
}

}  // namespace weir::control
