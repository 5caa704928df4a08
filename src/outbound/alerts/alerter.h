#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "outbound/alerts/notifier.h"
#include "view/deps.h"

namespace weir::outbound {

// Brings what people have been told in line with the control state. All that it knows is in the
// database, so it may be made anew at any time. For one thread at a time.
class Alerter {
 public:
  // `url` is the console's public address, or empty.
  Alerter(const view::Deps& deps, const Clock& clock, AlertOptions options, std::string url);

  // Queues what is due at `now`, sends what is queued, and gives the heartbeats. Returns a line for each
  // failure since the last call. `once` is for a process that is about to exit.
  std::vector<std::string> Run(Time now, bool once, const std::atomic<bool>* cancel = nullptr);

 private:
  // What the audit trail has gained, and every unresolved incident.
  struct News {
    std::vector<Alert> alerts;
    std::vector<control::Event> other_events;
    std::optional<int64_t> last_event;
  };

  void Reconcile(Time now);
  News ReadNews();
  void FollowStorage(const control::Event& event, Time now);
  void TellTroubles(Time now);
  void QueueDigests(Time now);
  void Beat(std::vector<std::string>& problems, const std::atomic<bool>* cancel);

  const view::Deps& deps_;
  const Clock& clock_;
  AlertOptions options_;
  std::string url_;
  bool once_ = false;
  Outbox outbox_;
  Notifier notifier_;

  Duration review_every_ = std::chrono::seconds(2);
  Time reviewed_at_;
  int64_t reviewed_through_ = -1;  // The last event at the time.
  std::map<std::string, Time> beaten_at_;
  std::map<std::string, std::string> reported_;
};

// Stops the incident's reminders, and tells its thread who has it. It releases nothing. Returns false if
// someone had acknowledged it already.
bool AcknowledgeIncident(control::Tables& tables, const std::string& id, const std::string& actor,
                         const std::string& note);

// Straight to the destination, past routing and the outbox. A pager's alert is resolved again at once.
SendResult SendTestAlert(const Destination& destination, const std::vector<std::string>& owners, Time now);

}  // namespace weir::outbound
