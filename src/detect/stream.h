#pragma once

#include "detect/change_tracker.h"
#include "detect/rate_tracker.h"
#include "detect/suspects.h"

namespace weir::detect {

// Gathers the pieces of a stream into windows, which are judged and learned as batches are. The lines
// of a stream's profiles run on from piece to piece.
class Stream {
 public:
  explicit Stream(const ExcusedDays& excused) : excused_(&excused) {}

  uint64_t lines() const { return lines_; }
  uint64_t pending() const { return window_.records; }  // Records that have yet to be learned.

  // Judges the piece, and the window that it joins if that is due. `last_line` is the piece's.
  Detection Judge(const ChangeTracker& tracker, const profile::Profile& piece, uint64_t last_line,
                  const InspectionTask& task, Duration period);
  // Learns from the window if it is full, or if `reported` has news. Call it after ChangeTracker::Track.
  // Returns as ChangeTracker::AdoptLasting does.
  std::vector<Finding> Learn(ChangeTracker& tracker, const Detection& detection,
                             const std::vector<Finding>& reported, const InspectionTask& task);
  // Learns from the window as it is, before its open changes are settled or a file comes between.
  void Flush(ChangeTracker& tracker);
  // After these were accepted or dismissed.
  void Restart(const ChangeTracker& tracker, const std::vector<Finding>& settled);

  void Transfer(profile::Serializer& serializer);

  Suspects suspects;

 private:
  struct Piece {
    Sequence sequence;
    std::string name;
    uint64_t lines_before = 0;

    void Transfer(profile::Serializer& serializer);
  };

  bool Full(const Memory& memory) const;
  void JudgeWindow(const ChangeTracker& tracker, Context context, Detection& detection);
  void JudgeVolume(const Memory& memory, const InspectionTask& task, Duration period, Detection& detection);
  void Locate(Finding& finding, const Piece& fallback) const;
  // Lasting changes are adopted only with the piece that `adopting` is about.
  std::vector<Finding> LearnWindow(ChangeTracker& tracker, const InspectionTask* adopting);

  profile::Profile window_;
  std::vector<Piece> pieces_;  // The window's.
  Moment latest_;
  const ExcusedDays* excused_;
  uint64_t lines_ = 0;
  std::vector<std::string> shown_;  // The keys of the changes that the window has shown.
  RateTrackers trackers_;

  std::optional<Time> period_start_;
  bool whole_period_ = false;
  uint64_t period_records_ = 0;
};

}  // namespace weir::detect
