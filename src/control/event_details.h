#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "control/resolution.h"
#include "detect/finding.h"
#include "repair/proof/evidence.h"

// What events say besides their message, for programs.
namespace weir::control {

namespace details {

struct WhoIsHeld {
  std::vector<std::string> held;
  std::vector<std::string> would_hold;  // But for observe mode.
  std::vector<std::string> running;     // The feed's readers that no incident holds.

  void Members(auto& member) {
    member("held", held);
    member("would_hold", would_hold);
    member("running", running);
  }
};

// For an incident that only carries a resend.
struct NobodyIsHeld {
  std::vector<std::string> held;

  void Members(auto& member) { member("held", held); }
};

struct HoldsChanged {
  std::vector<std::string> products;
  std::optional<std::string> basis;  // Of the lineage that a person confirmed.

  void Members(auto& member) {
    member("products", products);
    member("basis", basis);
  }
};

struct Warning {
  std::string key;
  detect::Finding finding;
  std::optional<int64_t> finding_id;

  void Members(auto& member) {
    member("key", key);
    member("finding", finding);
    member("finding_id", finding_id);
  }
};

struct Snooze {
  int64_t id = 0;

  void Members(auto& member) { member("snooze", id); }
};

// A repair or a resend, and the deliveries that it would make.
struct Candidate {
  std::string sha256;
  int64_t backlog = 0;

  void Members(auto& member) {
    member("sha256", sha256);
    member("backlog", backlog);
  }
};

struct Approval {
  std::string sha256;
  Resolution kind = Resolution::kNone;
  int64_t budget = 0;
  int64_t backlog = 0;
  Sequence pin;
  std::optional<std::vector<repair::Evidence>> evidence;
  std::vector<std::string> released;
  std::optional<std::map<std::string, std::string>> chains;  // As ApprovedTerms has them.
  std::vector<std::string> already_delivered;
  std::vector<std::string> unrepaired;
  std::optional<int64_t> later;  // Deliveries that landed after the pin, and follow outside the budget.
  std::optional<std::string> expectation;  // If it was approved beforehand.

  void Members(auto& member) {
    member("sha256", sha256);
    member("kind", kind);
    member("budget", budget);
    member("backlog", backlog);
    member("pin", pin);
    member("evidence", evidence);
    member("released", released);
    member("chains", chains);
    member("already_delivered", already_delivered);
    member("unrepaired", unrepaired);
    member("later", later);
    member("expectation", expectation);
  }
};

struct Settlement {
  Resolution resolution = Resolution::kNone;
  std::optional<std::string> reason;  // These four if it was accepted.
  std::optional<bool> false_alarm;
  std::optional<std::vector<std::string>> released;
  std::optional<Sequence> pin;
  std::optional<int64_t> replayed;  // These two after a replay.
  std::optional<std::string> content_sha256;

  void Members(auto& member) {
    member("resolution", resolution);
    member("reason", reason);
    member("false_alarm", false_alarm);
    member("released", released);
    member("pin", pin);
    member("replayed", replayed);
    member("content_sha256", content_sha256);
  }
};

struct Dismissal {
  std::vector<std::string> products;
  std::string reason;

  void Members(auto& member) {
    member("products", products);
    member("reason", reason);
  }
};

struct RepairEnd {
  std::string sha256;
  Sequence through;

  void Members(auto& member) {
    member("sha256", sha256);
    member("through", through);
  }
};

struct Rollback {
  std::string sha256;
  std::string reason;
  std::vector<std::string> already_delivered;

  void Members(auto& member) {
    member("sha256", sha256);
    member("reason", reason);
    member("already_delivered", already_delivered);
  }
};

struct Replay {
  std::string product;
  std::string from;
  int64_t generation = 0;

  void Members(auto& member) {
    member("product", product);
    member("from", from);
    member("generation", generation);
  }
};

struct SinkOf {
  std::string product;

  void Members(auto& member) { member("product", product); }
};

// Records of one batch that a product's table could not take, for a NUL character in these fields.
struct SetAside {
  std::string product;
  Sequence sequence;
  std::vector<std::string> fields;
  int64_t records = 0;

  void Members(auto& member) {
    member("product", product);
    member("sequence", sequence);
    member("fields", fields);
    member("records", records);
  }
};

struct OutsideGate {
  std::string gate;
  std::vector<std::string> products;

  void Members(auto& member) {
    member("gate", gate);
    member("products", products);
  }
};

struct Expiry {
  int64_t batches = 0;
  uint64_t bytes = 0;

  void Members(auto& member) {
    member("batches", batches);
    member("bytes", bytes);
  }
};

struct Disk {
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;

  void Members(auto& member) {
    member("free_bytes", free_bytes);
    member("total_bytes", total_bytes);
  }
};

// What the command answered, kept as it was for the record.
struct Reply {
  Json json;
};

}  // namespace details

using EventDetail =
    std::variant<std::monostate, details::WhoIsHeld, details::NobodyIsHeld, details::HoldsChanged,
                 details::Warning, details::Snooze, details::Candidate, details::Approval,
                 details::Settlement, details::Dismissal, details::RepairEnd, details::Rollback,
                 details::Replay, details::SinkOf, details::SetAside, details::OutsideGate, details::Expiry,
                 details::Disk, details::Reply>;

}  // namespace weir::control
