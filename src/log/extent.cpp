#include "log/extent.h"

#include <algorithm>

namespace weir::log {

Sequence OldestPlaceInUse(const config::Options& options, control::Tables& tables, const std::string& feed) {
  Sequence oldest = control::kEndOfLog;
  for (const config::ProductOptions* product : options.Readers(feed))
    oldest = std::min(oldest, Sequence{tables.products.Get(product->name).At(feed).value + 1});
  for (const control::Incident& incident : tables.incidents.Unresolved()) {
    if (incident.feed == feed) oldest = std::min(oldest, incident.began);
  }
  for (const control::Batch& batch : tables.batches.Uninspected(feed, 1))
    oldest = std::min(oldest, batch.from);
  return oldest;
}

Sequence LastGone(const config::Options& options, control::Tables& tables, const std::string& feed) {
  if (!options.archive) return tables.batches.LastExpired(feed);
  return tables.retention.LastGone(feed);
}

}  // namespace weir::log
