#pragma once

#include "detect/ledger.h"
#include "detect/rate_tracker.h"

namespace weir::detect {

// Gathers the pieces of a stream into windows, which are judged and learned as batches are. The lines
// of a stream's profiles run on from piece to piece.
class Stream {
 public:
  uint64_t lines() const { return lines_; }
  uint64_t pending() const { return window_.records; }  // Records that have yet to be learned.

  // Judges the piece, and the window that it joins if that is due. `last_line` is the piece's.
  Verdict Judge(const Ledger& ledger, const profile::Profile& piece, uint64_t last_line,
                const Occasion& occasion, Duration period);
  // Learns from the window if it is full, or if `reported` has news. Call it after Ledger::Track.
  void Learn(Ledger& ledger, const Verdict& verdict, const std::vector<Finding>& reported,
             const Occasion& occasion);
  // Learns from the window as it is, before its open changes are settled or a file comes between.
  void Flush(Ledger& ledger);
  // After these were accepted or dismissed.
  void Restart(const Ledger& ledger, const std::vector<Finding>& settled);

  void Transfer(profile::Archive& archive);

 private:
  struct Piece {
    Sequence sequence;
    std::string name;
    uint64_t lines_before = 0;

    void Transfer(profile::Archive& archive);
  };

  bool Full(const Memory& memory) const;
  void JudgeWindow(const Ledger& ledger, Context context, Verdict& verdict);
  void JudgeVolume(const Memory& memory, const Occasion& occasion, Duration period, Verdict& verdict);
  void Locate(Finding& finding, const Piece& fallback) const;
  void LearnWindow(Ledger& ledger, bool learning);

  profile::Profile window_;
  std::vector<Piece> pieces_;  // The window's.
  Moment latest_;
  uint64_t lines_ = 0;
  std::vector<std::string> shown_;  // The keys of the changes that the window has shown.
  RateTrackers trackers_;

  std::optional<Time> period_start_;
  bool whole_period_ = false;
  uint64_t period_records_ = 0;
};

}  // namespace weir::detect
