#include "control/incidents.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::control {

std::vector<Incident> Incidents::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT id, feed, state, episode, began, last_seen, change_ended, opened_at, resolved_at, resolution "
      "FROM incidents WHERE {}",
      condition);
  std::vector<Incident> incidents;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    incidents.push_back({.id = {row[0].integer()},
                         .feed = row[1].text(),
                         .state = static_cast<State>(row[2].integer()),
                         .episode = row[3].integer(),
                         .began = {row[4].integer()},
                         .last_seen = {row[5].integer()},
                         .change_ended = row[6].integer() != 0,
                         .opened_at = row[7].time(),
                         .resolved_at = row[8].is_null() ? std::nullopt : std::optional(row[8].time()),
                         .resolution = row[9].text()});
  }
  return incidents;
}

Incident Incidents::Add(Incident incident) {
  incident.id = {database_.QueryValue("SELECT max(id) FROM incidents").integer() + 1};
  database_.Execute("INSERT INTO incidents (id, feed, opened_at) VALUES (?, ?, ?)",
                    {incident.id, incident.feed, incident.opened_at});
  Save(incident);
  return incident;
}

void Incidents::Save(const Incident& incident) {
  database_.Execute(
      "UPDATE incidents SET state = ?, episode = ?, began = ?, last_seen = ?, change_ended = ?, opened_at = "
      "?, "
      "resolved_at = ?, resolution = ? WHERE id = ?",
      {static_cast<int>(incident.state), incident.episode, incident.began, incident.last_seen,
       incident.change_ended, incident.opened_at,
       incident.resolved_at ? store::Value(*incident.resolved_at) : store::Value(), incident.resolution,
       incident.id});
}

void Incidents::Apply(Incident& incident, Trigger trigger, Time now) {
  const std::optional<State> next = Next(incident.state, trigger);
  if (!next) {
    Fail(ErrorCode::kRefused, "incident {0} is {1}, so nothing was changed. See `weir incident show {0}`",
         incident.name(), Name(incident.state));
  }
  incident.state = *next;
  incident.resolved_at = *next == State::kResolved ? std::optional(now) : std::nullopt;
  if (trigger == Trigger::kRelapse) {
    ++incident.episode;
    incident.opened_at = now;
    incident.change_ended = false;
    incident.resolution.clear();
  }
  Save(incident);
}

Incident Incidents::Get(IncidentId id) { return Get(std::to_string(id.value)); }

Incident Incidents::Get(const std::string& id) {
  const std::vector<Incident> found = Select("id = ?", {ParseInt(id).value_or(0)});
  if (found.empty())
    Fail(ErrorCode::kNotFound, "there is no incident {}. `weir incident list` shows them all", id);
  return found.front();
}

std::vector<Incident> Incidents::Latest(int64_t limit) {
  return Select("1 = 1 ORDER BY id DESC LIMIT ?", {limit});
}
std::vector<Incident> Incidents::Unresolved() { return Select("state < 3 ORDER BY id", {}); }
std::vector<Incident> Incidents::Open(const std::string& feed) {
  return Select("state < 2 AND feed = ? ORDER BY id", {feed});
}

std::vector<Hold> Incidents::SelectHolds(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT incident, product, at, enforced, unknown, reason, findings, declared, escaped FROM holds WHERE "
      "{}",
      condition);
  std::vector<Hold> holds;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    holds.push_back({.incident = {row[0].integer()},
                     .product = row[1].text(),
                     .at = {row[2].integer()},
                     .enforced = row[3].integer() != 0,
                     .unknown = row[4].integer() != 0,
                     .reason = row[5].text(),
                     .findings = row[6].json().AsStrings(),
                     .declared = row[7].text(),
                     .escaped = row[8].integer()});
  }
  return holds;
}

void Incidents::SaveHold(const Hold& hold) {
  database_.Execute("DELETE FROM holds WHERE incident = ? AND product = ?", {hold.incident, hold.product});
  database_.Execute("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    {hold.incident, hold.product, hold.at, hold.enforced, hold.unknown, hold.reason,
                     Json(hold.findings).Dump(), hold.declared, hold.escaped});
}

void Incidents::RemoveHold(const Hold& hold) {
  database_.Execute("DELETE FROM holds WHERE incident = ? AND product = ?", {hold.incident, hold.product});
  if (!hold.enforced) return;
  database_.Execute("UPDATE holds SET at = ? WHERE product = ? AND enforced = 1 AND at > ?",
                    {hold.at, hold.product, hold.at});
}

std::vector<Hold> Incidents::Holds(IncidentId incident) {
  return SelectHolds("incident = ? ORDER BY product", {incident});
}

std::vector<Hold> Incidents::EnforcedHolds(const std::string& product) {
  return SelectHolds("product = ? AND enforced = 1 ORDER BY incident", {product});
}

}  // namespace weir::control
