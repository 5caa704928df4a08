#include "log/archive/catalogue.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "log/archive/archive_log.h"
#include "log/extent.h"

namespace weir::log {
namespace {

constexpr int64_t kObjectsPerQuery = 1000;

// Not the idempotency key: a row is dropped only once that may be forgotten. Nothing here quotes a record,
// so erasure has nothing to chase.
constexpr std::string_view kFoldedColumns =
    "sequence,feed,name,sha256,bytes,arrived,stream,segment,start,expired,role,place_from,place_through,"
    "inspected,time,records,unreadable,landed_sha256,part,first_offset,end_offset,messages,in_topic,archived";

std::string FoldedKey(const control::ArchiveObject& object) {
  return fmt::format("_catalogue/{}/{:012}.json.gz", object.feed, object.first.value);
}

Json RowsAsJson(const std::vector<store::Row>& rows) {
  Json all = Json::Array();
  for (const store::Row& row : rows) {
    Json& values = all.Push(Json::Array());
    for (const store::Value& value : row) {
      const bool number = value.type() == store::Value::Type::kInteger;
      values.Push(value.is_null() ? Json() : (number ? Json(value.integer()) : Json(value.text())));
    }
  }
  return all;
}

void InsertFoldedRow(store::Database& database, const Json& row) {
  const auto at = [&](size_t column) {
    const Json& value = row.At(column);
    return value.is_null() ? store::Value()
                           : (value.is_number() ? store::Value(value.AsInt()) : value.text());
  };
  database.Execute(
      fmt::format("INSERT INTO batches ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                  "?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                  kFoldedColumns),
      {at(0),  at(1),  at(2),  at(3),  at(4),  at(5),  at(6),  at(7),  at(8),  at(9),  at(10), at(11),
       at(12), at(13), at(14), at(15), at(16), at(17), at(18), at(19), at(20), at(21), at(22), at(23)});
}

Json ReadFolded(const net::S3Bucket& bucket, const control::ArchiveObject& object) {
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
  store::Database& database = tables.database;
  control::ArchiveObjects objects(database);
  const net::S3Bucket bucket(options.archive->location, stop);
  while (stop == nullptr || !*stop) {
    const std::unique_lock lock(locks.Catalogue(feed), std::try_to_lock);
    std::optional<control::ArchiveObject> object = lock ? objects.NextToFold(feed) : std::nullopt;
    if (!object || object->due || object->stale || object->last > tables.batches.LastExpired(feed) ||
        object->last >= OldestPlaceInUse(options, tables, feed))
      return;
    const auto select = [&](std::string_view what) {
      return database.Query(fmt::format("SELECT {} WHERE sequence BETWEEN ? AND ? AND feed = ?", what),
                            {object->first, object->last, feed});
    };
    const store::Row summary = select("min(expired), max(time) FROM batches").at(0);
    if (!summary[0].is_null() && summary[0].integer() == 0) return;
    const Json folded = Json::Object(
        {{"version", kArchiveVersion},
         {"columns", Split(kFoldedColumns, ',')},
         {"batches", RowsAsJson(select(fmt::format("{} FROM batches", kFoldedColumns)))},
         {"strays", RowsAsJson(select("sequence, record, line FROM strays JOIN batches USING (sequence)"))}});
    bucket.Put(FoldedKey(*object), Gzip(folded.Dump()));
    object->folded = true;
    object->latest = summary[1].time();
    objects.Save(*object);
  }
}

std::unique_lock<store::Lock> RecallCatalogue(const config::Options& options, control::Tables& tables,
                                              cluster::Locks& locks, const std::string& feed, Sequence from) {
  if (!options.archive) return {};
  store::Database& database = tables.database;
  std::unique_lock lock(locks.Catalogue(feed));
  control::ArchiveObjects objects(database);
  const net::S3Bucket bucket(options.archive->location);
  // The newest first, so that those which are folded stay at the start, whatever fails.
  for (Sequence last = objects.FoldedThrough(feed); last && last >= from;
       last = objects.FoldedThrough(feed)) {
    control::ArchiveObject object = objects.Holding(feed, last).value();
    const Json folded = ReadFolded(bucket, object);
    database.Transaction([&] {
      for (const Json& row : folded["batches"].items()) InsertFoldedRow(database, row);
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
  control::ArchiveObjects objects(tables.database);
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
  control::ArchiveObjects objects(tables.database);
  const net::S3Bucket bucket(options.archive->location);
  std::vector<control::ArchiveObject> missing;
  while (from <= through) {
    const std::vector<control::ArchiveObject> page = objects.From(feed, from, kObjectsPerQuery);
    if (page.empty()) break;
    for (const control::ArchiveObject& object : page) {
      if (object.first <= through && object.revisions > 0 && !bucket.Head(object.key()))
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
       Count(std::ssize(missing), "object"), net::S3Bucket(options.archive->location).UrlOf(last.key()),
       missing.size() == 1 ? "it" : "them", advice);
}

}  // namespace weir::log
