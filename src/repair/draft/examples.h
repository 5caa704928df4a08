#pragma once

#include "repair/draft/draft.h"

namespace weir::repair {

// The repair must have no program step.
std::vector<Row> RunOn(const Repair& repair, const std::vector<Json>& records, bool from_csv);

// A draft's `examples`: one record that the repair changes, and one that it leaves alone.
std::string DraftExamples(const Repair& repair, const DraftRequest& request);

}  // namespace weir::repair
