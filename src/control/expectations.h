#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/incidents.h"

namespace weir::control {

// The repair for a change that has been announced.
struct Expectation {
  enum class State { kAwaitingApproval, kApproved, kApplied, kWithdrawn };

  int64_t id = 0;
  std::string feed;
  std::string sha256;
  std::string reason;
  std::string by;
  Time at;
  State state = State::kAwaitingApproval;
  std::string approved_by;
  std::optional<Time> approved_at;
  int64_t budget = 0;
  IncidentId incident;  // That it settled.

  bool pending() const { return state == State::kAwaitingApproval || state == State::kApproved; }
};

std::string_view Name(Expectation::State state);

class Expectations {
 public:
  explicit Expectations(store::Database& database) : database_(database) {}

  void Save(Expectation& expectation);     // In a transaction. It gives a new one its id.
  Expectation Get(const std::string& id);  // As a user wrote it.
  // Oldest first. An empty `feed` means all.
  std::vector<Expectation> Of(const std::string& feed);
  std::vector<Expectation> Approved(const std::string& feed);

  // Each is tried once on an incident's episode.
  std::vector<Expectation> YetToTry(const Incident& incident);
  void NoteTried(const Expectation& expectation, const Incident& incident);
  void ForgetTries(const Expectation& expectation);

 private:
  std::vector<Expectation> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
