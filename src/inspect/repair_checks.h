#pragma once

#include <map>
#include <set>

#include "contain/deps.h"
#include "detect/baseline.h"
#include "repair/proof/recheck.h"

namespace weir::inspect {

std::string DigestsOf(const view::Chain& chain);  // Equal only for equal chains.

// Shows the check each record of the batch, after `applied`, with and without `repairs`. Returns their
// number.
int64_t AddBatch(const view::Deps& deps, const control::Batch& batch, const view::Chain& applied,
                 const view::Chain& repairs, repair::Recheck& recheck);

// What repairs do to one batch, read before its turn.
struct GatheredEffects {
  std::string chains;  // The digests of those that come first, and of those that are judged.
  repair::Effects effects;
  int64_t records = 0;
};

// Judges each new batch of one feed with and without its approved repairs, and ends those that the producer
// has left behind. Keep one for a single group of batches.
class RepairChecks {
 public:
  RepairChecks(const contain::Deps& deps, const std::string& feed);

  struct Outcome {
    view::Chain chain;                   // The repairs that still cover the batch.
    std::vector<detect::Finding> known;  // Changes that the batch has through that chain.
    std::vector<detect::Finding> news;   // What a person should hear besides.
  };

  view::Chain ChainOf(const control::Batch& batch);  // The repairs that cover it so far.
  bool RunsPrograms(const control::Batch& batch);    // Whether reading or checking it does.
  // Reads what Check will probably want to know of the batch. It needs no lock and changes nothing.
  std::vector<GatheredEffects> Gather(const control::Batch& batch);
  // Call it for the batches in their order, each before it is inspected. It reads the batch only for what
  // `gathered` does not tell.
  Outcome Check(const control::Batch& batch, const detect::Baseline& baseline,
                std::vector<GatheredEffects> gathered);
  // Why the repairs that cover a resend's place do not fit it. Empty if they do. It ends none.
  std::string ProblemWith(const control::Batch& resend, const detect::Baseline& baseline);
  // Stores what has become of the repairs, in the transaction that stores the batches' verdicts.
  void Commit();

 private:
  std::vector<control::ApprovedRepair*> Covering(const control::Batch& batch);
  const std::vector<detect::Finding>& FindingsOf(const control::ApprovedRepair& approved);
  std::vector<detect::Finding> FindingsCovering(const control::Batch& batch);
  bool AnyUnproved(const control::Batch& batch);
  // As AddBatch, from `gathered_` if that will do.
  int64_t Show(const control::Batch& batch, const view::Chain& applied, const view::Chain& repairs,
               repair::Recheck& recheck);
  repair::Recheck RecheckOf(const control::Batch& batch, const detect::Baseline& baseline,
                            const view::Chain& chain);
  // False if it has ended a repair, so that the others have to be judged again.
  bool CheckChain(const control::Batch& batch, const detect::Baseline& baseline, Outcome& outcome);
  void CheckForReturn(control::ApprovedRepair& approved, const control::Batch& batch,
                      const detect::Baseline& baseline, Outcome& outcome);
  void NoteIdle(control::ApprovedRepair& approved, const control::Batch& batch, int64_t records,
                Outcome& outcome);
  void End(control::ApprovedRepair& approved, const control::Batch& batch, const repair::Standing& standing,
           Outcome& outcome);

  const contain::Deps& deps_;
  std::vector<control::ApprovedRepair> repairs_;
  std::map<int64_t, std::vector<detect::Finding>> findings_;
  std::map<FieldPath, std::optional<detect::Finding>> stranded_;  // By new name.
  std::vector<GatheredEffects> gathered_;                         // Of the batch in hand.
  std::set<const control::ApprovedRepair*> changed_;
  std::vector<control::Event> events_;
};

}  // namespace weir::inspect
