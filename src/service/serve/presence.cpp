#include "service/serve/presence.h"

#include <utility>

#include "base/error.h"
#include "cluster/worker_id.h"
#include "config/topic_options.h"
#include "service/serve/event_log.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

constexpr Duration kPresenceInterval(250);
constexpr Duration kPresenceRenewal = std::chrono::minutes(5);
constexpr std::string_view kCutOffMessage =
    "This worker cannot reach PostgreSQL, so it inspects and delivers nothing. It resumes by itself";
constexpr std::string_view kStandingByMessage =
    "Another configuration is in force, so this worker stands by. Give it the same one and restart it, or "
    "put its own in force with `weir reload`";

std::unique_ptr<store::Database> OpenForPresence(const Config& config) {
  RequireFolderFitsStore(config, SystemFiles());
  return store::OpenPostgres(config.postgres.value_or(store::PostgresOptions()));
}

}  // namespace

Presence::Presence(const Config& config)
    : database_(OpenForPresence(config)),
      worker_{.id = cluster::WorkerId(SystemFiles(), config.options.state),
              .host = config::ThisHost(),
              .configuration = config.digest,
              .started_at = SystemClock().Now()},
      patience_(config.postgres.value_or(store::PostgresOptions()).takeover) {
  std::promise<void> admitted;
  std::future<void> admission = admitted.get_future();
  thread_ = std::thread(&Presence::Attend, this, std::move(admitted));
  try {
    admission.get();
  } catch (...) {
    thread_.join();
    throw;
  }
}

Presence::~Presence() {
  {
    const std::scoped_lock lock(mutex_);
    left_ = true;
  }
  leaving_.notify_all();
  thread_.join();
}

void Presence::Announce(const std::string& url, std::function<void()> tick) {
  {
    const std::scoped_lock lock(mutex_);
    worker_.url = url;
    tick_ = std::move(tick);
    report_due_ = {};
  }
  Report();
}

void Presence::StopTicking() {
  std::unique_lock lock(mutex_);
  tick_ = nullptr;
  const std::future<void> last = std::move(ticking_);
  lock.unlock();
  if (last.valid()) last.wait();
}

void Presence::SetConfiguration(const std::string& digest) {
  const std::scoped_lock lock(mutex_);
  worker_.configuration = digest;
  report_due_ = {};
}

std::string Presence::Hindrance() const {
  const std::scoped_lock lock(mutex_);
  if (standing_ == Standing::kCutOff || Steady::now() - answered_ > patience_)
    return std::string(kCutOffMessage);
  return std::string(standing_ == Standing::kStandingBy ? kStandingByMessage : "");
}

void Presence::Attend(std::promise<void> admitted) {
  std::unique_lock seat(database_->NamedLock("worker " + worker_.id), std::defer_lock);
  try {
    TakeSeat(seat);
    Report();
    admitted.set_value();
  } catch (const Error&) {
    return admitted.set_exception(std::current_exception());
  }
  for (bool staying = true; staying;) {
    staying = Rest();
    try {
      if (!seat) TrySeat(seat);
      if (!staying) return tables_.workers.ReportDeparture(worker_.id);
      Report();
      Tick();
    } catch (const Error& error) {
      if (seat) seat.unlock();
      Note(Standing::kCutOff, error.what());
    }
  }
}

bool Presence::TrySeat(std::unique_lock<store::Lock>& seat) {
  if (!seat.try_lock()) return false;
  const int64_t session = store::PostgresSessionId(*database_);
  const std::scoped_lock lock(mutex_);
  worker_.session = session;
  report_due_ = {};
  return true;
}

// After a machine's crash its last session lives on for a while.
void Presence::TakeSeat(std::unique_lock<store::Lock>& seat) {
  for (const auto deadline = Steady::now() + patience_ * 3 / 2; !TrySeat(seat); Rest()) {
    if (Steady::now() < deadline) continue;
    Fail(ErrorCode::kBusy,
         "worker {} is running already, so this state folder is a copy of its own. Start each worker with an "
         "empty one",
         worker_.id);
  }
}

void Presence::Report() {
  const std::scoped_lock in_turn(reporting_);
  std::unique_lock lock(mutex_);
  const control::Worker worker = worker_;
  const bool due = Steady::now() >= report_due_;
  if (due) report_due_ = Steady::now() + kPresenceRenewal;
  lock.unlock();
  if (due) tables_.workers.ReportPresence(worker);
  if (worker.url.empty()) return;
  Note(cluster::IsInForce(tables_, worker.configuration) ? Standing::kAtWork : Standing::kStandingBy);
}

// Apart, because stopping the workers may have to wait for a slow sink.
void Presence::Tick() {
  const std::scoped_lock lock(mutex_);
  if (!tick_ || (ticking_.valid() && ticking_.wait_for(Duration(0)) != std::future_status::ready)) return;
  ticking_ = std::async(std::launch::async, tick_);
}

void Presence::Note(Standing standing, std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  answered_ = Steady::now();
  if (std::exchange(standing_, standing) == standing) return;
  if (standing == Standing::kCutOff)
    LogEvent(LogLevel::kError, "control_lost", kCutOffMessage, Json::Object({{"cause", cause}}));
  if (standing == Standing::kStandingBy) LogEvent(LogLevel::kWarning, "standing_by", kStandingByMessage);
  if (standing == Standing::kAtWork) LogEvent(LogLevel::kInfo, "at_work", "This worker is back at work");
}

bool Presence::Rest() {
  std::unique_lock lock(mutex_);
  return !leaving_.wait_for(lock, kPresenceInterval, [this] { return left_; });
}

}  // namespace weir::service
