#include "control/outside_gate_states.h"

namespace weir::control {

OutsideGateState OutsideGateStates::Get(const std::string& key) {
  const auto rows = database_.Query("SELECT * FROM outside_gates WHERE gate = ?", {key});
  if (rows.empty()) return {};
  const store::Row& row = rows[0];
  return {row[1].text(),    {row[2].integer()},    row[3].text(),         row[4].text(),
          row[5].time(),    row[6].integer() != 0, row[7].integer() != 0, row[8].text(),
          row[9].integer(), row[10].integer(),     row[11].time(),        row[12].integer() != 0};
}

void OutsideGateStates::Save(const std::string& key, const OutsideGateState& state) {
  database_.Transaction([&] {
    database_.Execute("DELETE FROM outside_gates WHERE gate = ?", {key});
    database_.Execute(
        "INSERT INTO outside_gates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {key, state.desired, state.incident, state.observed, state.detail, state.observed_at, state.ours,
         state.confirmed, state.problem, state.failures, state.overrides, state.due, state.last_seen_paused});
  });
}

std::vector<std::string> OutsideGateStates::PausedByWeir() {
  std::vector<std::string> keys;
  for (const store::Row& row : database_.Query("SELECT gate FROM outside_gates WHERE ours = 1 ORDER BY gate"))
    keys.push_back(row[0].text());
  return keys;
}

}  // namespace weir::control
