#include "outbound/alerts/notifier.h"

#include <fmt/core.h>

#include <algorithm>

#include "time/schedule.h"

namespace weir::outbound {
namespace {

bool KeepsAlertsOpen(Channel channel) {
  return channel == Channel::kAlertmanager || channel == Channel::kPagerDuty;
}

bool IsTimeToRepeat(const Destination& destination, const Alert& alert, Time told_at, Time now) {
  if (!destination.remind || alert.message.status == Message::Status::kResolved) return false;
  const bool waited = HasElapsed(now, told_at, *destination.remind);
  // Alertmanager forgets on a restart, and removes duplicates itself.
  return destination.channel == Channel::kAlertmanager ? waited || now < told_at
                                                       : waited && alert.needs_person;
}

}  // namespace

Notifier::Notifier(store::Database& database, Outbox& outbox) : database_(database), outbox_(outbox) {}

void Notifier::Tell(const std::vector<Destination>& destinations, const Alert& alert, Time now) {
  const Message& message = alert.message;
  database_.Transaction([&] {
    for (const Destination& destination : destinations) TellOne(destination, alert, now);
    if (message.status == Message::Status::kResolved) {
      database_.Execute("DELETE FROM alert_threads WHERE thread = ?", {message.thread});
      // Only an incident can reopen.
      if (message.incident.empty())
        database_.Execute("DELETE FROM alert_told WHERE thread = ?", {message.thread});
      return;
    }
    database_.Execute(
        "INSERT INTO alert_threads VALUES (?, ?, ?) ON CONFLICT (thread) DO UPDATE SET message = "
        "excluded.message, "
        "revision = excluded.revision WHERE alert_threads.revision <> excluded.revision",
        {message.thread, ToJson(message).Dump(), alert.revision});
  });
}

void Notifier::TellOne(const Destination& destination, const Alert& alert, Time now) {
  Message message = alert.message;
  const bool ends = message.status == Message::Status::kResolved;
  const std::string fingerprint = destination.Fingerprint();
  const auto told = database_.Query(
      "SELECT revision, is_open, told_at FROM alert_told WHERE destination = ? AND thread = ? AND "
      "fingerprint = ?",
      {destination.name, message.thread, fingerprint});
  const bool open = !told.empty() && told[0][1].integer() != 0;
  // An incident may come and go between two looks, and is then still worth a word.
  if (!open && (!Routes(destination, message) || (ends && message.incident.empty()))) return;
  if (alert.quiet && !(open && KeepsAlertsOpen(destination.channel))) return;

  if (!told.empty() && told[0][0].text() == alert.revision && open != ends) {
    if (!IsTimeToRepeat(destination, alert, told[0][2].time(), now)) return;
    if (outbox_.HasWaiting(destination.name, message.thread)) return;
    if (destination.channel != Channel::kAlertmanager) {
      message.event = "reminder";
      message.title =
          fmt::format("Still open after {}. {}", FormatDuration(std::max(now - message.started, Duration(0))),
                      message.title);
    }
  } else if (open && !ends &&
             (message.event == "opened" || message.event == "reopened" ||
              told[0][0].text().starts_with(message.event + " "))) {
    message.event = "updated";
    message.title = "Update. " + message.title;
  }
  if (alert.complete) alert.complete(message);
  outbox_.Add(destination.name, message, told.empty());
  database_.Execute("DELETE FROM alert_told WHERE destination = ? AND thread = ?",
                    {destination.name, message.thread});
  database_.Execute("INSERT INTO alert_told VALUES (?, ?, ?, ?, ?, ?)",
                    {destination.name, message.thread, fingerprint, alert.revision, !ends, now});
}

std::vector<Message> Notifier::OpenThreads(const std::string& prefix) const {
  std::vector<Message> messages;
  for (const store::Row& row : database_.Query(
           "SELECT message FROM alert_threads WHERE thread LIKE ? ORDER BY thread", {prefix + "%"})) {
    messages.push_back(MessageFromJson(row[0].json()));
  }
  return messages;
}

std::optional<Time> Notifier::Claim(const std::string& job, Duration period, Duration offset, Time now,
                                    const Zone& zone) {
  const Time origin = Time(std::chrono::days(4)) + offset;  // 1970-01-05 was a Monday.
  const auto period_of = [&](Time time) {
    return (time + std::chrono::seconds(zone.OffsetAt(time)) - origin) / period;
  };
  const store::Value last = database_.QueryValue("SELECT claimed_at FROM alert_jobs WHERE job = ?", {job});
  // When the zone's clocks go back, a later time can lie in an earlier period.
  if (!last.is_null() && period_of(std::max(now, last.time())) <= period_of(std::min(now, last.time())))
    return std::nullopt;
  database_.Execute(
      "INSERT INTO alert_jobs VALUES (?, ?) ON CONFLICT (job) DO UPDATE SET claimed_at = excluded.claimed_at",
      {job, now});
  if (last.is_null() || now < last.time()) return std::nullopt;
  return last.time();
}

}  // namespace weir::outbound
