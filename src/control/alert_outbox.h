#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

struct QueuedAlert {
  int64_t position = 0;  // Given when it is added.
  std::string id;
  bool first = false;  // It starts its thread at the destination.
  Json message;
};

// A destination's run of failures.
struct AlertFailures {
  int64_t count = 0;
  std::string problem;  // The last one's.
  Time since;
  bool refused = false;  // The last one was final.
};

struct AlertRetry {
  Time at;
  Time asked_to_wait_until;  // By the receiver.
};

// Alerts that wait to be sent, by the name of their destination.
class AlertOutbox {
 public:
  explicit AlertOutbox(store::Database& database) : database_(database) {}

  std::string Installation();  // Empty until it is set.
  void SetInstallation(const std::string& id);

  void Add(const std::string& destination, const std::string& thread, const QueuedAlert& alert, Time now);
  // Of the threads' first messages, the least tried, so that one which the receiver chokes on blocks only its
  // thread.
  std::optional<QueuedAlert> Next(const std::string& destination);
  void CountAttempt(int64_t position);
  void Remove(int64_t position);

  bool HasWaiting(const std::string& destination);
  bool HasWaiting(const std::string& destination, const std::string& thread);
  int64_t CountWaiting(const std::string& destination);
  std::vector<std::string> DestinationsWaitingBefore(Time cutoff);
  void RemoveBefore(const std::string& destination, Time cutoff);

  AlertFailures Failures(const std::string& destination);
  std::optional<AlertRetry> Retry(const std::string& destination);  // Nothing unless it is failing.
  // Call ForgetFailures first.
  void AddFailures(const std::string& destination, const AlertFailures& failures, const AlertRetry& retry);
  void ForgetFailures(const std::string& destination);

 private:
  store::Database& database_;
};

}  // namespace weir::control
