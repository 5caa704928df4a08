#pragma once

#include <vector>

#include "detect/inspection.h"
#include "detect/judge.h"

namespace weir::detect {

// How one run of records is to be taken.
struct Occasion {
  const BatchRef& batch;
  Context context;
  bool learning = false;         // Nobody will settle its changes.
  const Scope* scope = nullptr;  // Null for all of the feed.

  bool Concerns(const FieldPath& path) const;
  bool Concerns(const Finding& finding) const;
};

// A finding of one batch, before it is known to be new or old.
struct Sighting {
  Finding finding;
  bool watched = false;
  bool passing = false;  // It is reported and done with: nothing stays open.
};

// The feed's memory with the changes that are open against it. It decides what is news, and what may be
// learned.
class Ledger {
 public:
  Memory memory;
  std::vector<Change> changes;  // Oldest first.

  // Sorts sightings into new and ongoing changes, and ends the changes that no longer show.
  void Track(std::vector<Sighting> sightings, const Verdict& verdict, const Occasion& occasion,
             Inspection& inspection);
  // Teaches the memory what no open change puts in doubt, and each change's candidate the rest.
  void Learn(const Verdict& verdict, const Occasion& occasion);
  // Adopts the changes that have lasted long enough and that no person has to settle.
  void AdoptLasting(const Occasion& occasion);

  void Accept(const std::vector<Finding>& findings);
  void Dismiss(const std::vector<Finding>& findings);
  std::vector<Finding> Open() const;

  void Transfer(profile::Archive& archive);

 private:
  struct PastRename {
    FieldPath from;
    FieldPath to;
    uint64_t batch = 0;

    void Transfer(profile::Archive& archive);
  };

  Change* FindOpen(const Finding& finding, Extent extent);
  void Report(Sighting sighting, const Verdict& verdict, const Occasion& occasion, Inspection& inspection);
  void EndQuiet(const Verdict& verdict, const Occasion& occasion, Inspection& inspection);
  void LearnField(const FieldPath& path, const Verdict& verdict, const Occasion& occasion, Change* withheld);
  void LearnRows(const Verdict& verdict, const Occasion& occasion);
  void LearnBatch(const Verdict& verdict, const Occasion& occasion);
  void Absorb(Change& change, bool odd);
  void Adopt(Change change, bool alone);
  void AdoptRename(Change& change, bool alone);

  std::vector<PastRename> renames_;  // Adopted unasked, so that their undoing is known for an end.
};

}  // namespace weir::detect
