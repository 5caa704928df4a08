#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "base/json.h"
#include "time/time.h"

namespace weir::sources {

// How long a file or an object that is unfinished keeps those with later dates waiting.
inline constexpr Duration kLongestUnfinished = std::chrono::hours(1);

// What a source remembers of one file or object: its signature, and whether it has landed, was refused, or
// has been waiting since some time.
class SeenEntry {
 public:
  SeenEntry(Json stored, Time now) : stored_(std::move(stored)), now_(now) {}

  // Begins a wait if it is new or has changed. One that the clock has gone back past begins again.
  void See(const std::string& signature);
  void StopWaiting() { stored_.Erase("waiting"); }
  void Refuse(const std::string& place, const Error& error);
  void ForgetRefusal() { stored_.Erase("refused"); }

  const std::string& signature() const { return stored_["signature"].text(); }
  bool waiting() const { return stored_.Find("waiting") != nullptr; }
  Time waiting_since() const { return FromMillis(stored_["waiting"].AsInt()); }
  bool overdue() const { return now_ - waiting_since() >= kLongestUnfinished; }
  bool refused() const { return stored_.Find("refused") != nullptr; }
  const std::string& refusal() const { return stored_["refused"].text(); }
  // Whether to try a refused one again. A person may have offered it as a resend, which makes it a repeat.
  bool IsDueAgain(Duration pause) const;

  Json Stored() && { return std::move(stored_); }

 private:
  Json stored_;
  Time now_;
};

// The entries that the last look left, by path. `stored` must outlive it.
class SeenEntries {
 public:
  SeenEntries(const Json& stored, Time now);
  SeenEntry Of(const std::string& path) const;

 private:
  std::map<std::string_view, const Json*> known_;
  Time now_;
};

}  // namespace weir::sources
