#include "control/observations.h"

namespace weir::control {

void Observations::Set(const std::string& feed, const Observation& observation) {
  database_.Execute(
      "INSERT INTO observations VALUES (?, ?, ?, ?, ?) ON CONFLICT (feed) DO UPDATE SET observing = "
      "excluded.observing, since = excluded.since, first_day = excluded.first_day, told = excluded.told",
      {feed, observation.observing, observation.since, observation.first_day, observation.told});
}

std::map<std::string, Observation> Observations::All() {
  std::map<std::string, Observation> all;
  for (const store::Row& row :
       database_.Query("SELECT feed, observing, since, first_day, told FROM observations"))
    all[row[0].text()] = {row[1].integer() != 0, row[2].time(), row[3].time(), row[4].integer() != 0};
  return all;
}

}  // namespace weir::control
