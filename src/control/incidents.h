#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/resolution.h"
#include "store/database.h"

namespace weir::control {

enum class State { kContained, kAwaitingApproval, kReplaying, kResolved };

// Whether an incident in this state holds its products and waits for a person.
inline bool IsOpen(State state) { return state == State::kContained || state == State::kAwaitingApproval; }

std::string_view Name(State state);

// What later decisions need of an approval.
struct ApprovedTerms {
  std::string sha256;
  std::vector<std::string>
      unrepaired;  // The keys of the findings that it left, because no product used their fields.
  std::map<std::string, std::string>
      chains;                       // By released product: the digest of its steps, unless it gets all.
  std::optional<int64_t> replayed;  // Once that is verified.

  bool operator==(const ApprovedTerms&) const = default;
  void Members(auto& member) {
    member("sha256", sha256);
    member("unrepaired", unrepaired);
    member("chains", chains);
    member("replayed", replayed);
  }
};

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
  Resolution resolution = Resolution::kNone;
  std::optional<ApprovedTerms> approval;  // In this episode.

  std::string name() const { return std::to_string(id.value); }
  bool operator==(const Incident&) const = default;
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
};

// Only contain/apply.h writes these.
class Incidents {
 public:
  explicit Incidents(store::Database& database) : database_(database) {}

  IncidentId NextId();  // Call it in the transaction that saves the incident.
  void Save(const Incident& incident);

  Incident Get(IncidentId id);
  Incident Get(const std::string& id);          // As a user wrote it.
  std::vector<Incident> Latest(int64_t limit);  // Newest first.
  std::vector<Incident> Unresolved();           // Oldest first.
  std::vector<Incident> Open(const std::string& feed);

  void SaveHold(const Hold& hold);
  // Another hold on the product takes over the point where this one stopped it.
  void RemoveHold(const Hold& hold);
  std::vector<Hold> Holds(IncidentId incident);
  std::vector<std::string> HeldByOthers(IncidentId incident);   // Products.
  std::vector<Hold> EnforcedHolds(const std::string& product);  // The gate is open when there are none.
  std::set<std::string> HeldProducts();

 private:
  std::vector<Incident> Select(std::string_view condition, store::Parameters parameters);
  std::vector<Hold> SelectHolds(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
