#include "deliver/survey.h"

#include "cluster/placement.h"
#include "config/topic_options.h"

namespace weir::deliver {

DeliverySurvey::DeliverySurvey(const Deps& deps)
    : last_event_(deps.tables.events.LastId()),
      held_(deps.tables.incidents.HeldProducts()),
      loose_ends_(deps.tables.products.WithLooseEnds(deps.clock.Now())),
      checkpoints_(deps.tables.products.AllCheckpoints()) {
  const bool keeps_log = cluster::KeepsLog(deps.files, deps.options.state, deps.tables);
  for (const config::FeedOptions& feed : deps.options.feeds) {
    if (!config::IsLoggedInKafka(feed) && !keeps_log) continue;
    inspected_[feed.name] = deps.tables.batches.LastInspected(feed.name);
  }
}

bool DeliverySurvey::IsBehind(const std::string& cursor, const config::ProductOptions& product) const {
  bool behind = false;
  for (const auto& [feed, use] : product.inputs) {
    const auto inspected = inspected_.find(feed);
    if (inspected == inspected_.end()) return false;
    const auto checkpoint = checkpoints_.find({cursor, feed});
    behind |= inspected->second > (checkpoint == checkpoints_.end() ? Sequence() : checkpoint->second);
  }
  return behind;
}

}  // namespace weir::deliver
