#include "log/archive/catalogue.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "log/archive/archive_log.h"
#include "log/extent.h"

namespace weir::log {
namespace {

constexpr int64_t kObjectsPerQuery = 1000;

std::string FoldedKey(const control::ArchiveObject& object) {
  return fmt::format("_catalogue/{}/{:012}.json.gz", object.feed, object.first.value);
}

Json ReadFolded(const net::Bucket& bucket, const control::ArchiveObject& object) {
  const std::string key = FoldedKey(object);
  try {
    Json folded = Json::Parse(Gunzip(bucket.Get(key)));
    RequireArchiveVersion(folded, bucket.UrlOf(key));
    return folded;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInvalid)
      Fail(ErrorCode::kCorrupt, "{} is not as Weir wrote it", bucket.UrlOf(key));
    if (error.code() != ErrorCode::kNotFound) throw;
    Fail(ErrorCode::kCorrupt, "{}, and it lists the batches of {} from {}. Put that object back",
         error.what(), object.feed, object.day);
  }
}

}  // namespace

void FoldCatalogue(const config::Options& options, control::Tables& tables, cluster::Locks& locks,
                   const std::string& feed, const std::atomic<bool>* stop) {
  control::ArchiveObjects& objects = tables.archive_objects;
  const net::Bucket bucket(options.archive->location, stop);
  while (stop == nullptr || !*stop) {
    const std::unique_lock lock(locks.Catalogue(feed), std::try_to_lock);
    std::optional<control::ArchiveObject> object = lock ? objects.NextToFold(feed) : std::nullopt;
    if (!object || object->due || object->stale || object->last > tables.batches.LastExpired(feed) ||
        object->last >= OldestPlaceInUse(options, tables, feed))
      return;
    const std::optional<control::FoldedRows> rows = tables.retention.Fold(feed, object->first, object->last);
    if (!rows) return;
    const Json folded = Json::Object({{"version", kArchiveVersion},
                                      {"columns", rows->columns},
                                      {"batches", rows->batches},
                                      {"strays", rows->strays}});
    bucket.Put(FoldedKey(*object), Gzip(folded.Dump()));
    object->folded = true;
    object->latest = rows->latest;
    objects.Save(*object);
  }
}

std::unique_lock<store::Lock> RecallCatalogue(const config::Options& options, control::Tables& tables,
                                              cluster::Locks& locks, const std::string& feed, Sequence from) {
  if (!options.archive) return {};
  std::unique_lock lock(locks.Catalogue(feed));
  control::ArchiveObjects& objects = tables.archive_objects;
  const net::Bucket bucket(options.archive->location);
  // The newest first, so that those which are folded stay at the start, whatever fails.
  for (Sequence last = objects.FoldedThrough(feed); last && last >= from;
       last = objects.FoldedThrough(feed)) {
    control::ArchiveObject object = objects.Holding(feed, last).value();
    const Json folded = ReadFolded(bucket, object);
    tables.database.Transaction([&] {
      tables.retention.Unfold(folded["batches"]);
      for (const Json& stray : folded["strays"].items()) {
        tables.batches.AddStrays({stray.At(0).AsInt()},
                                 {{static_cast<uint64_t>(stray.At(1).AsInt()),
                                   static_cast<uint64_t>(stray.At(2).AsInt()), "set aside when it landed"}});
      }
      object.folded = false;
      objects.Save(object);
    });
  }
  return lock;
}

std::vector<std::unique_lock<store::Lock>> RecallForReaders(const config::Options& options,
                                                            control::Tables& tables, cluster::Locks& locks) {
  std::vector<std::unique_lock<store::Lock>> taken;
  if (!options.archive) return taken;
  control::ArchiveObjects& objects = tables.archive_objects;
  std::map<std::string, Sequence> needed;  // By feed, which is the order of their locks.
  for (const config::ProductOptions& product : options.products) {
    const std::optional<control::Product> known = tables.products.Find(product.name);
    for (const auto& [feed, use] : product.inputs) {
      if (!known || !known->checkpoints.contains(feed) || known->At(feed) >= objects.FoldedThrough(feed))
        continue;
      Sequence& from = needed.try_emplace(feed, control::kEndOfLog).first->second;
      from = std::min(from, Sequence{known->At(feed).value + 1});
    }
  }
  taken.reserve(needed.size());
  for (const auto& [feed, from] : needed)
    taken.push_back(RecallCatalogue(options, tables, locks, feed, from));
  return taken;
}

std::vector<control::ArchiveObject> MissingObjects(const config::Options& options, control::Tables& tables,
                                                   const std::string& feed, Sequence from, Sequence through) {
  control::ArchiveObjects& objects = tables.archive_objects;
  const net::Bucket bucket(options.archive->location);
  std::vector<control::ArchiveObject> missing;
  while (from <= through) {
    const std::vector<control::ArchiveObject> page = objects.From(feed, from, kObjectsPerQuery);
    if (page.empty()) break;
    for (const control::ArchiveObject& object : page) {
      if (object.first <= through && object.revisions > 0 && !bucket.Has(object.key()))
        missing.push_back(object);
    }
    from = {page.back().last.value + 1};
  }
  return missing;
}

void RequireArchivedFrom(const config::Options& options, control::Tables& tables, const std::string& feed,
                         Sequence from) {
  const std::vector<control::ArchiveObject> missing =
      MissingObjects(options, tables, feed, from, tables.batches.LastExpired(feed));
  if (missing.empty()) return;
  const control::ArchiveObject& last = missing.back();
  const std::vector<control::Batch> next = tables.batches.After(feed, last.last, control::kEndOfLog, 1);
  std::string advice;
  if (!next.empty())
    advice = ", or replay --from " +
             (last.folded ? FormatTime(last.latest + Duration(1)) : ShellQuote(next[0].name));
  Fail(ErrorCode::kRefused, "the archive has lost {}, up to {}, so nothing was replayed. Put {} back{}",
       Count(std::ssize(missing), "object"), net::Bucket(options.archive->location).UrlOf(last.key()),
       missing.size() == 1 ? "it" : "them", advice);
}

}  // namespace weir::log
