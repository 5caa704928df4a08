#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "control/tables.h"

namespace weir::cluster {

// Every lock over the data's way, in the order in which they are taken. After them come the intake's, and
// last a transaction. None is over more than one feed or product, except Retention. Transactions take
// turns, so what concerns several feeds, such as a product's holds, is read and written in one.
class Locks {
 public:
  // `configuration` is the digest of the settings that workers must agree on.
  Locks(control::Tables& tables, std::string configuration);

  // For trying the feed's expectations on its incidents.
  store::Lock& Expectations(const std::string& feed) {
    return tables_.database.NamedLock("expectations " + feed);
  }
  // For a shadow run, and for erasure, which must find all that a run has copied.
  store::Lock& Shadow(const std::string& feed) { return tables_.database.NamedLock("shadow " + feed); }
  // For writing the feed's objects in the archive.
  store::Lock& Archive(const std::string& feed) { return tables_.database.NamedLock("archive " + feed); }
  // Keeps the feed's catalogue rows from being folded or dropped.
  store::Lock& Catalogue(const std::string& feed) { return tables_.database.NamedLock("catalogue " + feed); }
  // For writing to the sink of a product or a fallback.
  store::Lock& Delivery(const std::string& cursor) {
    return tables_.database.NamedLock("delivery " + cursor);
  }
  // Spares two threads of this process from reading the same new batches. It guards no state.
  std::mutex& InspectionTurn(const std::string& feed) { return Of(feed).inspection_turn; }
  // Keeps two workers from running a repair's programs on the same new batch. It guards no state.
  store::Lock& Programs(const std::string& feed) { return tables_.database.NamedLock("programs " + feed); }
  // Over the feed's baseline, verdicts and repairs. Taking it throws as RequireInForce does.
  store::Lock& Feed(const std::string& feed) { return *Of(feed).lock; }
  // Keeps retention apart from whatever makes old batches needed again, such as a replay.
  store::Lock& Retention() { return tables_.database.NamedLock("retention"); }

  // A transaction that throws as RequireInForce does, so that no decision commits under a configuration
  // which another has replaced.
  void Decide(const std::function<void()>& work);
  void RequireInForce();  // Or Error(kRefused).

  const std::string& configuration() const { return configuration_; }

 private:
  struct FeedLocks {
    std::mutex inspection_turn;
    std::unique_ptr<store::Lock> lock;
  };

  FeedLocks& Of(const std::string& feed);

  control::Tables& tables_;
  const std::string configuration_;
  std::mutex mutex_;
  std::map<std::string, FeedLocks> feeds_;
};

double SecondsSpentDeciding();  // For which this process has held feeds' locks, added up.

}  // namespace weir::cluster
