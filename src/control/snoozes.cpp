#include "control/snoozes.h"

#include <fmt/core.h>

namespace weir::control {

void Snoozes::Save(Snooze& snooze) {
  if (snooze.id == 0) snooze.id = database_.QueryValue("SELECT max(id) FROM snoozes").integer() + 1;
  database_.Execute(
      "INSERT INTO snoozes VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
      "reason = excluded.reason, actor = excluded.actor, ends_at = excluded.ends_at, ended = excluded.ended",
      {snooze.id, snooze.feed, snooze.field ? snooze.field->str() : "", snooze.reason, snooze.by,
       snooze.since, snooze.until, snooze.ended});
}

std::vector<Snooze> Snoozes::Select(std::string_view condition, const std::string& feed) {
  const std::string sql = fmt::format(
      "SELECT id, feed, field, reason, actor, began_at, ends_at, ended FROM snoozes WHERE ? IN (feed, '') {} "
      "ORDER BY id",
      condition);
  std::vector<Snooze> snoozes;
  for (const store::Row& row : database_.Query(sql, {feed})) {
    snoozes.push_back(
        {.id = row[0].integer(),
         .feed = row[1].text(),
         .field = row[2].text().empty() ? std::nullopt : std::optional(FieldPath::Parse(row[2].text())),
         .reason = row[3].text(),
         .by = row[4].text(),
         .since = row[5].time(),
         .until = row[6].time(),
         .ended = row[7].integer() != 0});
  }
  return snoozes;
}

std::vector<Snooze> Snoozes::Of(const std::string& feed) { return Select("", feed); }
std::vector<Snooze> Snoozes::Unended(const std::string& feed) { return Select("AND ended = 0", feed); }

}  // namespace weir::control
