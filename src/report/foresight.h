#pragma once

#include "view/deps.h"

// What people have told Weir of changes to come.
namespace weir::report {

// Each with what it has hidden.
Json SnoozesReport(const view::Deps& deps, const std::vector<control::Snooze>& snoozes, Time now);

Json ExpectationReport(control::Tables& tables, const control::Expectation& expectation);
Json PendingExpectations(const view::Deps& deps);

}  // namespace weir::report
