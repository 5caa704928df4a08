#include "control/topics.h"

namespace weir::control {

std::optional<std::string> Topics::Produced(const std::string& feed, const std::string& name) {
  return database_.QueryValue("SELECT sha256 FROM produced WHERE feed = ? AND name = ?", {feed, name})
      .TextIfAny();
}

void Topics::AddProduced(const std::string& feed, const std::string& name, const std::string& sha256) {
  database_.Execute("INSERT INTO produced VALUES (?, ?, ?)", {feed, name, sha256});
}

Time Topics::NoteOpenTransaction(const std::string& feed, int32_t partition, int64_t stable, Time now) {
  database_.Execute(
      "INSERT INTO open_transactions VALUES (?, ?, ?, ?) ON CONFLICT (feed, part) DO UPDATE SET "
      "stable = excluded.stable, since = excluded.since WHERE open_transactions.stable <> excluded.stable",
      {feed, partition, stable, now});
  return database_
      .QueryValue("SELECT since FROM open_transactions WHERE feed = ? AND part = ?", {feed, partition})
      .time();
}

void Topics::ForgetOpenTransaction(const std::string& feed, int32_t partition) {
  database_.Execute("DELETE FROM open_transactions WHERE feed = ? AND part = ?", {feed, partition});
}

Json Topics::LastWatched(const std::string& feed) {
  return database_.QueryValue("SELECT seen FROM topic_watch WHERE feed = ?", {feed}).json();
}

void Topics::SetLastWatched(const std::string& feed, const Json& seen) {
  database_.Execute(
      "INSERT INTO topic_watch VALUES (?, ?) ON CONFLICT (feed) DO UPDATE SET seen = excluded.seen",
      {feed, seen.Dump()});
}

}  // namespace weir::control
