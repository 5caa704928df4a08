#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// What a destination last heard of a thread.
struct Told {
  std::string revision;
  bool open = false;
  Time at;
};

// What alerts have said so far, and to whom.
class AlertThreads {
 public:
  explicit AlertThreads(store::Database& database) : database_(database) {}

  int64_t LastEventSeen();
  void SetLastEventSeen(int64_t event);

  void SaveOpen(const std::string& thread, const Json& message,
                const std::string& revision);  // If that is new.
  void Close(const std::string& thread);
  std::vector<Json> OpenMessages(const std::string& prefix);  // By thread.

  // Nothing if the destination had another `fingerprint` when it was told.
  std::optional<Told> LastTold(const std::string& destination, const std::string& thread,
                               const std::string& fingerprint);
  void SetTold(const std::string& destination, const std::string& thread, const std::string& fingerprint,
               const Told& told);
  void ForgetTold(const std::string& thread);

  // For a periodic job, such as a digest.
  std::optional<Time> LastClaim(const std::string& job);
  void Claim(const std::string& job, Time now);

 private:
  store::Database& database_;
};

}  // namespace weir::control
