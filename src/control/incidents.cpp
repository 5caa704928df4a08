#include "control/incidents.h"

#include "base/error.h"
#include "base/json_members.h"
#include "base/text.h"

namespace weir::control {

std::vector<Incident> Incidents::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT id, feed, state, episode, began, last_seen, change_ended, opened_at, resolved_at, resolution, "
      "approval "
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
                         .resolution = ParseResolution(row[9].text())});
    if (!row[10].is_null()) MembersFromJson(row[10].json(), incidents.back().approval.emplace());
  }
  return incidents;
}

IncidentId Incidents::NextId() {
  return {database_.QueryValue("SELECT max(id) FROM incidents").integer() + 1};
}

void Incidents::Save(const Incident& incident) {
  database_.Execute(
      "INSERT INTO incidents (id, feed, state, episode, began, last_seen, change_ended, opened_at, "
      "resolved_at, resolution, approval) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO "
      "UPDATE SET state = excluded.state, episode = excluded.episode, began = excluded.began, "
      "last_seen = excluded.last_seen, change_ended = excluded.change_ended, "
      "opened_at = excluded.opened_at, resolved_at = excluded.resolved_at, "
      "resolution = excluded.resolution, approval = excluded.approval",
      {incident.id, incident.feed, static_cast<int>(incident.state), incident.episode, incident.began,
       incident.last_seen, incident.change_ended, incident.opened_at,
       incident.resolved_at ? store::Value(*incident.resolved_at) : store::Value(), Name(incident.resolution),
       incident.approval ? store::Value(MembersToJson(*incident.approval).Dump()) : store::Value()});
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
      "SELECT incident, product, at, enforced, unknown, reason, findings, declared FROM holds WHERE {}",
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
                     .declared = row[7].text()});
  }
  return holds;
}

void Incidents::SaveHold(const Hold& hold) {
  database_.Execute("DELETE FROM holds WHERE incident = ? AND product = ?", {hold.incident, hold.product});
  database_.Execute("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    {hold.incident, hold.product, hold.at, hold.enforced, hold.unknown, hold.reason,
                     Json(hold.findings).Dump(), hold.declared});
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

std::vector<std::string> Incidents::HeldByOthers(IncidentId incident) {
  std::vector<std::string> products;
  for (const store::Row& row :
       database_.Query("SELECT product FROM holds WHERE incident <> ? AND enforced = 1", {incident}))
    products.push_back(row[0].text());
  return products;
}

std::string_view Name(State state) {
  constexpr std::string_view kNames[] = {"contained", "awaiting_approval", "replaying", "resolved"};
  return kNames[static_cast<size_t>(state)];
}

std::set<std::string> Incidents::HeldProducts() {
  std::set<std::string> products;
  for (const store::Row& row : database_.Query("SELECT product FROM holds WHERE enforced = 1"))
    products.insert(row[0].text());
  return products;
}

}  // namespace weir::control
