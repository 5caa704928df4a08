#include "control/hold_ends.h"

namespace weir::control {

void HoldEnds::Add(const Incident& incident, const HoldEnd& end) {
  database_.Execute("INSERT INTO hold_ends VALUES (?, ?, ?, ?, ?, ?)",
                    {incident.id, incident.episode, end.product, end.generation, end.checkpoint.sequence,
                     end.checkpoint.LanesToJson().Dump()});
}

std::vector<HoldEnd> HoldEnds::Of(const Incident& incident) {
  std::vector<HoldEnd> ends;
  for (const store::Row& row : database_.Query("SELECT product, generation, sequence, lanes FROM hold_ends "
                                               "WHERE incident = ? AND episode = ? ORDER BY product",
                                               {incident.id, incident.episode})) {
    ends.push_back({row[0].text(), row[1].integer(), {{row[2].integer()}}});
    ends.back().checkpoint.SetLanes(row[3].json());
  }
  return ends;
}

}  // namespace weir::control
