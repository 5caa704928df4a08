#include "upkeep/erase/erase.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "config/topic_options.h"
#include "contain/apply.h"
#include "deliver/fallback_options.h"
#include "upkeep/backup.h"
#include "upkeep/erase/archived.h"
#include "upkeep/erase/journal.h"
#include "upkeep/erase/scrub.h"
#include "upkeep/later_acts.h"

namespace weir::upkeep {
namespace {

Json Unreached(std::string_view kind, const std::string& name, const std::string& message) {
  return Json::Object({{"kind", kind}, {"name", name}, {"message", message}});
}

void ListDeliveredCopies(const config::Options& options, control::Tables& tables, const std::string& feed,
                         const ErasureSearch& search, Json& copies) {
  for (const config::ProductOptions* product : options.Readers(feed)) {
    const control::Product position = tables.products.Get(product->name);
    // An earlier generation, a fallback or a delivery that was never confirmed may be ahead of the
    // checkpoint.
    const bool maybe_more = position.generation > 1 || !position.sink_error.empty() ||
                            product->setting.Has("fallback") || (product->sink && product->sink->pulled);
    int64_t delivered = 0;
    for (const BatchMatches& matches : search.matches) {
      if (position.On(feed).Has(matches.batch) || tables.splits.Find(product->name, matches.batch.from))
        delivered += std::ssize(matches.indexes);
    }
    if (delivered == 0 && !maybe_more) continue;
    const std::string place = product->sink ? product->sink->exclusive_place : "";
    copies.Push(Unreached(
        "product", product->name,
        fmt::format("{} may have {} of them{}", product->name, maybe_more ? search.records : delivered,
                    place.empty() ? "" : ", in " + JoinPath(place, feed))));
  }
}

void NoteErasureInBackups(const Deps& deps, const Erasure& erasure, const Json& receipt) {
  const std::string what = fmt::format("{} of {} at {}, by {}", Count(receipt["records"].AsInt(), "record"),
                                       erasure.feed, receipt["at"].text(), erasure.by);
  NoteInBackups(deps.files, deps.options.state, {.erasures = {what}});
}

Json UnreachedCopies(FileSystem& files, const config::Options& options, control::Tables& tables,
                     const std::string& feed, const ErasureSearch& search) {
  Json copies = Json::Array();
  if (search.unreadable > 0) {
    copies.Push(Unreached(
        "unreadable", feed,
        Count(search.unreadable, "unreadable record") +
            " in the log could not be tested; --unreadable-with TEXT erases those that contain a text"));
  }
  if (search.records > 0) ListDeliveredCopies(options, tables, feed, search, copies);
  const Json backups = KnownBackups(files, options.state);
  for (const Json& backup : backups.items()) {
    copies.Push(Unreached("backup", backup["path"].text(),
                          fmt::format("the backup of {} in {}; after restoring it, erase again",
                                      backup["at"].text(), backup["path"].text())));
  }
  copies.Push(
      Unreached("source", feed,
                "the producer's own data and the files it sent; records that it sends anew land again"));
  if (const auto& topic = options.Feed(feed).topic)
    copies.Push(Unreached("topic", topic->topic, "the messages in the topic " + topic->topic));
  copies.Push(Unreached("alerts", feed, "alerts and reports that were already sent, if they quoted a value"));
  return copies;
}

void ListQuotesLeft(const QuotesLeft& left, const std::string& feed, Json& copies) {
  for (const std::string& sha256 : left.in_repairs) {
    copies.Push(Unreached(
        "repair", sha256,
        fmt::format("the repair file {:.12}, which cannot do without the values that it quotes", sha256)));
  }
  if (!left.in_baseline) return;
  copies.Push(Unreached(
      "baseline", feed,
      fmt::format("the baseline still holds some of their values; `weir learn {} --reset` builds it anew",
                  feed)));
}

void RecordErasure(control::Tables& tables, const Erasure& erasure, const Json& receipt, bool done) {
  tables.Record({.feed = erasure.feed,
                 .type = done ? control::EventType::kErased : control::EventType::kErasureBegun,
                 .actor = erasure.by,
                 .message = fmt::format("{} {} of {}{}", done ? "Erased" : "Erasing",
                                        Count(receipt["records"].AsInt(), "record"), erasure.feed,
                                        erasure.reason.empty() ? "" : ": " + erasure.reason),
                 .detail = control::details::Reply{receipt}});
}

}  // namespace

Json Erase(const Deps& deps, const Erasure& erasure) {
  const std::string& feed = deps.options.Feed(erasure.feed).name;
  if (const config::FeedOptions& options = deps.options.Feed(feed);
      config::IsLoggedInKafka(options) && !deps.options.archive) {
    Fail(ErrorCode::kRefused,
         "the log of {0} is the topic {1}, which Weir never rewrites, so nothing was erased. Remove the "
         "messages "
         "there, by a tombstone or by retention; then `weir learn {0} --reset` forgets their values",
         feed, options.topic->topic);
  }
  const std::unique_ptr<FileLock> maintenance = TakeMaintenanceLock(deps.files, deps.options.state);
  const std::scoped_lock no_shadow(deps.locks.Shadow(feed));
  ArchiveErasure archive(deps, feed);
  std::vector<std::unique_lock<store::Lock>> deliveries;
  for (const config::ProductOptions* product : deps.options.Readers(feed)) {
    deliveries.emplace_back(deps.locks.Delivery(product->name));
    if (product->setting.Has("fallback"))
      deliveries.emplace_back(deps.locks.Delivery(deliver::FallbackName(product->name)));
  }
  const std::scoped_lock lock(deps.locks.Feed(feed));
  FinishErasure(deps);

  const ErasureSearch search = SearchFeed(deps.tables, deps.views, erasure, archive);
  Json batches = Json::Array();
  for (const BatchMatches& matches : search.matches) {
    batches.Push(Json::Object({{"name", matches.batch.name}, {"records", matches.indexes.size()}}));
  }
  // The condition names the person, so only its digest is kept.
  Json receipt =
      Json::Object({{"feed", feed},
                    {"at", FormatTime(deps.clock.Now())},
                    {"by", erasure.by},
                    {"where_sha256", Sha256Hex(erasure.where)},
                    {"dry_run", erasure.dry_run},
                    {"searched", search.searched},
                    {"records", search.records},
                    {"batches", batches},
                    {"unreached", UnreachedCopies(deps.files, deps.options, deps.tables, feed, search)}});
  if (const std::string copies = archive.Unreached(); !copies.empty())
    receipt.Find("unreached")->Push(Unreached("archive", feed, copies));
  if (erasure.dry_run) return receipt;

  int64_t unreadable_dropped = 0;
  if (search.records > 0) {
    NoteErasureInBackups(deps, erasure, receipt);
    // The trail and the quotes go first: once the records are gone, a second run could not find either.
    deps.tables.database.Transaction([&] {
      contain::VoidPassesAndPromises(deps, feed);
      archive.MarkObjects(search);
      RecordErasure(deps.tables, erasure, receipt, false);
    });
    ListQuotesLeft(ScrubQuotes(deps.tables, deps.baselines, feed, search), feed, *receipt.Find("unreached"));
    for (const BatchMatches& matches : search.matches) {
      if (InEmbeddedLog(matches.batch)) unreadable_dropped += RewriteWithout(deps, matches);
    }
    unreadable_dropped += archive.RewriteObjects(search);
  }
  std::vector<Sequence> rewritten;
  rewritten.reserve(search.matches.size());
  for (const BatchMatches& matches : search.matches) rewritten.push_back(matches.batch.sequence);
  deps.views.ForgetErased(feed, rewritten);
  RemoveTree(deps.files, deps.options.state.shadow(feed));  // What programs printed in shadow runs.
  if (deps.tables.database.shared()) {
    if (config::IsLoggedInKafka(deps.options.Feed(feed))) {
      receipt.Find("unreached")
          ->Push(Unreached("workers", feed,
                           "the folders tmp and programs in the other workers' state folders; stop each "
                           "worker and delete them"));
    }
    receipt.Find("unreached")
        ->Push(Unreached("control_state", feed,
                         "PostgreSQL keeps the old rows, which may quote values, until VACUUM FULL, and in "
                         "its write-ahead log and backups"));
  } else if (!store::EmptyWriteAheadLog(deps.tables.database)) {
    // Old pages stay in SQLite's write-ahead log until it is emptied.
    receipt.Find("unreached")
        ->Push(Unreached("control_state", feed,
                         "another process is reading the control state, so old pages remain; erase again"));
  }
  receipt.Set("unreadable_dropped", unreadable_dropped);
  RecordErasure(deps.tables, erasure, receipt, true);  // Its commit also syncs the emptied write-ahead log.
  return receipt;
}

}  // namespace weir::upkeep
