#include "upkeep/erase/archived.h"

#include <algorithm>
#include <utility>

#include "log/archive/catalogue.h"
#include "upkeep/archiver.h"
#include "upkeep/erase/journal.h"

namespace weir::upkeep {

ArchiveErasure::ArchiveErasure(const Deps& deps, const std::string& feed)
    : deps_(deps), feed_(feed), objects_(deps.tables.archive_objects), writing_(deps.locks.Archive(feed)) {
  if (deps.options.archive) {
    ArchiveFeed(deps, feed, {.flush = true});
    missing_ = log::MissingObjects(deps.options, deps.tables, feed, {}, control::kEndOfLog);
    Sequence first_there{1};
    for (const control::ArchiveObject& object : missing_) {
      if (objects_.From(feed, first_there, 1).at(0).first == object.first)
        first_there = {object.last.value + 1};
    }
    recalled_ = log::RecallCatalogue(deps.options, deps.tables, deps.locks, feed, first_there);
  }
  ever_archived_ = static_cast<bool>(objects_.PlannedThrough(feed));
}

bool ArchiveErasure::CanRead(Sequence archived) const {
  const auto gone = std::ranges::lower_bound(missing_, archived, {}, &control::ArchiveObject::last);
  return deps_.options.archive && (gone == missing_.end() || gone->first > archived);
}

void ArchiveErasure::MarkObjects(const ErasureSearch& search) {
  for (const BatchMatches& matches : search.matches) {
    if (!matches.batch.archived || (deps_.options.archive && !CanRead(matches.batch.sequence))) continue;
    control::ArchiveObject object = objects_.Holding(feed_, matches.batch.sequence).value();
    if (!std::exchange(object.due, true)) objects_.Save(object);
  }
}

int64_t ArchiveErasure::RewriteObjects(const ErasureSearch& search) {
  if (!deps_.options.archive) return 0;
  int64_t dropped = 0;
  for (const control::ArchiveObject& object : objects_.Unfinished(feed_)) {
    ArchiveReplacements replacements;
    std::map<Sequence, Json> plans;
    for (const BatchMatches& matches : search.matches) {
      const Sequence sequence = matches.batch.sequence;
      if (InEmbeddedLog(matches.batch) || sequence < object.first || sequence > object.last) continue;
      const PlannedRewrite rewrite = PlanRewrite(deps_, matches);
      replacements[sequence] = rewrite.bytes;
      plans[sequence] = rewrite.plan;
      dropped += rewrite.dropped;
    }
    WriteArchiveObject(deps_, object, replacements, [&] {
      for (const auto& [sequence, plan] : plans) UpdateCatalogue(deps_.tables, sequence, plan);
    });
  }
  deps_.originals.archive().ClearCache();
  return dropped;
}

std::string ArchiveErasure::Unreached() const {
  if (!ever_archived_) return "";
  if (!deps_.options.archive)
    return "the archive, which is no longer in the configuration; put it back and erase again";
  return fmt::format("older versions of the objects in {}, if the bucket keeps versions or is replicated",
                     deps_.options.archive->location.url());
}

}  // namespace weir::upkeep
