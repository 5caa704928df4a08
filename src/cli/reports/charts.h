#pragma once

#include <string>

#include "base/json.h"

// Inline SVG for the HTML report, from a scan's result.
namespace weir::cli {

std::string TimelineLabel(const Json& entry);  // As markup.

// A row for each field and a column for each batch, shaded by how full the field was. Each finding is
// a mark that links to `#finding-N`, N being its index.
std::string FieldMap(const Json& scan);

// The measure that shows this finding best, over the batches around it. Empty if there is none.
std::string FindingPlot(const Json& scan, const Json& finding);

}  // namespace weir::cli
