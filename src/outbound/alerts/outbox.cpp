#include "outbound/alerts/outbox.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/hash.h"

namespace weir::outbound {
namespace {

constexpr Duration kFirstRetry = std::chrono::seconds(1);
constexpr Duration kLongestRetry = std::chrono::minutes(2);
constexpr int kMostPerFlush = 200;

}  // namespace

Outbox::Outbox(store::Database& database, const Clock& clock) : database_(database), clock_(clock) {
  database_.Transaction([&] {
    installation_ = database_.QueryValue("SELECT id FROM alert_installation").text();
    if (!installation_.empty()) return;
    installation_ = "weir-" + ToHex(RandomBytes(4));
    database_.Execute("INSERT INTO alert_installation VALUES (?)", {installation_});
  });
}

void Outbox::Add(const std::string& destination, const Message& message, bool first) {
  database_.Execute(
      "INSERT INTO alert_outbox SELECT COALESCE(MAX(position), 0) + 1, ?, ?, ?, ?, ?, ?, 0 FROM alert_outbox",
      {"msg_" + ToHex(RandomBytes(12)), destination, message.thread, first, ToJson(message).Dump(),
       clock_.Now()});
}

bool Outbox::HasWaiting(const std::string& destination, const std::string& thread) const {
  return !database_
              .Query("SELECT 1 FROM alert_outbox WHERE destination = ? AND thread = ? LIMIT 1",
                     {destination, thread})
              .empty();
}

bool Outbox::IsDue(const Destination& destination, Pace pace) const {
  if (database_.Query("SELECT 1 FROM alert_outbox WHERE destination = ? LIMIT 1", {destination.name})
          .empty()) {
    return false;
  }
  const auto rows = database_.Query(
      "SELECT retry_at, asked_to_wait_until FROM alert_failures WHERE destination = ?", {destination.name});
  if (rows.empty()) return true;
  const Time now = clock_.Now();
  if (rows[0][0].time() - now > kLongestRetry) return true;  // The clock has gone back.
  return now >= rows[0][1].time() && (pace == Pace::kNow || now >= rows[0][0].time());
}

void Outbox::Flush(const std::vector<Destination>& destinations, Pace pace, const std::atomic<bool>* cancel) {
  std::vector<std::exception_ptr> errors(destinations.size());
  {
    std::vector<std::jthread> senders;
    for (size_t i = 0; i < destinations.size(); ++i) {
      if (!IsDue(destinations[i], pace)) continue;
      senders.emplace_back([&, i] {
        try {
          // Held by the thread that sends, so that a worker which stalls here sends nothing further.
          const std::unique_lock turn(database_.NamedLock("alerts to " + destinations[i].name),
                                      std::try_to_lock);
          for (int sent = 0; turn && sent < kMostPerFlush && SendNext(destinations[i], cancel);) ++sent;
        } catch (...) {
          errors[i] = std::current_exception();
        }
      });
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool Outbox::SendNext(const Destination& destination, const std::atomic<bool>* cancel) {
  // The least tried goes first, so that a message which the receiver chokes on blocks only its thread.
  const auto rows = database_.Query(
      "SELECT position, id, is_first, message FROM alert_outbox WHERE position IN "
      "(SELECT MIN(position) FROM alert_outbox WHERE destination = ? GROUP BY thread) "
      "ORDER BY attempts, position LIMIT 1",
      {destination.name});
  if (rows.empty()) return false;
  const store::Row& row = rows[0];
  const Message message = MessageFromJson(row[3].json());
  const Envelope envelope{.id = row[1].text(),
                          .thread = installation_ + "-" + message.thread,
                          .first = row[2].integer() != 0,
                          .now = clock_.Now()};
  const SendResult result = SendOnce(destination, message, envelope, cancel);
  const bool stopping = cancel != nullptr && cancel->load();
  const bool try_again = result.outcome == SendResult::Outcome::kTryAgain;
  if (!(stopping && try_again)) database_.Transaction([&] { Record(destination, row[0].integer(), result); });
  return !try_again && !stopping;
}

// While the disk is full, a message that has left cannot be struck off, and so comes up again and again.
SendResult Outbox::SendOnce(const Destination& destination, const Message& message, const Envelope& envelope,
                            const std::atomic<bool>* cancel) {
  std::unique_lock lock(last_sent_mutex_);
  if (last_sent_[destination.name] == envelope.id) return {};
  lock.unlock();
  SendResult result = SendAlert(destination, message, envelope, cancel);
  lock.lock();
  if (result.outcome == SendResult::Outcome::kSent) last_sent_[destination.name] = envelope.id;
  return result;
}

void Outbox::Record(const Destination& destination, int64_t position, const SendResult& result) {
  const bool try_again = result.outcome == SendResult::Outcome::kTryAgain;
  database_.Execute(try_again ? "UPDATE alert_outbox SET attempts = attempts + 1 WHERE position = ?"
                              : "DELETE FROM alert_outbox WHERE position = ?",
                    {position});
  const DestinationHealth before = Health(destination.name);
  ForgetFailures(destination.name);
  if (result.outcome == SendResult::Outcome::kSent) return;

  const Time now = clock_.Now();
  const Duration pause =
      try_again ? net::Backoff(before.failures + 1, kFirstRetry, kLongestRetry) : Duration(0);
  database_.Execute(
      "INSERT INTO alert_failures VALUES (?, ?, ?, ?, ?, ?, ?)",
      {destination.name, before.failures + 1, result.problem,
       before.failures == 0 ? now : before.failing_since, !try_again, now + pause, now + result.retry_after});
}

DestinationHealth Outbox::Health(const std::string& destination) const {
  DestinationHealth health;
  health.waiting =
      database_.QueryValue("SELECT COUNT(*) FROM alert_outbox WHERE destination = ?", {destination})
          .integer();
  for (const store::Row& row :
       database_.Query("SELECT failures, problem, since, refused FROM alert_failures WHERE destination = ?",
                       {destination})) {
    health.failures = row[0].integer();
    health.problem = row[1].text();
    health.failing_since = row[2].time();
    health.refused = row[3].integer() != 0;
  }
  return health;
}

void Outbox::ForgetFailures(const std::string& destination) {
  database_.Execute("DELETE FROM alert_failures WHERE destination = ?", {destination});
}

void Outbox::DropOrphans(const std::vector<Destination>& destinations) {
  const Time cutoff = clock_.Now() - std::chrono::days(30);
  for (const store::Row& row :
       database_.Query("SELECT DISTINCT destination FROM alert_outbox WHERE added < ?", {cutoff})) {
    const auto is_it = [&](const Destination& destination) { return destination.name == row[0].text(); };
    if (std::any_of(destinations.begin(), destinations.end(), is_it)) continue;
    database_.Execute("DELETE FROM alert_outbox WHERE destination = ? AND added < ?", {row[0], cutoff});
  }
}

}  // namespace weir::outbound
