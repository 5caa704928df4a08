#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "control/event_type.h"
#include "store/database.h"

namespace weir::control {

// One line of the audit trail. It is written in the transaction that it describes, so whatever
// follows the trail with a cursor misses nothing.
struct Event {
  int64_t id = 0;
  Time at;
  std::string feed;
  IncidentId incident;
  EventType type = EventType::kWarning;
  std::string actor;  // Who did it; empty for Weir itself.
  std::string message;
  EventDetail detail;

  template <typename Detail>
  const Detail* As() const {
    return std::get_if<Detail>(&detail);
  }  // Null if it has another.
};

class Events {
 public:
  explicit Events(store::Database& database) : database_(database) {}

  void Add(const Event& event);
  std::vector<Event> After(int64_t id, int64_t limit);
  std::vector<Event> Of(IncidentId incident);
  std::vector<Event> OfFeed(const std::string& feed, EventType type, Time since = {});
  int64_t LastId();
  // The latest of either type that is about no incident.
  std::optional<Event> LatestOf(EventType one, EventType other);
  // When the state was last restored from a backup. It is looked up once, since that is never while it is
  // open.
  std::optional<Time> RestoredAt();

 private:
  std::vector<Event> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
  std::atomic<int64_t> restored_millis_ = -1;  // Zero if never.
};

// Those that the events say were held; with `observed`, those that observe mode let through.
std::vector<std::string> ProductsEverHeld(const std::vector<Event>& events, bool observed = false);

// These two are about an incident's latest episode.
bool EndedAsFalseAlarm(const std::vector<Event>& events);
const Event* ApprovalIn(const std::vector<Event>& events);  // Null if it has none.

Json ToJson(const Event& event);

}  // namespace weir::control
