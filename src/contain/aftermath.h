#pragma once

#include "contain/deps.h"
#include "incident/decide.h"

// What a decision means for the rows that a warehouse has already. Call these in the decision's transaction.
namespace weir::contain {

// Has the feed's loaders look at all that they have from there on.
void AskForCorrections(const Deps& deps, const std::string& feed, Sequence from);

// Asks for corrections, and notes the models that need a rebuild.
void NoteAftermath(const Deps& deps, const incident::Situation& before, const incident::Decision& decision);

// The approved data has other rows than were loaded, so every model that keeps rows needs a rebuild.
void NoteOtherRows(const Deps& deps, const control::Incident& incident);

}  // namespace weir::contain
