#pragma once

#include "service/schemas/compat_sources.h"
#include "service/schemas/feed_readers.h"

namespace weir::service {

// Compares each lineup, and says whom each change hits. `feeds` are those that the schemas may belong
// to; among several, the subject or the fields that products name decide. docs/schemas.md has the result.
Json CompatReport(const CompatRequest& request, const CompatSources& sources,
                  const std::vector<FeedReaders>& feeds);

}  // namespace weir::service
