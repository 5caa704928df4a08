#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "outbound/alerts/outbox.h"

namespace weir::outbound {

// What everyone concerned should currently know about one thread.
struct Alert {
  Message message;
  std::string revision;       // They are told again when this changes.
  bool needs_person = false;  // It is repeated until that stops being so.
  bool quiet = false;         // Only for receivers that keep an alert open until they hear of its end.
  // Adds what is too costly to work out unless it is sent. It reads batches, so it runs in no transaction.
  std::function<void(Message&)> complete;
};

// Remembers what each destination was last told about each thread, and queues the difference.
class Notifier {
 public:
  Notifier(control::Tables& tables, Outbox& outbox);

  // Queues a first message, an update, a reminder or an end, wherever one is due. A destination that has
  // heard of a thread hears the rest of it, even if routing would no longer choose it.
  void Tell(const std::vector<Destination>& destinations, const Alert& alert, Time now);

  bool WouldTell(const std::vector<Destination>& destinations, const Alert& alert, Time now);

  // The last message of each open thread whose name starts with `prefix`.
  std::vector<Message> OpenThreads(const std::string& prefix) const;

  // Claims a periodic job, such as a digest, if a period that starts at `offset` past a Monday's midnight
  // in `zone` has begun since the last claim. Returns the time of that claim. The first call only starts the
  // clock.
  std::optional<Time> Claim(const std::string& job, Duration period, Duration offset, Time now,
                            const Zone& zone = {});

 private:
  struct Due {
    Message message;
    bool is_first = false;
  };

  std::optional<Due> DueTo(const Destination& destination, const Alert& alert, Time now);

  control::Tables& tables_;
  Outbox& outbox_;
};

}  // namespace weir::outbound
