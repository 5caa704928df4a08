#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/transitions.h"
#include "store/database.h"

namespace weir::control {

struct Incident {
  IncidentId id;
  std::string feed;
  State state = State::kContained;
  int64_t episode = 1;  // Rises each time it reopens.
  Sequence began;       // The first and the last batch that show the change, in this episode.
  Sequence last_seen;
  bool change_ended = false;
  Time opened_at;
  std::optional<Time> resolved_at;
  std::string resolution;  // From approval on: repair, resend, accepted, accepted_once or faded.

  std::string name() const { return std::to_string(id.value); }
};

struct Hold {
  IncidentId incident;
  std::string product;
  Sequence at;           // The first batch, on any input, that the product does not get.
  bool enforced = true;  // If not, the product runs, and would have been held but for observe mode.
  bool unknown = false;  // Its lineage is in doubt, and nothing shows that it is affected.
  std::string reason;    // Completes "PRODUCT is held because ...".
  std::vector<std::string> findings;  // The keys of those that hold it.
  std::string declared;               // The product's declared use when the hold began, to notice edits.
  int64_t escaped = 0;                // Changed records that reached it before the hold.
};

class Incidents {
 public:
  explicit Incidents(store::Database& database) : database_(database) {}

  Incident Add(Incident incident);  // Gives it its id.
  void Save(const Incident& incident);
  // Moves it through the state machine and saves it. Throws Error(kRefused) if that is not allowed.
  void Apply(Incident& incident, Trigger trigger, Time now);

  Incident Get(IncidentId id);
  Incident Get(const std::string& id);          // As a user wrote it.
  std::vector<Incident> Latest(int64_t limit);  // Newest first.
  std::vector<Incident> Unresolved();           // Oldest first.
  std::vector<Incident> Open(const std::string& feed);

  void SaveHold(const Hold& hold);
  // Another hold on the product takes over the point where this one stopped it.
  void RemoveHold(const Hold& hold);
  std::vector<Hold> Holds(IncidentId incident);
  std::vector<Hold> EnforcedHolds(const std::string& product);  // The gate is open when there are none.

 private:
  std::vector<Incident> Select(std::string_view condition, store::Parameters parameters);
  std::vector<Hold> SelectHolds(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
