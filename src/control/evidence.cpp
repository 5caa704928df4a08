#include "control/evidence.h"

namespace weir::control {

void Evidence::AddShadowRun(const ShadowRun& run) {
  database_.Execute("INSERT INTO trials SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ?, ?, ? FROM trials",
                    {run.incident, run.episode, run.result.sha256, run.result.passed, run.epoch,
                     run.result.pin, run.holds, ToJson(run.result).Dump()});
}

std::vector<ShadowRun> Evidence::ShadowRuns(const Incident& incident) {
  std::vector<ShadowRun> runs;
  for (const store::Row& row : database_.Query(
           "SELECT epoch, holds, report FROM trials WHERE incident = ? AND episode = ? ORDER BY id DESC",
           {incident.id, incident.episode})) {
    runs.push_back({incident.id, incident.episode, row[0].integer(), row[1].text(),
                    ShadowResultFromJson(row[2].json())});
  }
  return runs;
}

void Evidence::SetPromised(IncidentId incident, const std::vector<PromisedBatch>& promised) {
  database_.Execute("DELETE FROM owed WHERE incident = ?", {incident});
  for (const PromisedBatch& one : promised) {
    database_.Execute("INSERT INTO owed VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                      {incident, one.product, one.feed, one.sequence, one.place, one.records, one.sha256});
  }
}

std::vector<PromisedBatch> Evidence::PromisedBy(IncidentId incident) {
  std::vector<PromisedBatch> promised;
  for (const store::Row& row : database_.Query("SELECT product, feed, sequence, place, records, sha256, "
                                               "delivered_records, delivered_sha256 FROM owed "
                                               "WHERE incident = ? ORDER BY product, sequence",
                                               {incident})) {
    promised.push_back({row[0].text(),
                        row[1].text(),
                        {row[2].integer()},
                        {row[3].integer()},
                        row[4].integer(),
                        row[5].text(),
                        /*head_records=*/0,
                        !row[6].is_null(),
                        row[6].integer(),
                        row[7].text()});
  }
  return promised;
}

Sequence Evidence::LastPromisedTo(const std::string& product) {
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

void Evidence::CancelPromisesOnFeed(const std::string& feed) {
  database_.Execute("DELETE FROM owed WHERE feed = ? AND delivered_records IS NULL", {feed});
}

void Evidence::CancelPromisesTo(const std::string& product) {
  database_.Execute("DELETE FROM owed WHERE product = ? AND delivered_records IS NULL", {product});
}

void Evidence::CancelPromisesOf(Sequence batch) {
  database_.Execute("DELETE FROM owed WHERE sequence = ? AND delivered_records IS NULL", {batch});
}

void Evidence::DropShadowSamples(const std::string& feed) {
  for (const store::Row& row : database_.Query(
           "SELECT id, report FROM trials WHERE incident IN (SELECT id FROM incidents WHERE feed = ?)",
           {feed})) {
    Json report = row[1].json();
    report.Set("samples", Json::Array());
    database_.Execute("UPDATE trials SET report = ? WHERE id = ?", {report.Dump(), row[0]});
  }
}

}  // namespace weir::control
