#pragma once

#include "repair/proof/effects.h"
#include "repair/proof/proof.h"

namespace weir::repair {

// What a later batch says of a repair that was proved before.
struct Standing {
  enum class State {
    kIdle,     // It changes nothing here, and could do no harm.
    kNeeded,   // It has work to do, and nothing speaks against it.
    kOutdone,  // It does no harm, and a second change has come on top of the first.
    kOver,     // The producer has gone back. The batch is right as it came.
    kUnsafe,   // It would spoil some values, and others may still need it.
  };

  State state = State::kIdle;
  std::vector<FieldPath> fields;  // If it is outdone or unsafe, those in doubt. None for whole records.
  std::string reason;             // For the last three. It quotes no value.

  bool ends() const { return state >= State::kOver; }
};

// Judges records with and without repairs. It asks less than a Proof: a repair stands until the records
// speak against it.
class Recheck {
 public:
  // `repairs` apply in turn. `rounding` are the fields for which their proofs allowed rounding.
  Recheck(Grounds grounds, const std::vector<Repair>& repairs, std::vector<FieldPath> rounding);
  Recheck(const Recheck&) = delete;
  Recheck& operator=(const Recheck&) = delete;

  std::vector<FieldPath> Fields() const;  // As in Proof.
  void Add(const Row& before, const Row& after, uint64_t batch);
  // In place of all calls of Add, for effects of the same repairs. False, and nothing is taken, if what they
  // assumed is not so.
  bool Take(Effects effects);
  // Of one of the repairs. A `piece` of a stream is one of very many, and says nothing of those around it.
  Standing Judge(const Repair& repair, bool piece) const;
  bool touched() const;  // Whether the repairs change a value of a followed field, or set a record aside.
  // The new names that some records lack, because they came with the old.
  std::vector<FieldPath> MissingNewNames() const;
  // For repairs that have ended: the fields in which some values need them again.
  std::vector<FieldPath> ChangedAgain() const;

 private:
  Standing JudgeField(const Subject& subject, bool piece) const;
  Standing JudgeCopies(bool piece) const;

  Grounds grounds_;
  std::vector<FieldPath> rounding_;
  std::vector<StepOutline> steps_;
  std::vector<Subject> subjects_;
  Asides asides_;
};

}  // namespace weir::repair
