#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lineage/graph.h"

namespace weir::lineage {

// DataHub's edges leave out what a statement only filters, joins or groups on. This gives the names, in lower
// case, that may do so in the SQL that made `edges`. It knows no dialect, and so errs towards more.
std::set<std::string> SteeringNames(std::string_view sql, const std::vector<ColumnEdge>& edges);

}  // namespace weir::lineage
