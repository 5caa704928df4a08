#pragma once

#include <vector>

#include "detect/inspection.h"
#include "detect/judge.h"

namespace weir::detect {

// How one run of records is to be taken.
struct InspectionTask {
  const BatchRef& batch;
  Context context;
  bool learning = false;         // Nobody will settle its changes.
  const Scope* scope = nullptr;  // Null for all of the feed.
  bool near_end = false;         // Of the history that is learned, so no later batch can bear a change out.

  bool Concerns(const FieldPath& path) const;
  bool Concerns(const Finding& finding) const;
};

// A finding of one batch, before it is known to be new or old.
struct Sighting {
  Finding finding;
  bool from_check = false;
  bool passing = false;    // It is reported and done with: nothing stays open.
  bool excusable = false;  // By the feed's calendar.
};

// The feed's memory with the changes that are open against it. It decides what is news, and what may be
// learned.
class ChangeTracker {
 public:
  Memory memory;
  std::vector<TrackedChange> changes;  // Oldest first.

  // Sorts sightings into new and ongoing changes, and ends the changes that no longer show.
  void Track(std::vector<Sighting> sightings, const Detection& detection, const InspectionTask& task,
             Inspection& inspection);
  // Teaches the memory what no open change puts in doubt, and each change's candidate the rest.
  void Learn(const Detection& detection, const InspectionTask& task);
  // Learn does the first for all but a stream, whose windows have no sample of rows.
  void LearnKnowledge(const Detection& detection, const InspectionTask& task);
  void LearnSurroundings(const profile::Profile& surroundings, const InspectionTask& task);
  // Adopts the changes that have lasted long enough and that no person has to settle.
  // Outside of learning, it returns a warning for each warning that it adopts.
  std::vector<Finding> AdoptLasting(const InspectionTask& task);

  void Accept(const std::vector<Finding>& findings);
  void Widen(const std::vector<Finding>& findings);
  void Dismiss(const std::vector<Finding>& findings);
  std::vector<Finding> Open() const;

  void Transfer(profile::Serializer& serializer);

 private:
  struct PastRename {
    FieldPath from;
    FieldPath to;
    uint64_t batch = 0;

    void Transfer(profile::Serializer& serializer);
  };

  TrackedChange* FindOpen(const Finding& finding, Extent extent);
  void Report(Sighting sighting, const Detection& detection, const InspectionTask& task,
              Inspection& inspection);
  void EndQuiet(const Detection& detection, const InspectionTask& task, Inspection& inspection);
  void LearnField(const FieldPath& path, const Detection& detection, const InspectionTask& task,
                  TrackedChange* withheld);
  void LearnRows(const Detection& detection, const InspectionTask& task);
  void LearnBatch(const Detection& detection, const InspectionTask& task);
  void Absorb(TrackedChange& change, bool odd);
  void Adopt(TrackedChange change, bool alone);
  void AdoptRename(TrackedChange& change, bool alone);

  std::vector<PastRename> renames_;  // Adopted unasked, so that their undoing is known for an end.
};

}  // namespace weir::detect
