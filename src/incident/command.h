#pragma once

#include <string>
#include <variant>
#include <vector>

#include "control/event_details.h"
#include "control/shadow_result.h"

// All that can happen to an incident.
namespace weir::incident {

struct Open {
  std::vector<detect::Finding> findings;
  Sequence place;  // Of the batch that showed them.
};

// Carries the approval of a resend that answers no other incident.
struct OpenForResend {
  std::string name;
  Sequence from;
  Sequence through;
};

// Begins the next episode of one that was settled.
struct Reopen {
  std::vector<detect::Finding> findings;
  std::string why;  // Goes before their summary.
  Sequence last_seen;
  bool change_ended = false;  // Then the products that have all of it already are not held.
};

struct SeeAgain {
  Sequence place;
};

// One of its findings is over. The change has ended once all are.
struct EndFinding {};

// After new lineage, a new configuration or a replay.
struct ReviewHolds {};

// Lets edited lineage decide the holds for unknown lineage that began before the edit.
struct ConfirmLineage {
  std::string basis;
};

// New lineage has come from someone who may release nothing. The holds that it would clear wait for
// ConfirmLineage.
struct DoubtLineage {};

struct RecordShadow {
  control::ShadowResult result;
};

// The feed's repairs or records have changed.
struct VoidPass {};

struct Approve {
  control::details::Approval approval;  // Without `released`, and with `chains` for every held product.
  std::string holds;                    // HoldsDigest, as it was when the candidate passed.
};

// All that the approval promised has been delivered, and matches.
struct Verify {
  int64_t replayed = 0;
  std::string content_sha256;
  std::vector<std::string> refitted;  // Products that have moved to other fields since the approval.
};

struct Accept {
  std::string reason;
  bool once = false;
  bool false_alarm = false;
  Sequence pin;  // The log's end.
};

// Its repair, which covered the log from `from` for these findings, is taken back.
struct RollBack {
  Sequence from;
  std::vector<detect::Finding> findings;
};

using Command = std::variant<Open, OpenForResend, Reopen, SeeAgain, EndFinding, ReviewHolds, ConfirmLineage,
                             DoubtLineage, RecordShadow, VoidPass, Approve, Verify, Accept, RollBack>;

}  // namespace weir::incident
