#include "flow/erase/archived.h"

#include <algorithm>
#include <utility>

#include "flow/archive/archive.h"
#include "flow/archive/archiver.h"
#include "flow/archive/catalogue.h"
#include "flow/erase/journal.h"

namespace weir::flow {

ArchiveErasure::ArchiveErasure(Engine& engine, const std::string& feed)
    : engine_(engine),
      feed_(feed),
      objects_(engine.ledger.database),
      writing_(ArchiveLock(engine.ledger.database, feed)) {
  if (engine.options.archive) {
    ArchiveFeed(engine, feed, {.flush = true});
    missing_ = MissingObjects(engine, feed, {}, control::kEndOfLog);
    Sequence first_there{1};
    for (const ArchiveObject& object : missing_) {
      if (objects_.From(feed, first_there, 1).at(0).first == object.first)
        first_there = {object.last.value + 1};
    }
    recalled_ = RecallCatalogue(engine, feed, first_there);
  }
  ever_archived_ = static_cast<bool>(objects_.PlannedThrough(feed));
}

bool ArchiveErasure::CanRead(Sequence archived) const {
  const auto gone = std::ranges::lower_bound(missing_, archived, {}, &ArchiveObject::last);
  return engine_.options.archive && (gone == missing_.end() || gone->first > archived);
}

void ArchiveErasure::MarkObjects(const ErasureSearch& search) {
  for (const BatchMatches& matches : search.matches) {
    if (!matches.batch.archived || (engine_.options.archive && !CanRead(matches.batch.sequence))) continue;
    ArchiveObject object = objects_.Holding(feed_, matches.batch.sequence).value();
    if (!std::exchange(object.due, true)) objects_.Save(object);
  }
}

int64_t ArchiveErasure::RewriteObjects(const ErasureSearch& search) {
  if (!engine_.options.archive) return 0;
  int64_t dropped = 0;
  for (const ArchiveObject& object : objects_.Unfinished(feed_)) {
    ArchiveReplacements replacements;
    std::map<Sequence, Json> plans;
    for (const BatchMatches& matches : search.matches) {
      const Sequence sequence = matches.batch.sequence;
      if (InEmbeddedLog(matches.batch) || sequence < object.first || sequence > object.last) continue;
      const PlannedRewrite rewrite = PlanRewrite(engine_, matches);
      replacements[sequence] = rewrite.bytes;
      plans[sequence] = rewrite.plan;
      dropped += rewrite.dropped;
    }
    WriteArchiveObject(engine_, object, replacements, [&] {
      for (const auto& [sequence, plan] : plans) UpdateCatalogue(engine_, sequence, plan);
    });
  }
  engine_.options.archive->ClearCache();
  return dropped;
}

std::string ArchiveErasure::Unreached() const {
  if (!ever_archived_) return "";
  if (!engine_.options.archive)
    return "the archive, which is no longer in the configuration; put it back and erase again";
  return fmt::format("older versions of the objects in {}, if the bucket keeps versions or is replicated",
                     engine_.options.archive->bucket().location().url());
}

}  // namespace weir::flow
