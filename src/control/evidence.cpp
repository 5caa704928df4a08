#include "control/evidence.h"

namespace weir::control {

void Evidence::AddTrial(const Trial& trial) {
  database_.Execute("INSERT INTO trials SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ?, ?, ? FROM trials",
                    {trial.incident, trial.episode, trial.sha256, trial.passed, trial.epoch, trial.pin,
                     trial.holds, trial.report.Dump()});
}

std::vector<Trial> Evidence::Trials(const Incident& incident) {
  std::vector<Trial> trials;
  for (const store::Row& row : database_.Query("SELECT sha256, passed, epoch, pin, holds, report FROM trials "
                                               "WHERE incident = ? AND episode = ? ORDER BY id DESC",
                                               {incident.id, incident.episode})) {
    trials.push_back({incident.id,
                      incident.episode,
                      row[0].text(),
                      row[1].integer() != 0,
                      row[2].integer(),
                      {row[3].integer()},
                      row[4].text(),
                      row[5].json()});
  }
  return trials;
}

void Evidence::SetOwed(IncidentId incident, const std::vector<Owed>& owed) {
  database_.Execute("DELETE FROM owed WHERE incident = ?", {incident});
  for (const Owed& one : owed) {
    database_.Execute("INSERT INTO owed VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                      {incident, one.product, one.feed, one.sequence, one.place, one.records, one.sha256});
  }
}

std::vector<Owed> Evidence::OwedBy(IncidentId incident) {
  std::vector<Owed> owed;
  for (const store::Row& row : database_.Query("SELECT product, feed, sequence, place, records, sha256, "
                                               "delivered_records, delivered_sha256 FROM owed "
                                               "WHERE incident = ? ORDER BY product, sequence",
                                               {incident})) {
    owed.push_back({row[0].text(),
                    row[1].text(),
                    {row[2].integer()},
                    {row[3].integer()},
                    row[4].integer(),
                    row[5].text(),
                    !row[6].is_null(),
                    row[6].integer(),
                    row[7].text()});
  }
  return owed;
}

bool Evidence::IsOwed(const std::string& product, Sequence sequence) {
  return !database_
              .Query("SELECT 1 FROM owed WHERE product = ? AND sequence = ? AND delivered_records IS NULL",
                     {product, sequence})
              .empty();
}

Sequence Evidence::LastOwedTo(const std::string& product) {
  return {database_
              .QueryValue("SELECT max(place) FROM owed WHERE product = ? AND delivered_records IS NULL",
                          {product})
              .integer()};
}

void Evidence::MarkDelivered(const std::string& product, Sequence sequence, int64_t records,
                             const std::string& sha256) {
  database_.Execute(
      "UPDATE owed SET delivered_records = ?, delivered_sha256 = ? WHERE product = ? AND sequence = ? AND "
      "delivered_records IS NULL",
      {records, sha256, product, sequence});
}

void Evidence::CancelOwedOnFeed(const std::string& feed) {
  database_.Execute("DELETE FROM owed WHERE feed = ? AND delivered_records IS NULL", {feed});
}

void Evidence::CancelOwedTo(const std::string& product) {
  database_.Execute("DELETE FROM owed WHERE product = ? AND delivered_records IS NULL", {product});
}

}  // namespace weir::control
