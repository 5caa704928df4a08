#include "outbound/alerts/outbox.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::outbound {
namespace {

constexpr Duration kFirstRetry = std::chrono::seconds(1);
constexpr Duration kLongestRetry = std::chrono::minutes(2);
constexpr int kMostPerFlush = 200;

std::string NewMessageId() { return "msg_" + ToHex(RandomBytes(12)); }

}  // namespace

Outbox::Outbox(control::Tables& tables, const Clock& clock) : tables_(tables), clock_(clock) {
  tables_.database.Transaction([&] {
    installation_ = tables_.alert_outbox.Installation();
    if (!installation_.empty()) return;
    installation_ = "weir-" + ToHex(RandomBytes(4));
    tables_.alert_outbox.SetInstallation(installation_);
  });
}

void Outbox::Add(const std::string& destination, const Message& message, bool first) {
  tables_.alert_outbox.Add(destination, message.thread,
                           {.id = NewMessageId(), .first = first, .message = ToJson(message)}, clock_.Now());
}

bool Outbox::HasWaiting(const std::string& destination, const std::string& thread) const {
  return tables_.alert_outbox.HasWaiting(destination, thread);
}

bool Outbox::IsDue(const Destination& destination, Pace pace) const {
  if (!tables_.alert_outbox.HasWaiting(destination.name)) return false;
  const std::optional<control::AlertRetry> retry = tables_.alert_outbox.Retry(destination.name);
  if (!retry) return true;
  const Time now = clock_.Now();
  if (retry->at - now > kLongestRetry) return true;  // The clock has gone back.
  return now >= retry->asked_to_wait_until && (pace == Pace::kNow || now >= retry->at);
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
          const std::unique_lock turn(tables_.database.NamedLock("alerts to " + destinations[i].name),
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
  const std::optional<control::QueuedAlert> next = tables_.alert_outbox.Next(destination.name);
  if (!next) return false;
  const Message message = MessageFromJson(next->message);
  const Envelope envelope{.id = next->id,
                          .thread = installation_ + "-" + message.thread,
                          .first = next->first,
                          .now = clock_.Now(),
                          .only_to = next->message["only_to"].AsStrings()};
  const SendResult result = SendOnce(destination, message, envelope, cancel);
  const bool stopping = cancel != nullptr && cancel->load();
  const bool try_again = result.outcome == SendResult::Outcome::kTryAgain;
  if (!(stopping && try_again) || !result.still_to.empty()) {
    tables_.database.Transaction([&] {
      Record(destination, next->position, result);
      if (!result.still_to.empty()) KeepFor(result.still_to, destination, *next);
    });
  }
  return !try_again && !stopping;
}

// While the disk is full, a message that has left cannot be struck off, and so comes up again and again.
SendResult Outbox::SendOnce(const Destination& destination, const Message& message, const Envelope& envelope,
                            const std::atomic<bool>* cancel) {
  std::unique_lock lock(last_sent_mutex_);
  if (const auto& [id, result] = last_sent_[destination.name]; id == envelope.id) return result;
  lock.unlock();
  SendResult result = SendAlert(destination, message, envelope, cancel);
  lock.lock();
  if (result.outcome != SendResult::Outcome::kTryAgain || !result.still_to.empty())
    last_sent_[destination.name] = {envelope.id, result};
  return result;
}

// In a queue of their own, so that the thread goes on for the others.
void Outbox::KeepFor(const std::vector<std::string>& recipients, const Destination& destination,
                     control::QueuedAlert alert) {
  tables_.alert_outbox.Remove(alert.position);
  alert.id = NewMessageId();
  alert.message.Set("only_to", recipients);
  const std::string queue = fmt::format("{} to {}", alert.message["thread"].text(), Join(recipients, ","));
  tables_.alert_outbox.Add(destination.name, queue, alert, clock_.Now());
}

void Outbox::Record(const Destination& destination, int64_t position, const SendResult& result) {
  const bool try_again = result.outcome == SendResult::Outcome::kTryAgain;
  try_again ? tables_.alert_outbox.CountAttempt(position) : tables_.alert_outbox.Remove(position);
  const DestinationHealth before = Health(destination.name);
  ForgetFailures(destination.name);
  if (result.outcome == SendResult::Outcome::kSent) return;

  const Time now = clock_.Now();
  const Duration pause =
      try_again ? net::Backoff(before.failures + 1, kFirstRetry, kLongestRetry) : Duration(0);
  tables_.alert_outbox.AddFailures(
      destination.name,
      {before.failures + 1, result.problem, before.failures == 0 ? now : before.failing_since, !try_again},
      {now + pause, now + result.retry_after});
}

DestinationHealth Outbox::Health(const std::string& destination) const {
  const int64_t waiting = tables_.alert_outbox.CountWaiting(destination);
  const control::AlertFailures failures = tables_.alert_outbox.Failures(destination);
  return {waiting, failures.count, failures.problem, failures.since, failures.refused};
}

void Outbox::ForgetFailures(const std::string& destination) {
  tables_.alert_outbox.ForgetFailures(destination);
}

void Outbox::DropOrphans(const std::vector<Destination>& destinations) {
  const Time cutoff = clock_.Now() - std::chrono::days(30);
  for (const std::string& name : tables_.alert_outbox.DestinationsWaitingBefore(cutoff)) {
    if (std::ranges::find(destinations, name, &Destination::name) == destinations.end())
      tables_.alert_outbox.RemoveBefore(name, cutoff);
  }
}

}  // namespace weir::outbound
