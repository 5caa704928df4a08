#include "flow/delivery_survey.h"

#include "flow/cluster/placement.h"
#include "flow/kafka/topic_options.h"

namespace weir::flow {

DeliverySurvey::DeliverySurvey(Engine& engine) : last_event_(engine.ledger.events.LastId()) {
  store::Database& database = engine.ledger.database;
  for (const store::Row& row : database.Query("SELECT product FROM holds WHERE enforced = 1"))
    held_.insert(row[0].text());
  for (const store::Row& row : database.Query("SELECT product FROM staged UNION SELECT name FROM products "
                                              "WHERE sink_error <> '' AND retry_at <= ?",
                                              {engine.clock.Now()})) {
    loose_ends_.insert(row[0].text());
  }
  for (const store::Row& row : database.Query("SELECT product, feed, sequence FROM checkpoints"))
    checkpoints_[{row[0].text(), row[1].text()}] = {row[2].integer()};
  const bool keeps_log = KeepsLog(engine.files, engine.folder, database);
  for (const FeedOptions& feed : engine.options.feeds) {
    if (!IsLoggedInKafka(feed) && !keeps_log) continue;
    inspected_[feed.name] = {database
                                 .QueryValue("SELECT sequence FROM batches WHERE feed = ? AND role = 0 AND "
                                             "inspected = 1 ORDER BY sequence DESC LIMIT 1",
                                             {feed.name})
                                 .integer()};
  }
}

bool DeliverySurvey::IsBehind(const std::string& cursor, const ProductOptions& product) const {
  bool behind = false;
  for (const auto& [feed, use] : product.inputs) {
    const auto inspected = inspected_.find(feed);
    if (inspected == inspected_.end()) return false;
    const auto checkpoint = checkpoints_.find({cursor, feed});
    behind |= inspected->second > (checkpoint == checkpoints_.end() ? Sequence() : checkpoint->second);
  }
  return behind;
}

}  // namespace weir::flow
