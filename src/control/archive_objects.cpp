#include "control/archive_objects.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace weir::control {
namespace {

ArchiveObjects::Problem FirstProblem(const std::vector<store::Row>& rows) {
  return rows.empty() ? ArchiveObjects::Problem()
                      : ArchiveObjects::Problem{rows[0][0].text(), rows[0][1].time()};
}

}  // namespace

std::string ArchiveObject::Key(int64_t revision) const {
  return fmt::format("feed={}/date={}/{:012}{}-{}", feed, day, first.value,
                     revision > 1 ? fmt::format(".{}", revision) : "", name);
}

ArchiveObjects::ArchiveObjects(store::Database& database) : database_(database) {}

std::vector<ArchiveObject> ArchiveObjects::Select(std::string_view condition, store::Parameters parameters) {
  std::vector<ArchiveObject> objects;
  for (const store::Row& row : database_.Query(
           fmt::format(
               "SELECT feed, first_batch, last_batch, bundle, day, name, due, revisions, stale, bytes, "
               "folded, latest FROM archive_objects WHERE {}",
               condition),
           parameters)) {
    objects.push_back({.feed = row[0].text(),
                       .first = {row[1].integer()},
                       .last = {row[2].integer()},
                       .bundle = row[3].integer() != 0,
                       .day = row[4].text(),
                       .name = row[5].text(),
                       .due = row[6].integer() != 0,
                       .revisions = row[7].integer(),
                       .stale = row[8].integer() != 0,
                       .bytes = row[9].integer(),
                       .folded = row[10].integer() != 0,
                       .latest = row[11].time()});
  }
  return objects;
}

void ArchiveObjects::Save(const ArchiveObject& object) {
  database_.Execute(
      "INSERT INTO archive_objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (feed, "
      "last_batch) DO "
      "UPDATE SET due = excluded.due, revisions = excluded.revisions, stale = excluded.stale, "
      "bytes = excluded.bytes, folded = excluded.folded, latest = excluded.latest",
      {object.feed, object.first, object.last, object.bundle, object.day, object.name, object.due,
       object.revisions, object.stale, object.bytes, object.folded, object.latest});
}

void ArchiveObjects::Forget(const ArchiveObject& object) {
  database_.Execute("DELETE FROM archive_objects WHERE feed = ? AND last_batch = ?",
                    {object.feed, object.last});
}

std::optional<ArchiveObject> ArchiveObjects::Holding(const std::string& feed, Sequence batch) {
  const std::vector<ArchiveObject> found = From(feed, batch, 1);
  return found.empty() || found[0].first > batch ? std::nullopt : std::optional(found[0]);
}

std::vector<ArchiveObject> ArchiveObjects::From(const std::string& feed, Sequence batch, int64_t limit) {
  return Select("feed = ? AND last_batch >= ? ORDER BY last_batch LIMIT ?", {feed, batch, limit});
}

std::vector<ArchiveObject> ArchiveObjects::Unfinished(const std::string& feed) {
  return Select("feed = ? AND due + stale > 0 ORDER BY last_batch", {feed});
}

Sequence ArchiveObjects::PlannedThrough(const std::string& feed) {
  return {
      database_.QueryValue("SELECT max(last_batch) FROM archive_objects WHERE feed = ?", {feed}).integer()};
}

Sequence ArchiveObjects::FoldedThrough(const std::string& feed) {
  return {database_
              .QueryValue("SELECT max(last_batch) FROM archive_objects WHERE feed = ? AND folded = 1", {feed})
              .integer()};
}

std::optional<ArchiveObject> ArchiveObjects::NextToFold(const std::string& feed) {
  const std::vector<ArchiveObject> found =
      Select("feed = ? AND bundle = 1 AND folded = 0 ORDER BY last_batch LIMIT 1", {feed});
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<Sequence> ArchiveObjects::FirstFoldedSince(const std::string& feed, Time time) {
  const std::vector<ArchiveObject> found =
      Select("feed = ? AND folded = 1 AND latest >= ? ORDER BY last_batch LIMIT 1", {feed, time});
  return found.empty() ? std::nullopt : std::optional(found[0].first);
}

ArchiveObjects::Totals ArchiveObjects::Written() {
  const store::Row row =
      database_.Query("SELECT count(*), CAST(sum(bytes) AS BIGINT) FROM archive_objects WHERE revisions > 0")
          .at(0);
  return {row[0].integer(), row[1].integer()};
}

std::string ArchiveObjects::Identity() {
  const auto stored = [&] { return database_.QueryValue("SELECT id FROM archive_identity").text(); };
  if (std::string id = stored(); !id.empty()) return id;
  database_.Execute("INSERT INTO archive_identity VALUES (1, ?) ON CONFLICT DO NOTHING",
                    {ToHex(RandomBytes(16))});
  return stored();
}

ArchiveObjects::Problem ArchiveObjects::ProblemOf(const std::string& feed) {
  return FirstProblem(database_.Query("SELECT message, at FROM archive_problems WHERE feed = ?", {feed}));
}

ArchiveObjects::Problem ArchiveObjects::AnyProblem() {
  return FirstProblem(database_.Query("SELECT message, at FROM archive_problems ORDER BY at DESC LIMIT 1"));
}

void ArchiveObjects::SetProblem(const std::string& feed, const Problem& problem) {
  database_.Transaction([&] {
    database_.Execute("DELETE FROM archive_problems WHERE feed = ?", {feed});
    if (!problem.message.empty())
      database_.Execute("INSERT INTO archive_problems VALUES (?, ?, ?)", {feed, problem.message, problem.at});
  });
}

}  // namespace weir::control
