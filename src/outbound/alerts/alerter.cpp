#include "outbound/alerts/alerter.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "outbound/alerts/alerts.h"

namespace weir::outbound {
namespace {

constexpr int64_t kEventsPerStep = 2000;
// A service retries within seconds, so it can let a blip pass. A cron job has only this run.
constexpr int64_t kSinkFailuresUnderService = 4;
// For which an incident goes untold while a repair that was approved beforehand is tried on it.
constexpr Duration kTimeToMeetExpectation = std::chrono::minutes(10);
constexpr Duration kLongestSilentOutage = std::chrono::minutes(5);

Alert DestinationTrouble(const std::string& name, const DestinationHealth& health) {
  return {.message = {
              .event = "alerts_failing",
              .thread = "destination " + name,
              .title = fmt::format("Alerts to {} are not getting through", name),
              .sections = {{"What happened", {health.problem}}, {"Next", {"weir doctor --send-test"}, true}},
              .data = Json::Object({{"destination", name}})}};
}

}  // namespace

Alerter::Alerter(const view::Deps& deps, const Clock& clock, AlertOptions options, std::string url)
    : deps_(deps),
      clock_(clock),
      options_(std::move(options)),
      url_(std::move(url)),

      outbox_(deps.tables, clock),
      notifier_(deps.tables, outbox_) {
  while (url_.ends_with('/')) url_.pop_back();
  for (const Destination& destination : options_.destinations) {
    review_every_ = std::min({review_every_, destination.remind.value_or(review_every_),
                              destination.digest.value_or(review_every_)});
  }
  outbox_.DropOrphans(options_.destinations);
}

std::vector<std::string> Alerter::Run(Time now, bool once, const std::atomic<bool>* cancel) {
  once_ = once;
  const int64_t last_event = deps_.tables.events.LastId();
  if (once || last_event != reviewed_through_ || now < reviewed_at_ || now - reviewed_at_ >= review_every_) {
    Reconcile(now);
    reviewed_through_ = last_event;
    reviewed_at_ = now;
  }
  outbox_.Flush(options_.destinations, once_ ? Outbox::Pace::kNow : Outbox::Pace::kBackOff, cancel);

  std::vector<std::string> problems;
  for (const Destination& destination : options_.destinations) {
    const DestinationHealth health = outbox_.Health(destination.name);
    if (std::exchange(reported_[destination.name], health.problem) == health.problem ||
        health.problem.empty())
      continue;
    problems.push_back(fmt::format(
        "Alerts to {} are failing: {}. {}", destination.name, health.problem,
        health.refused ? "That is final; mend its entry under `alerts`, then run weir doctor --send-test"
                       : "Weir keeps them and tries again"));
  }
  Beat(problems, cancel);
  return problems;
}

// Under no lock, so that a long inspection or shadow run delays no alert.
void Alerter::Reconcile(Time now) {
  News news;
  deps_.tables.database.Transaction([&] { news = ReadNews(); });
  for (Alert& alert : news.alerts) {
    if (alert.complete && notifier_.WouldTell(options_.destinations, alert, now))
      alert.complete(alert.message);
  }
  deps_.tables.database.Transaction([&] {
    for (const control::Event& event : news.other_events) FollowStorage(event, now);
    for (const Alert& alert : news.alerts) notifier_.Tell(options_.destinations, alert, now);
    if (news.last_event) deps_.tables.alert_threads.SetLastEventSeen(*news.last_event);
    for (Message& told : notifier_.OpenThreads("warning-")) {
      notifier_.Tell(options_.destinations, WarningFollowUp(deps_.tables, std::move(told), now), now);
    }
    for (Message& told : notifier_.OpenThreads("storage-"))
      notifier_.Tell(options_.destinations, {std::move(told)}, now);
    TellTroubles(now);
    QueueDigests(now);
  });
}

Alerter::News Alerter::ReadNews() {
  News news;
  control::Tables& tables = deps_.tables;
  std::set<IncidentId> incidents;
  for (const control::Incident& incident : tables.incidents.Unresolved()) incidents.insert(incident.id);

  std::vector<Alert> warnings;
  int64_t cursor = tables.alert_threads.LastEventSeen();
  for (std::vector<control::Event> events; !(events = tables.events.After(cursor, kEventsPerStep)).empty();) {
    std::map<std::pair<std::string, std::string>, std::vector<control::Event>> by_batch;
    for (const control::Event& event : events) {
      if (event.incident) incidents.insert(event.incident);
      if (event.type != control::EventType::kWarning) {
        if (std::optional<Alert> notice = NoticeAlert(deps_, event, url_))
          warnings.push_back(std::move(*notice));
        if (!event.incident) news.other_events.push_back(event);
        continue;
      }
      const auto* warning = event.As<control::details::Warning>();
      const std::string batch = warning != nullptr ? warning->finding.batch : "";
      by_batch[{event.feed, batch.empty() ? std::to_string(event.id) : batch}].push_back(event);
    }
    for (const auto& [batch, group] : by_batch) warnings.push_back(WarningAlert(deps_, group, url_));
    cursor = events.back().id;
    news.last_event = cursor;
  }

  for (const IncidentId id : incidents) {
    const control::Incident incident = tables.incidents.Get(id);
    const bool may_be_expected = IsOpen(incident.state) &&
                                 clock_.Now() - incident.opened_at < kTimeToMeetExpectation &&
                                 !tables.expectations.YetToTry(incident).empty();
    if (!may_be_expected) news.alerts.push_back(IncidentAlert(deps_, incident, url_));
  }
  std::ranges::move(warnings, std::back_inserter(news.alerts));
  return news;
}

void Alerter::FollowStorage(const control::Event& event, Time now) {
  using enum control::EventType;
  for (const auto& [begins, ends] : {std::pair{kDiskLow, kDiskRecovered},
                                     {kRetentionBlocked, kRetentionUnblocked},
                                     {kArchiveFailed, kArchiveRecovered}}) {
    if (event.type != begins && event.type != ends) continue;
    const std::string prefix = fmt::format("storage-{}-", Name(begins));
    const std::vector<Message> open = notifier_.OpenThreads(prefix);
    if (event.type == ends) {
      for (const Message& told : open) notifier_.Tell(options_.destinations, EndOf(told, now), now);
    } else if (open.empty()) {
      const Message message{
          .event = std::string(Name(begins)),
          .thread = prefix + std::to_string(event.id),
          .title = event.message,
          .started = event.at,
          .sections = {{"What happened", {event.message}}, {"Next", {"weir status"}, true}}};
      notifier_.Tell(options_.destinations, {message}, now);
    }
  }
}

void Alerter::TellTroubles(Time now) {
  std::vector<Alert> troubles = TroubleAlerts(deps_, once_ ? 1 : kSinkFailuresUnderService);
  for (const Destination& destination : options_.destinations) {
    const DestinationHealth health = outbox_.Health(destination.name);
    const bool lasting = health.failures > 0 && now - health.failing_since >= kLongestSilentOutage;
    if (health.refused || lasting) troubles.push_back(DestinationTrouble(destination.name, health));
  }

  std::vector<Message> open = notifier_.OpenThreads("trouble-");
  for (Alert& trouble : troubles) {
    Message& message = trouble.message;
    const std::string prefix = fmt::format("trouble-{:016x}-", Hash64(message.thread));
    const auto known = std::find_if(open.begin(), open.end(),
                                    [&](const Message& told) { return told.thread.starts_with(prefix); });
    message.started = known == open.end() ? now : known->started;
    message.thread = prefix + std::to_string(ToMillis(message.started));
    if (known != open.end()) open.erase(known);
    std::vector<Destination> others = options_.destinations;
    std::erase_if(others, [&](const Destination& destination) {
      return destination.name == message.data["destination"].text();
    });
    notifier_.Tell(others, trouble, now);
  }
  for (Message& told : open) notifier_.Tell(options_.destinations, EndOf(std::move(told), now), now);
}

void Alerter::QueueDigests(Time now) {
  for (const Destination& destination : options_.destinations) {
    if (!destination.digest) continue;
    const auto since = notifier_.Claim("digest " + destination.name, *destination.digest,
                                       destination.digest_at, now, destination.digest_zone);
    if (since) outbox_.Add(destination.name, DigestMessage(deps_, destination, *since, now, url_), true);
  }
}

// Never queued: a late heartbeat would say that Weir was alive when it was not.
void Alerter::Beat(std::vector<std::string>& problems, const std::atomic<bool>* cancel) {
  for (const Heartbeat& heartbeat : options_.heartbeats) {
    const Time now = clock_.Now();
    Time& last = beaten_at_[heartbeat.name];
    if (now >= last && now - last < heartbeat.every) continue;
    last = now;
    const std::string problem = SendHeartbeat(heartbeat, cancel);
    if (std::exchange(reported_[heartbeat.name], problem) != problem && !problem.empty()) {
      problems.push_back(fmt::format("The {} failed: {}", heartbeat.name, problem));
    }
  }
}

bool AcknowledgeIncident(control::Tables& tables, const std::string& id, const std::string& actor,
                         const std::string& note) {
  bool is_first = false;
  tables.database.Transaction([&] {
    const control::Incident incident = tables.incidents.Get(id);
    if (!IsOpen(incident.state)) {
      Fail(ErrorCode::kRefused, "incident {} is {}, so there is nothing to acknowledge", incident.name(),
           Name(incident.state));
    }
    is_first = std::ranges::count(EventsOfEpisode(tables, incident.id), control::EventType::kAcknowledged,
                                  &control::Event::type) == 0;
    if (!is_first) return;
    tables.Record(
        {.feed = incident.feed,
         .incident = incident.id,
         .type = control::EventType::kAcknowledged,
         .actor = actor,
         .message = fmt::format("{} is looking into it{}{}", actor, note.empty() ? "" : ": ", note)});
  });
  return is_first;
}

SendResult SendTestAlert(const Destination& destination, const std::vector<std::string>& owners, Time now) {
  Message message{.event = "test",
                  .thread = "test-" + ToHex(RandomBytes(6)),
                  .status = Message::Status::kNotice,
                  .severity = detect::Severity::kInfo,
                  .title = "Test alert from Weir",
                  .owners = owners,
                  .started = now,
                  .sections = {{"Why", {"Someone ran weir doctor --send-test. Nothing is wrong."}}}};
  const Envelope envelope{"msg_" + ToHex(RandomBytes(12)), "weir-" + message.thread, true, now};
  SendResult result = SendAlert(destination, message, envelope);
  if (result.outcome != SendResult::Outcome::kSent || destination.channel != Channel::kPagerDuty)
    return result;
  message.status = Message::Status::kResolved;
  return SendAlert(destination, message, envelope);
}

}  // namespace weir::outbound
