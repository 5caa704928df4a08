#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "control/tables.h"
#include "outbound/alerts/send.h"

namespace weir::outbound {

struct DestinationHealth {
  int64_t waiting = 0;
  int64_t failures = 0;  // In a row.
  std::string problem;   // The last failure's; empty once a message gets through.
  Time failing_since;
  bool refused = false;  // The last failure was final, so its message was dropped.
};

// Messages on their way out, kept in the state until the receiver has taken or refused them. Within a
// thread they leave in order. Delivery is at least once. It stores destinations' names, never their
// addresses.
class Outbox {
 public:
  Outbox(control::Tables& tables, const Clock& clock);

  // Joins the caller's transaction. `first` says that the message starts its thread there.
  void Add(const std::string& destination, const Message& message, bool first);
  bool HasWaiting(const std::string& destination, const std::string& thread) const;

  enum class Pace {
    kBackOff,
    kNow,  // For a process that is about to exit. Only a receiver's Retry-After is waited for.
  };
  // Sends what is due, to all destinations at once, leaving each at its first failure. One call at a time.
  void Flush(const std::vector<Destination>& destinations, Pace pace,
             const std::atomic<bool>* cancel = nullptr);

  DestinationHealth Health(const std::string& destination) const;
  void ForgetFailures(const std::string& destination);
  // Drops what has waited a month for a destination that is no longer configured.
  void DropOrphans(const std::vector<Destination>& destinations);

  // Random, and made once for each state folder.
  const std::string& installation() const { return installation_; }

 private:
  bool IsDue(const Destination& destination, Pace pace) const;
  bool SendNext(const Destination& destination, const std::atomic<bool>* cancel);
  SendResult SendOnce(const Destination& destination, const Message& message, const Envelope& envelope,
                      const std::atomic<bool>* cancel);
  void KeepFor(const std::vector<std::string>& recipients, const Destination& destination,
               control::QueuedAlert alert);
  void Record(const Destination& destination, int64_t position, const SendResult& result);

  control::Tables& tables_;
  const Clock& clock_;
  std::string installation_;
  std::mutex last_sent_mutex_;
  std::map<std::string, std::pair<std::string, SendResult>>
      last_sent_;  // With a message's id, by destination.
};

}  // namespace weir::outbound
