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

Notifier::Notifier(control::Tables& tables, Outbox& outbox) : tables_(tables), outbox_(outbox) {}

void Notifier::Tell(const std::vector<Destination>& destinations, const Alert& alert, Time now) {
  const Message& message = alert.message;
  tables_.database.Transaction([&] {
    const bool ends = message.status == Message::Status::kResolved;
    for (const Destination& destination : destinations) {
      const std::optional<Due> due = DueTo(destination, alert, now);
      if (!due) continue;
      outbox_.Add(destination.name, due->message, due->is_first);
      tables_.alert_threads.SetTold(destination.name, message.thread, destination.Fingerprint(),
                                    {alert.revision, !ends, now});
    }
    if (ends) {
      tables_.alert_threads.Close(message.thread);
      // Only an incident can reopen.
      if (message.incident.empty()) tables_.alert_threads.ForgetTold(message.thread);
      return;
    }
    tables_.alert_threads.SaveOpen(message.thread, ToJson(message), alert.revision);
  });
}

bool Notifier::WouldTell(const std::vector<Destination>& destinations, const Alert& alert, Time now) {
  return std::ranges::any_of(destinations,
                             [&](const Destination& one) { return DueTo(one, alert, now).has_value(); });
}

std::optional<Notifier::Due> Notifier::DueTo(const Destination& destination, const Alert& alert, Time now) {
  Message message = alert.message;
  const bool ends = message.status == Message::Status::kResolved;
  const std::optional<control::Told> told =
      tables_.alert_threads.LastTold(destination.name, message.thread, destination.Fingerprint());
  const bool open = told && told->open;
  // An incident may come and go between two looks, and is then still worth a word.
  if (!open && (!Routes(destination, message) || (ends && message.incident.empty()))) return {};
  if (alert.quiet && !(open && KeepsAlertsOpen(destination.channel))) return {};

  if (told && told->revision == alert.revision && open != ends) {
    if (!IsTimeToRepeat(destination, alert, told->at, now)) return {};
    if (outbox_.HasWaiting(destination.name, message.thread)) return {};
    if (destination.channel != Channel::kAlertmanager) {
      message.event = "reminder";
      message.title =
          fmt::format("Still open after {}. {}", FormatDuration(std::max(now - message.started, Duration(0))),
                      message.title);
    }
  } else if (open && !ends &&
             (message.event == "opened" || message.event == "reopened" ||
              told->revision.starts_with(message.event + " "))) {
    message.event = "updated";
    message.title = "Update. " + message.title;
  }
  return Due{std::move(message), !told};
}

std::vector<Message> Notifier::OpenThreads(const std::string& prefix) const {
  std::vector<Message> messages;
  for (const Json& message : tables_.alert_threads.OpenMessages(prefix))
    messages.push_back(MessageFromJson(message));
  return messages;
}

std::optional<Time> Notifier::Claim(const std::string& job, Duration period, Duration offset, Time now,
                                    const Zone& zone) {
  const Time origin = Time(std::chrono::days(4)) + offset;  // 1970-01-05 was a Monday.
  const auto period_of = [&](Time time) {
    return (time + std::chrono::seconds(zone.OffsetAt(time)) - origin) / period;
  };
  const std::optional<Time> last = tables_.alert_threads.LastClaim(job);
  // When the zone's clocks go back, a later time can lie in an earlier period.
  if (last && period_of(std::max(now, *last)) <= period_of(std::min(now, *last))) return std::nullopt;
  tables_.alert_threads.Claim(job, now);
  return last && now < *last ? std::nullopt : last;
}

}  // namespace weir::outbound
