#include "recover/replay.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/sharing.h"
#include "contain/apply.h"
#include "contain/containment.h"
#include "control/archive_objects.h"
#include "ingest/batch_names.h"
#include "log/archive/catalogue.h"
#include "log/extent.h"
#include "time/zone.h"

namespace weir::recover {
namespace {

using control::Batch;

// Where `--from` says that a replay begins. With neither, it is the start.
struct ReplayOrigin {
  std::optional<Sequence> named;
  std::optional<Time> time;
};

ReplayOrigin FindReplayOrigin(control::Tables& tables, const config::ProductOptions& product,
                              const std::string& from) {
  if (from == "start") return {};
  ReplayOrigin origin;
  for (const auto& [feed, use] : product.inputs) {
    if (const std::optional<ingest::Range> place = ingest::FindPlace(tables.batches, feed, from))
      origin.named = std::min(origin.named.value_or(place->from), place->from);
  }
  if (!origin.named) origin.time = ParseTimeInZone(from);
  if (origin.named || origin.time) return origin;
  Fail(ErrorCode::kInvalid,
       "--from takes `start`, the name of a batch that {} reads, or a time such as 2026-01-31T00:00:00Z; "
       "'{}' is none of those. A stream's piece that has left the log is found by its time",
       product.name, from);
}

// The feed's first place that is delivered again, if there is one.
std::optional<Sequence> ReplayStart(const config::Options& options, control::Tables& tables,
                                    const std::string& feed, const ReplayOrigin& origin) {
  constexpr int64_t kBatchesPerQuery = 1000;
  const Sequence gone = log::LastGone(options, tables, feed);
  for (Sequence after = origin.named || origin.time ? Sequence() : gone;;) {
    const std::vector<Batch> page = tables.batches.After(feed, after, control::kEndOfLog, kBatchesPerQuery);
    if (page.empty()) return std::nullopt;
    for (const Batch& batch : page) {
      if (origin.named ? batch.through < *origin.named : origin.time && batch.time < *origin.time) continue;
      if (batch.from > gone || (!batch.expired && batch.through >= gone)) return batch.from;
      Fail(ErrorCode::kRefused, "retention has removed {} of {}; `--from start` replays all that is left",
           (batch.expired && !batch.archived ? batch : tables.batches.Get(gone)).name, feed);
    }
    after = page.back().through;
  }
}

// Fetches what the archive knows of the replay's batches, and checks that it still has them.
std::unique_lock<store::Lock> PrepareReplay(const contain::Deps& deps, const std::string& feed,
                                            const ReplayOrigin& origin) {
  if (!deps.options.archive) return {};
  std::unique_lock lock(deps.locks.Catalogue(feed));
  const std::optional<Sequence> earliest =
      origin.time ? deps.tables.archive_objects.FirstFoldedSince(feed, *origin.time)
                  : origin.named.value_or(Sequence{log::LastGone(deps.options, deps.tables, feed).value + 1});
  const auto recall = [&](Sequence from) {
    log::RequireArchivedFrom(deps.options, deps.tables, feed, from);
    log::RecallCatalogue(deps.options, deps.tables, deps.locks, feed, from);
  };
  if (earliest) recall(*earliest);
  const std::optional<Sequence> start = ReplayStart(deps.options, deps.tables, feed, origin);
  if (start && (!earliest || *start < *earliest)) recall(*start);
  return lock;
}

void RequireNotHeld(control::Tables& tables, const config::ProductOptions& product) {
  const std::vector<control::Hold> holds = tables.incidents.EnforcedHolds(product.name);
  if (holds.empty()) return;
  Fail(ErrorCode::kRefused,
       "{0} is held by incident {1}; settle that before a replay. Next: weir incident show {1}", product.name,
       holds.front().incident.value);
}

// Returns the new generation.
int64_t MoveBack(control::Tables& tables, const config::ProductOptions& product,
                 const std::map<std::string, Sequence>& starts) {
  tables.products.NextGeneration(product.name);
  tables.evidence.CancelPromisesTo(product.name);
  const control::Product position = tables.products.Get(product.name);
  for (const auto& [feed, use] : product.inputs) {
    const Sequence before{(starts.contains(feed) ? starts.at(feed) : control::kEndOfLog).value - 1};
    tables.products.NoteRewoundFrom(product.name, position.On(feed).Furthest());
    control::Checkpoint checkpoint{std::min(position.At(feed), before), 0, position.On(feed).lanes};
    for (auto& [partition, through] : checkpoint.lanes) through = std::min(through, before);
    tables.products.SetCheckpoint(product.name, feed, checkpoint);
    tables.splits.Forget(product.name, feed, {before.value + 1});
  }
  return position.generation;
}

}  // namespace

void Rewind(const contain::Deps& deps, const config::ProductOptions& product, const std::string& from,
            const std::string& by) {
  const ReplayOrigin origin = FindReplayOrigin(deps.tables, product, from);
  std::vector<std::unique_lock<store::Lock>> recalled;
  recalled.reserve(product.inputs.size());
  for (const auto& [feed, use] : product.inputs) recalled.push_back(PrepareReplay(deps, feed, origin));
  const std::vector<const config::ProductOptions*> sharers = config::Sharers(deps.options, product);
  const std::scoped_lock delivery_lock(deps.locks.Delivery(sharers.front()->name));
  const std::scoped_lock nothing_expires(deps.locks.Retention());
  control::Tables& tables = deps.tables;
  RequireNotHeld(tables, product);
  std::map<std::string, Sequence> starts;
  for (const auto& [feed, use] : product.inputs) {
    if (const std::optional<Sequence> start = ReplayStart(deps.options, deps.tables, feed, origin))
      starts[feed] = *start;
  }
  if (starts.empty())
    Fail(ErrorCode::kRefused, "{} has no batch from {} on, so there is nothing to replay", product.name,
         from);
  deps.locks.Decide([&] {
    RequireNotHeld(tables, product);
    for (const config::ProductOptions* sharer : sharers) {
      const int64_t generation = MoveBack(tables, *sharer, starts);
      deps.tables.Record(
          {.type = control::EventType::kReplay,
           .actor = by,
           .message = fmt::format("Replaying {} from {} as generation {}", sharer->name, from, generation),
           .detail = control::details::Replay{sharer->name, from, generation}});
      for (const auto& [feed, start] : starts) {
        if (sharer->sink) tables.hold_ends.NoteReplay(sharer->name, feed, start);
        contain::ReopenForReader(deps, *sharer, feed, {start.value - 1});
      }
    }
    contain::ApplyToOpen(deps, incident::ReviewHolds());  // It may be behind an open incident again.
  });
}

}  // namespace weir::recover
