#include "control/source_states.h"

#include <array>

namespace weir::control {
namespace {

const char* StoredName(SourceStates::Part part) {
  constexpr std::array kNames{"state", "landing", "schedule"};
  return kNames[static_cast<int>(part)];
}

}  // namespace

Json SourceStates::Get(const std::string& feed, Part part) {
  return database_
      .QueryValue("SELECT value FROM source_state WHERE feed = ? AND name = ?", {feed, StoredName(part)})
      .json();
}

void SourceStates::Set(const std::string& feed, Part part, const Json& value) {
  database_.Execute(
      "INSERT INTO source_state VALUES (?, ?, ?) "
      "ON CONFLICT (feed, name) DO UPDATE SET value = excluded.value",
      {feed, StoredName(part), value.Dump()});
}

}  // namespace weir::control
