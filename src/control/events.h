#pragma once

#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// One line of the audit trail. It is written in the transaction that it describes, so whatever
// follows the trail with a cursor misses nothing. docs/incidents.md lists the types.
struct Event {
  int64_t id = 0;
  Time at;
  std::string feed;
  IncidentId incident;
  std::string type;
  std::string actor;  // Who did it; empty for Weir itself.
  std::string message;
  Json detail;
};

class Events {
 public:
  explicit Events(store::Database& database) : database_(database) {}

  void Add(const Event& event);
  std::vector<Event> After(int64_t id, int64_t limit);
  std::vector<Event> Of(IncidentId incident);
  int64_t LastId();

 private:
  std::vector<Event> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

Json ToJson(const Event& event);

}  // namespace weir::control
