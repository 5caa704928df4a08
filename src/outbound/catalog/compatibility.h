#pragma once

#include <set>
#include <string>

#include "outbound/catalog/notice.h"

// Compatibility mode, for a DataHub without incidents: a tag on each affected asset, and a summary at the
// end of the description of the feed's.
namespace weir::outbound {

// `description` with the notice's summary added or brought up to date. A summary carries a checksum, and
// only one that still matches is ever replaced, so no text that a person wrote or edited is lost.
std::string WithSummary(const std::string& description, const CatalogNotice& notice,
                        const std::string& marker);

// Leaves the tag on `held_elsewhere`. Throws Error(kUnavailable) unless DataHub then shows the result.
void WriteTagsAndSummary(const lineage::DataHubOptions& datahub, const CatalogNotice& notice,
                         const std::string& marker, const std::set<std::string>& held_elsewhere);

}  // namespace weir::outbound
