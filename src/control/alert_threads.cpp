#include "control/alert_threads.h"

namespace weir::control {

int64_t AlertThreads::LastEventSeen() {
  return database_.QueryValue("SELECT event FROM alert_cursor").integer();
}

void AlertThreads::SetLastEventSeen(int64_t event) {
  database_.Execute("UPDATE alert_cursor SET event = ?", {event});
}

void AlertThreads::SaveOpen(const std::string& thread, const Json& message, const std::string& revision) {
  database_.Execute(
      "INSERT INTO alert_threads VALUES (?, ?, ?) ON CONFLICT (thread) DO UPDATE SET "
      "message = excluded.message, revision = excluded.revision "
      "WHERE alert_threads.revision <> excluded.revision",
      {thread, message.Dump(), revision});
}

void AlertThreads::Close(const std::string& thread) {
  database_.Execute("DELETE FROM alert_threads WHERE thread = ?", {thread});
}

std::vector<Json> AlertThreads::OpenMessages(const std::string& prefix) {
  std::vector<Json> messages;
  for (const store::Row& row : database_.Query(
           "SELECT message FROM alert_threads WHERE thread LIKE ? ORDER BY thread", {prefix + "%"}))
    messages.push_back(row[0].json());
  return messages;
}

std::optional<Told> AlertThreads::LastTold(const std::string& destination, const std::string& thread,
                                           const std::string& fingerprint) {
  const auto rows = database_.Query(
      "SELECT revision, is_open, told_at FROM alert_told "
      "WHERE destination = ? AND thread = ? AND fingerprint = ?",
      {destination, thread, fingerprint});
  if (rows.empty()) return std::nullopt;
  return Told{rows[0][0].text(), rows[0][1].integer() != 0, rows[0][2].time()};
}

void AlertThreads::SetTold(const std::string& destination, const std::string& thread,
                           const std::string& fingerprint, const Told& told) {
  database_.Execute("DELETE FROM alert_told WHERE destination = ? AND thread = ?", {destination, thread});
  database_.Execute("INSERT INTO alert_told VALUES (?, ?, ?, ?, ?, ?)",
                    {destination, thread, fingerprint, told.revision, told.open, told.at});
}

void AlertThreads::ForgetTold(const std::string& thread) {
  database_.Execute("DELETE FROM alert_told WHERE thread = ?", {thread});
}

std::optional<Time> AlertThreads::LastClaim(const std::string& job) {
  return database_.QueryValue("SELECT claimed_at FROM alert_jobs WHERE job = ?", {job}).TimeIfAny();
}

void AlertThreads::Claim(const std::string& job, Time now) {
  database_.Execute(
      "INSERT INTO alert_jobs VALUES (?, ?) ON CONFLICT (job) DO UPDATE SET claimed_at = excluded.claimed_at",
      {job, now});
}

}  // namespace weir::control
