#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// One file, or a bundle of a stream's pieces. A feed's objects cover stretches of the landing order that
// follow each other. Each is planned before it is written, so that a second attempt writes the same.
struct ArchiveObject {
  std::string feed;
  Sequence first;
  Sequence last;
  bool bundle = false;
  std::string day;
  std::string name;       // The end of its key.
  bool due = true;        // It has yet to be written, or written anew after an erasure.
  int64_t revisions = 0;  // How often it has been written. Each time it gets another key.
  bool stale = false;     // The revision before has yet to be deleted.
  int64_t bytes = 0;
  bool folded = false;  // The archive has its catalogue rows, so the control state may drop them.
  Time latest;          // Of its batches' times, once it is folded.

  std::string Key(int64_t revision) const;  // Revisions count from 1.
  std::string key() const { return Key(revisions); }
};

// The control state's list of what is in the archive. Writing takes the feed's archive lock, and folding
// its catalogue lock.
class ArchiveObjects {
 public:
  explicit ArchiveObjects(store::Database& database);

  void Save(const ArchiveObject& object);
  void Forget(const ArchiveObject& object);
  std::optional<ArchiveObject> Holding(const std::string& feed, Sequence batch);
  std::vector<ArchiveObject> From(const std::string& feed, Sequence batch, int64_t limit);  // In order.
  std::vector<ArchiveObject> Unfinished(const std::string& feed);                           // Due or stale.
  Sequence PlannedThrough(const std::string& feed);
  Sequence FoldedThrough(const std::string& feed);  // Objects are folded in order.
  std::optional<ArchiveObject> NextToFold(const std::string& feed);
  // The first batch of the first folded object that has one of `time` or later.
  std::optional<Sequence> FirstFoldedSince(const std::string& feed, Time time);

  struct Totals {
    int64_t objects = 0;
    int64_t bytes = 0;
  };
  Totals Written();

  std::string Identity();  // Random, and the same for as long as the control state lasts.

  struct Problem {
    std::string message;  // Empty if there is none.
    Time at;
  };
  Problem ProblemOf(const std::string& feed);
  Problem AnyProblem();
  void SetProblem(const std::string& feed, const Problem& problem);

 private:
  std::vector<ArchiveObject> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
