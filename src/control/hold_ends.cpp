#include "control/hold_ends.h"

#include <fmt/core.h>

namespace weir::control {

void HoldEnds::Add(const HoldEnd& end) {
  const Incident& incident = end.incident;
  database_.Execute(
      "INSERT INTO hold_ends (incident, episode, began, last_seen, opened_at, resolution, product, sequence, "
      "lanes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {incident.id, incident.episode, incident.began, incident.last_seen, incident.opened_at,
       Name(incident.resolution), end.product, end.checkpoint.sequence, end.checkpoint.LanesToJson().Dump()});
}

std::vector<HoldEnd> HoldEnds::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT incident, (SELECT feed FROM incidents WHERE id = incident), episode, began, last_seen, "
      "opened_at, resolution, product, sequence, lanes, replayed, dismissed FROM hold_ends WHERE {} "
      "ORDER BY product, incident, episode",
      condition);
  std::vector<HoldEnd> ends;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    ends.push_back({.incident = {.id = {row[0].integer()},
                                 .feed = row[1].text(),
                                 .episode = row[2].integer(),
                                 .began = {row[3].integer()},
                                 .last_seen = {row[4].integer()},
                                 .opened_at = row[5].time(),
                                 .resolution = ParseResolution(row[6].text())},
                    .product = row[7].text(),
                    .checkpoint = {{row[8].integer()}},
                    .replayed = row[10].integer() != 0,
                    .dismissed = row[11].integer() != 0});
    ends.back().checkpoint.SetLanes(row[9].json());
  }
  return ends;
}

std::vector<HoldEnd> HoldEnds::Of(IncidentId incident) { return Select("incident = ?", {incident}); }

bool HoldEnds::Has(IncidentId incident, const std::string& product) {
  return !Select("incident = ? AND product = ?", {incident, product}).empty();
}

std::vector<HoldEnd> HoldEnds::Undismissed(const std::string& product) {
  return Select("product = ? AND dismissed = 0", {product});
}

void HoldEnds::NoteReplay(const std::string& product, const std::string& feed, Sequence from) {
  database_.Execute(
      "UPDATE hold_ends SET replayed = 1 WHERE product = ? AND incident IN (SELECT id FROM incidents WHERE "
      "feed = ?) AND NOT EXISTS (SELECT 1 FROM batches WHERE feed = ? AND role = 0 AND "
      "batches.sequence >= hold_ends.began AND batches.sequence < ?)",
      {product, feed, feed, from});
}

void HoldEnds::Dismiss(IncidentId incident, const std::string& product) {
  database_.Execute("UPDATE hold_ends SET dismissed = 1 WHERE incident = ? AND product = ?",
                    {incident, product});
}

}  // namespace weir::control
