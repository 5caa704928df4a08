#include "control/events.h"

#include <set>

#include <fmt/core.h>

namespace weir::control {

std::vector<Event> Events::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT id, at, feed, incident, type, actor, message, detail FROM events WHERE {}", condition);
  std::vector<Event> events;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    const EventType type = ParseEventType(row[4].text());
    events.push_back({row[0].integer(),
                      row[1].time(),
                      row[2].text(),
                      {row[3].integer()},
                      type,
                      row[5].text(),
                      row[6].text(),
                      DetailFromJson(type, row[7].json())});
  }
  return events;
}

void Events::Add(const Event& event) {
  database_.Execute("INSERT INTO events SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ?, ? FROM events",
                    {event.at, event.feed, event.incident, Name(event.type), event.actor, event.message,
                     ToJson(event.detail).Dump()});
}

std::vector<Event> Events::After(int64_t id, int64_t limit) {
  return Select("id > ? ORDER BY id LIMIT ?", {id, limit});
}
std::vector<Event> Events::Of(IncidentId incident) { return Select("incident = ? ORDER BY id", {incident}); }
std::vector<Event> Events::OfFeed(const std::string& feed, EventType type, Time since) {
  return Select("incident = 0 AND feed = ? AND type = ? AND at >= ? ORDER BY id", {feed, Name(type), since});
}
int64_t Events::LastId() { return database_.QueryValue("SELECT max(id) FROM events").integer(); }

std::optional<Event> Events::LatestOf(EventType one, EventType other) {
  const std::vector<Event> found =
      Select("incident = 0 AND type IN (?, ?) ORDER BY id DESC LIMIT 1", {Name(one), Name(other)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<Time> Events::RestoredAt() {
  if (restored_millis_ < 0) {
    const std::optional<Event> restored = LatestOf(EventType::kRestored, EventType::kRestored);
    restored_millis_ = restored ? ToMillis(restored->at) : 0;
  }
  return restored_millis_ == 0 ? std::nullopt : std::optional(FromMillis(restored_millis_));
}

std::vector<std::string> ProductsEverHeld(const std::vector<Event>& events, bool observed) {
  std::set<std::string> products;
  const auto add = [&](const std::vector<std::string>& names) {
    products.insert(names.begin(), names.end());
  };
  for (const Event& event : events) {
    if (const auto* announced = event.As<details::WhoIsHeld>())
      add(observed ? announced->would_hold : announced->held);
    if (const auto* later = event.As<details::HoldsChanged>();
        later != nullptr && event.type == EventType::kHeld && !observed)
      add(later->products);
  }
  return {products.begin(), products.end()};
}

namespace {

const Event* LastSinceReopening(const std::vector<Event>& events, EventType type) {
  for (auto event = events.rbegin(); event != events.rend() && event->type != EventType::kReopened; ++event) {
    if (event->type == type) return &*event;
  }
  return nullptr;
}

}  // namespace

bool EndedAsFalseAlarm(const std::vector<Event>& events) {
  const Event* accepted = LastSinceReopening(events, EventType::kAccepted);
  const auto* settlement = accepted != nullptr ? accepted->As<details::Settlement>() : nullptr;
  return settlement != nullptr && settlement->false_alarm.value_or(false);
}

const Event* ApprovalIn(const std::vector<Event>& events) {
  return LastSinceReopening(events, EventType::kApproved);
}

Json ToJson(const Event& event) {
  return Json::Object({{"id", std::to_string(event.id)},
                       {"at", FormatTime(event.at)},
                       {"feed", event.feed.empty() ? Json() : Json(event.feed)},
                       {"incident", event.incident ? Json(std::to_string(event.incident.value)) : Json()},
                       {"type", Name(event.type)},
                       {"by", event.actor.empty() ? Json() : Json(event.actor)},
                       {"message", event.message},
                       {"detail", ToJson(event.detail)}});
}

}  // namespace weir::control
