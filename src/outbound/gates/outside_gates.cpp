#include "outbound/gates/outside_gates.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "net/url.h"
#include "outbound/gates/switch.h"
#include "time/schedule.h"

namespace weir::outbound {
namespace {

// A consumer may take a while to act, so one miss is no news unless the request itself failed.
constexpr int64_t kMissesBeforeAlert = 3;
constexpr Duration kConnectorLook(100);

std::string KeyOfGate(const OutsideGateOptions& gate) {
  return gate.server.url.empty() ? gate.Id() : gate.Id() + "@" + net::HostOf(gate.server.url);
}

bool HasHeldAny(const std::vector<control::Event>& events, const std::vector<std::string>& products) {
  const std::vector<std::string> held = control::ProductsEverHeld(events);
  return std::ranges::find_first_of(held, products) != held.end();
}

}  // namespace

struct OutsideGates::Attempt {
  const std::string& key;
  const Gate& gate;
  const Record before;
  Record record;
  std::optional<std::chrono::steady_clock::time_point> asked;  // Set once a request has been sent.
  bool was_paused = false;                                     // Just before that.
};

OutsideGates::OutsideGates(const ByProduct& gates, control::Tables& tables, const Clock& clock)
    : tables_(tables), clock_(clock) {
  for (const auto& [product, list] : gates) {
    for (const OutsideGateOptions& options : list) {
      gates_.try_emplace(KeyOfGate(options), Gate{options, {}}).first->second.products.push_back(product);
    }
  }
}

std::optional<control::Hold> OutsideGates::HoldOn(const Gate& gate) {
  for (const std::string& product : gate.products) {
    const auto holds = tables_.incidents.EnforcedHolds(product);
    if (!holds.empty()) return holds.front();
  }
  return std::nullopt;
}

void OutsideGates::Reconcile(bool all) {
  const std::lock_guard lock(reconciling_);
  std::vector<Attempt> attempts;
  for (const auto& [key, gate] : gates_) {
    Record record = tables_.outside_gates.Get(key);
    const auto hold = HoldOn(gate);
    const std::string desired = hold ? "paused" : "running";
    if (!hold && record.ours && !gate.options.gets_repairs) HandOverIfRepaired(key, gate, record);
    if (desired != record.desired) {
      record.desired = desired;
      record.confirmed = false;
      record.failures = record.overrides = 0;
    } else if (!all && IsStillWaiting(clock_.Now(), record.due, gate.options.every)) {
      continue;
    }
    if (hold) record.incident = hold->incident;
    Ask(attempts.emplace_back(Attempt{key, gate, record, record}));
  }
  // Only now, so that a slow consumer keeps no other running.
  for (Attempt& attempt : attempts) {
    if (attempt.asked) AwaitEffect(attempt);
    tables_.database.Transaction(
        [&] { Conclude(attempt.key, attempt.gate, attempt.before, attempt.record); });
  }
}

// A repair or a resend reaches only what Weir delivers. So it is for a person to resume this consumer.
void OutsideGates::HandOverIfRepaired(const std::string& key, const Gate& gate, Record& record) {
  // Each incident that held it beside the last one counts too.
  const Time since = tables_.incidents.Get(record.incident).opened_at;
  for (const control::Incident& incident : tables_.incidents.Latest(INT64_MAX)) {
    if (!IsApproved(incident.resolution) || incident.resolved_at.value_or(since) < since ||
        !HasHeldAny(tables_.events.Of(incident.id), gate.products))
      continue;
    record.ours = false;
    return tables_.database.Transaction([&] {
      Tell(gate, record, control::EventType::kWarning,
           fmt::format("stays paused: it reads the producer's own records, which the {} of incident {} does "
                       "not reach. "
                       "Fix or rewind it, then resume it yourself",
                       Name(incident.resolution), incident.name()));
      tables_.outside_gates.Save(key, record);
    });
  }
}

void OutsideGates::Observe(const Gate& gate, Record& record) {
  record.observed_at = clock_.Now();
  try {
    ConsumerState seen = ObserveConsumer(gate.options);
    record.observed = std::move(seen.state);
    record.detail = std::move(seen.detail);
    record.last_seen_paused = record.observed == "paused";
  } catch (const Error& error) {
    record.observed = "unknown";
    record.detail = error.what();
  }
}

void OutsideGates::Ask(Attempt& attempt) {
  const Gate& gate = attempt.gate;
  Record& record = attempt.record;
  const bool pause = record.desired == "paused";
  record.problem.clear();
  Observe(gate, record);
  if (pause && record.confirmed && record.observed == "running") {
    record.confirmed = false;
    ++record.overrides;
    Tell(gate, record, control::EventType::kWarning,
         "was resumed by someone else during the hold, so it may have read changed records; Weir pauses it "
         "again");
  }
  // A resume is sent even if it looks to be running, because a pause may still be on its way.
  if (!record.settled()) {
    // One that cannot be read is paused blind. If someone else was last seen to have it paused, it stays
    // theirs.
    record.ours = record.ours || record.observed != "unknown" || !record.last_seen_paused;
    tables_.outside_gates.Save(attempt.key, record);
    attempt.was_paused = record.last_seen_paused;
    try {
      SwitchConsumer(gate.options, pause);
    } catch (const Error& error) {
      record.problem = error.what();
    }
    attempt.asked = std::chrono::steady_clock::now();
  }
}

void OutsideGates::AwaitEffect(Attempt& attempt) {
  Record& record = attempt.record;
  const OutsideGateOptions& options = attempt.gate.options;
  // Kafka Connect answers a request before it acts on it, and a single command has no later look.
  const bool acts_later = options.kind == OutsideGateOptions::Kind::kKafkaConnect && record.problem.empty() &&
                          record.failures == 0;
  Observe(attempt.gate, record);
  while (acts_later && record.observed != record.desired && record.observed != "unknown" &&
         std::chrono::steady_clock::now() < *attempt.asked + options.timeout) {
    std::this_thread::sleep_for(kConnectorLook);
    Observe(attempt.gate, record);
  }
  const bool no_pause_pending =
      record.problem.empty() || attempt.was_paused || record.failures >= kMissesBeforeAlert;
  if (record.desired == "running" && record.observed == "running" && no_pause_pending) record.ours = false;
}

void OutsideGates::Conclude(const std::string& key, const Gate& gate, const Record& before, Record& record) {
  const bool pause = record.desired == "paused";
  if (record.settled()) {
    if (pause && !record.confirmed) {
      Tell(gate, record, control::EventType::kOutsideGatePaused,
           record.ours ? "is paused" : "was already paused; Weir will not resume it");
    }
    if (!pause && before.ours)
      Tell(gate, record, control::EventType::kOutsideGateResumed, "is running again");
    record.confirmed = pause;
    record.problem.clear();
    record.failures = 0;
    record.due = clock_.Now() + gate.options.every;
    return tables_.outside_gates.Save(key, record);
  }
  const bool refused = !record.problem.empty();
  if (!refused) {
    record.problem = fmt::format("the request was accepted, but it is {}{}{}", record.observed,
                                 record.detail.empty() ? "" : ": ", record.detail);
  }
  record.failures = std::max(record.failures + 1, refused ? kMissesBeforeAlert : 0);
  if (record.failures == kMissesBeforeAlert) {
    Tell(gate, record, control::EventType::kWarning,
         fmt::format("should be {} and is not known to be ({}); Weir keeps trying", record.desired,
                     record.problem));
  }
  record.due = clock_.Now() + std::min(gate.options.every,
                                       net::Backoff(record.failures, Duration(500), std::chrono::minutes(1)));
  tables_.outside_gates.Save(key, record);
}

void OutsideGates::Tell(const Gate& gate, const Record& record, control::EventType type,
                        const std::string& message) {
  tables_.events.Add(
      {.at = clock_.Now(),
       .feed = tables_.incidents.Get(record.incident).feed,
       .incident = record.incident,
       .type = type,
       .message = fmt::format("{} of {} {}.", gate.options.Id(), ListInWords(gate.products), message),
       .detail = control::details::OutsideGate{gate.options.Id(), gate.products}});
}

Json OutsideGates::Status() {
  Json list = Json::Array();
  const auto add = [&](const std::string& name, const std::vector<std::string>& products,
                       const Record& record) {
    const bool seen = record.observed_at != Time();
    list.Push(Json::Object({{"gate", name},
                            {"products", products},
                            {"desired", record.desired},
                            {"observed", record.observed},
                            {"observed_at", seen ? Json(FormatTime(record.observed_at)) : Json()},
                            {"detail", record.detail},
                            {"settled", record.settled() && record.problem.empty()},
                            {"paused_by_weir", record.ours},
                            {"overrides", record.overrides},
                            {"problem", record.problem.empty() ? Json() : Json(record.problem)}}));
  };
  for (const auto& [key, gate] : gates_) {
    Record record = tables_.outside_gates.Get(key);
    record.desired = HoldOn(gate) ? "paused" : "running";
    add(gate.options.Id(), gate.products, record);
  }
  for (const std::string& key : tables_.outside_gates.PausedByWeir()) {
    if (gates_.contains(key)) continue;
    Record record = tables_.outside_gates.Get(key);
    record.problem =
        "it left the configuration while paused; list it again, and Weir resumes it once nothing holds it";
    add(key, {}, record);
  }
  return list;
}

}  // namespace weir::outbound
