#include "deliver/survey.h"

#include "cluster/placement.h"
#include "config/topic_options.h"

namespace weir::deliver {

DeliverySurvey::DeliverySurvey(const Deps& deps) : last_event_(deps.tables.events.LastId()) {
  store::Database& database = deps.tables.database;
  for (const store::Row& row : database.Query("SELECT product FROM holds WHERE enforced = 1"))
    held_.insert(row[0].text());
  for (const store::Row& row : database.Query("SELECT product FROM staged UNION SELECT name FROM products "
                                              "WHERE sink_error <> '' AND retry_at <= ?",
                                              {deps.clock.Now()})) {
    loose_ends_.insert(row[0].text());
  }
  for (const store::Row& row : database.Query("SELECT product, feed, sequence FROM checkpoints"))
    checkpoints_[{row[0].text(), row[1].text()}] = {row[2].integer()};
  const bool keeps_log = cluster::KeepsLog(deps.files, deps.options.state, database);
  for (const config::FeedOptions& feed : deps.options.feeds) {
    if (!config::IsLoggedInKafka(feed) && !keeps_log) continue;
    inspected_[feed.name] = {database
                                 .QueryValue("SELECT sequence FROM batches WHERE feed = ? AND role = 0 AND "
                                             "inspected = 1 ORDER BY sequence DESC LIMIT 1",
                                             {feed.name})
                                 .integer()};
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
