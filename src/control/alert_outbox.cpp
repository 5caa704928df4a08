#include "control/alert_outbox.h"

namespace weir::control {

std::string AlertOutbox::Installation() {
  return database_.QueryValue("SELECT id FROM alert_installation").text();
}

void AlertOutbox::SetInstallation(const std::string& id) {
  database_.Execute("INSERT INTO alert_installation VALUES (?)", {id});
}

void AlertOutbox::Add(const std::string& destination, const std::string& thread, const QueuedAlert& alert,
                      Time now) {
  database_.Execute(
      "INSERT INTO alert_outbox SELECT COALESCE(MAX(position), 0) + 1, ?, ?, ?, ?, ?, ?, 0 FROM alert_outbox",
      {alert.id, destination, thread, alert.first, alert.message.Dump(), now});
}

std::optional<QueuedAlert> AlertOutbox::Next(const std::string& destination) {
  const auto rows = database_.Query(
      "SELECT position, id, is_first, message FROM alert_outbox WHERE position IN "
      "(SELECT MIN(position) FROM alert_outbox WHERE destination = ? GROUP BY thread) "
      "ORDER BY attempts, position LIMIT 1",
      {destination});
  if (rows.empty()) return std::nullopt;
  const store::Row& row = rows[0];
  return QueuedAlert{row[0].integer(), row[1].text(), row[2].integer() != 0, row[3].json()};
}

void AlertOutbox::CountAttempt(int64_t position) {
  database_.Execute("UPDATE alert_outbox SET attempts = attempts + 1 WHERE position = ?", {position});
}

void AlertOutbox::Remove(int64_t position) {
  database_.Execute("DELETE FROM alert_outbox WHERE position = ?", {position});
}

bool AlertOutbox::HasWaiting(const std::string& destination) {
  return !database_.Query("SELECT 1 FROM alert_outbox WHERE destination = ? LIMIT 1", {destination}).empty();
}

bool AlertOutbox::HasWaiting(const std::string& destination, const std::string& thread) {
  return !database_
              .Query("SELECT 1 FROM alert_outbox WHERE destination = ? AND thread = ? LIMIT 1",
                     {destination, thread})
              .empty();
}

int64_t AlertOutbox::CountWaiting(const std::string& destination) {
  return database_.QueryValue("SELECT COUNT(*) FROM alert_outbox WHERE destination = ?", {destination})
      .integer();
}

std::vector<std::string> AlertOutbox::DestinationsWaitingBefore(Time cutoff) {
  std::vector<std::string> destinations;
  for (const store::Row& row :
       database_.Query("SELECT DISTINCT destination FROM alert_outbox WHERE added < ?", {cutoff}))
    destinations.push_back(row[0].text());
  return destinations;
}

void AlertOutbox::RemoveBefore(const std::string& destination, Time cutoff) {
  database_.Execute("DELETE FROM alert_outbox WHERE destination = ? AND added < ?", {destination, cutoff});
}

AlertFailures AlertOutbox::Failures(const std::string& destination) {
  const auto rows = database_.Query(
      "SELECT failures, problem, since, refused FROM alert_failures WHERE destination = ?", {destination});
  if (rows.empty()) return {};
  const store::Row& row = rows[0];
  return {row[0].integer(), row[1].text(), row[2].time(), row[3].integer() != 0};
}

std::optional<AlertRetry> AlertOutbox::Retry(const std::string& destination) {
  const auto rows = database_.Query(
      "SELECT retry_at, asked_to_wait_until FROM alert_failures WHERE destination = ?", {destination});
  if (rows.empty()) return std::nullopt;
  return AlertRetry{rows[0][0].time(), rows[0][1].time()};
}

void AlertOutbox::AddFailures(const std::string& destination, const AlertFailures& failures,
                              const AlertRetry& retry) {
  database_.Execute("INSERT INTO alert_failures VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {destination, failures.count, failures.problem, failures.since, failures.refused,
                     retry.at, retry.asked_to_wait_until});
}

void AlertOutbox::ForgetFailures(const std::string& destination) {
  database_.Execute("DELETE FROM alert_failures WHERE destination = ?", {destination});
}

}  // namespace weir::control
