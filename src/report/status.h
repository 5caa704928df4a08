#pragma once

#include "view/deps.h"

// Products, feeds and repairs as front ends show them. These only read, and take no lock.
namespace weir::report {

Json ProductReport(const view::Deps& deps, const config::ProductOptions& product);
Json FeedReport(control::Tables& tables, const config::FeedOptions& feed, Time now);
Json BatchReport(const control::Batch& batch);
Json RepairReport(const view::Deps& deps, const control::ApprovedRepair& approved);
Json StatusReport(const view::Deps& deps, Time now);

}  // namespace weir::report
