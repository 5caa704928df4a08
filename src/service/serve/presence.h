#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "control/tables.h"
#include "service/config.h"

namespace weir::service {

// A server's place among the workers that share PostgreSQL. On a thread and a connection of its own, it
// keeps the server listed, and logs when it is cut off, stands by, or is back at work.
class Presence {
 public:
  // Throws Error(kBusy) if a copy of the state folder is being served already.
  explicit Presence(const Config& config);
  ~Presence();

  // From now on, `tick` is called several times a second while PostgreSQL answers.
  void Announce(const std::string& url, std::function<void()> tick);
  void StopTicking();
  void SetConfiguration(const std::string& digest);

  std::string Hindrance() const;  // Empty while there is none. It names no address, so anyone may see it.

 private:
  enum class Standing { kAtWork, kStandingBy, kCutOff };
  using Steady = std::chrono::steady_clock;

  void Attend(std::promise<void> admitted);
  bool TrySeat(std::unique_lock<store::Lock>& seat);
  void TakeSeat(std::unique_lock<store::Lock>& seat);
  void Report();
  void Tick();
  void Note(Standing standing, std::string_view cause = {});
  bool Rest();  // False once it is time to leave.

  const std::unique_ptr<store::Database> database_;
  control::Tables tables_{*database_};
  std::mutex reporting_;
  mutable std::mutex mutex_;  // Guards those below. Never held while the database is called.
  std::condition_variable leaving_;
  bool left_ = false;
  control::Worker worker_;
  const Duration patience_;
  Standing standing_ = Standing::kAtWork;
  Steady::time_point answered_ = Steady::now();
  Steady::time_point report_due_;
  std::function<void()> tick_;
  std::future<void> ticking_;
  std::thread thread_;
};

}  // namespace weir::service
