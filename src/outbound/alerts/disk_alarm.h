#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "outbound/alerts/send.h"

namespace weir::outbound {

// Tells people when the state folder cannot be written. Every other alert is stored before it is sent,
// which is what such a disk prevents, so this one goes straight out. For one thread at a time.
class DiskAlarm {
 public:
  DiskAlarm(FileSystem& files, std::string folder, std::vector<Destination> destinations);

  // Tries a write, and tells each destination that has yet to hear of a change.
  void Run(Time now, const std::atomic<bool>* cancel = nullptr);

 private:
  std::string TryWriting() const;
  std::string MarkerPath() const;
  void LeaveMarker() const;
  bool TellAll(const Message& message, Time now, const std::atomic<bool>* cancel);

  FileSystem& files_;
  std::string folder_;
  std::vector<Destination> destinations_;
  std::optional<Time> since_;   // When the present trouble began.
  bool announced_ = false;      // Every destination knows of it.
  std::set<std::string> sent_;  // The ids of its messages that need no further try.
};

}  // namespace weir::outbound
