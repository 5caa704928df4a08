#pragma once

#include "contain/deps.h"

namespace weir::recover {

// Records a person's word that what these products got in the incident is corrected, or does not matter.
// It lifts no hold.
// A product that is dismissed `by_name` also goes without its rebuild, or without the correction of its
// table.
void Dismiss(const contain::Deps& deps, const control::Incident& incident,
             const control::details::Dismissal& dismissal, bool by_name, const std::string& by);

}  // namespace weir::recover
