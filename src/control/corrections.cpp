#include "control/corrections.h"

#include <algorithm>

namespace weir::control {

void Corrections::Ask(const Correction& correction) {
  Correction wide = correction;
  for (const Correction& asked : Of(correction.product)) {
    if (asked.feed == wide.feed)
      wide = {wide.product,
              wide.feed,
              std::min(wide.from, asked.from),
              std::max(wide.through, asked.through),
              asked.turn,
              asked.rewriting};
  }
  Drop(wide.product, wide.feed);
  database_.Execute("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?)",
                    {wide.product, wide.feed, wide.from, wide.through, wide.turn + 1, wide.rewriting});
}

std::vector<Correction> Corrections::Of(const std::string& product) {
  std::vector<Correction> all;
  for (const store::Row& row : database_.Query("SELECT feed, place_from, place_through, turn, rewriting FROM "
                                               "corrections WHERE product = ? ORDER BY feed",
                                               {product}))
    all.push_back({product,
                   row[0].text(),
                   {row[1].integer()},
                   {row[2].integer()},
                   row[3].integer(),
                   row[4].integer() != 0});
  return all;
}

bool Corrections::Advance(const Correction& correction) {
  return database_.Execute(
             "UPDATE corrections SET place_from = ?, rewriting = ? WHERE product = ? AND feed = ? AND turn = "
             "?",
             {correction.from, correction.rewriting, correction.product, correction.feed, correction.turn}) !=
         0;
}

bool Corrections::Finish(const Correction& correction, Time now) {
  bool finished = false;
  database_.Transaction([&] {
    finished = Advance(correction);
    if (!finished) return;
    Drop(correction.product, correction.feed);
    NoteCorrected(correction.feed, now);
  });
  return finished;
}

void Corrections::Drop(const std::string& product, const std::string& feed) {
  database_.Execute("DELETE FROM corrections WHERE product = ? AND feed = ?", {product, feed});
}

void Corrections::NoteCorrected(const std::string& feed, Time now) {
  database_.Execute("UPDATE rebuilds SET since = ? WHERE feed = ?", {now, feed});
}

void Corrections::AddRebuild(const Rebuild& rebuild) {
  RemoveRebuild(rebuild.incident, rebuild.product);
  database_.Execute(
      "INSERT INTO rebuilds VALUES (?, ?, ?, ?, ?, ?)",
      {rebuild.incident, rebuild.product, rebuild.feed, rebuild.passes, rebuild.reason, rebuild.since});
}

std::vector<Rebuild> Corrections::Rebuilds() {
  std::vector<Rebuild> all;
  for (const store::Row& row : database_.Query(
           "SELECT incident, product, feed, passes, reason, since FROM rebuilds ORDER BY incident, product"))
    all.push_back({{row[0].integer()},
                   row[1].text(),
                   row[2].text(),
                   row[3].integer() != 0,
                   row[4].text(),
                   row[5].time()});
  return all;
}

void Corrections::RemoveRebuild(IncidentId incident, const std::string& product) {
  database_.Execute("DELETE FROM rebuilds WHERE incident = ? AND product = ?", {incident, product});
}

}  // namespace weir::control
