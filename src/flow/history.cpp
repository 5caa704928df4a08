#include "flow/history.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "flow/archive/catalogue.h"
#include "flow/archive/objects.h"
#include "flow/batch_names.h"
#include "flow/containment.h"
#include "flow/delivery.h"
#include "flow/grounds.h"
#include "flow/holds.h"
#include "flow/inspection.h"
#include "flow/pruning.h"
#include "flow/release.h"
#include "flow/retirement.h"
#include "flow/shadow/rehearsal.h"
#include "flow/sharing.h"
#include "time/zone.h"

namespace weir::flow {
namespace {

using control::Batch;

// Where `--from` says that a replay begins. With neither, it is the start.
struct ReplayOrigin {
  std::optional<Sequence> named;
  std::optional<Time> time;
};

ReplayOrigin FindReplayOrigin(Engine& engine, const ProductOptions& product, const std::string& from) {
  if (from == "start") return {};
  ReplayOrigin origin;
  for (const auto& [feed, use] : product.inputs) {
    if (const std::optional<Range> place = FindPlace(engine.ledger.batches, feed, from))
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
std::optional<Sequence> ReplayStart(Engine& engine, const std::string& feed, const ReplayOrigin& origin) {
  constexpr int64_t kBatchesPerQuery = 1000;
  const Sequence gone = LastGone(engine, feed);
  for (Sequence after = origin.named || origin.time ? Sequence() : gone;;) {
    const std::vector<Batch> page =
        engine.ledger.batches.After(feed, after, control::kEndOfLog, kBatchesPerQuery);
    if (page.empty()) return std::nullopt;
    for (const Batch& batch : page) {
      if (origin.named ? batch.through < *origin.named : origin.time && batch.time < *origin.time) continue;
      if (batch.from > gone || (!batch.expired && batch.through >= gone)) return batch.from;
      Fail(ErrorCode::kRefused, "retention has removed {} of {}; `--from start` replays all that is left",
           (batch.expired && !batch.archived ? batch : engine.ledger.batches.Get(gone)).name, feed);
    }
    after = page.back().through;
  }
}

// Fetches what the archive knows of the replay's batches, and checks that it still has them.
std::unique_lock<store::Lock> PrepareReplay(Engine& engine, const std::string& feed,
                                            const ReplayOrigin& origin) {
  if (!engine.options.archive) return {};
  std::unique_lock lock(CatalogueLock(engine, feed));
  const std::optional<Sequence> earliest =
      origin.time ? ArchiveObjects(engine.ledger.database).FirstFoldedSince(feed, *origin.time)
                  : origin.named.value_or(Sequence{LastGone(engine, feed).value + 1});
  const auto recall = [&](Sequence from) {
    RequireArchivedFrom(engine, feed, from);
    RecallCatalogue(engine, feed, from);
  };
  if (earliest) recall(*earliest);
  const std::optional<Sequence> start = ReplayStart(engine, feed, origin);
  if (start && (!earliest || *start < *earliest)) recall(*start);
  return lock;
}

// Returns the new generation.
int64_t MoveBack(control::Ledger& ledger, const ProductOptions& product,
                 const std::map<std::string, Sequence>& starts) {
  ledger.products.NextGeneration(product.name);
  ledger.evidence.CancelOwedTo(product.name);
  const control::Product position = ledger.products.Get(product.name);
  for (const auto& [feed, use] : product.inputs) {
    const Sequence before{(starts.contains(feed) ? starts.at(feed) : control::kEndOfLog).value - 1};
    ledger.products.NoteRewoundFrom(product.name, position.On(feed).Furthest());
    control::Checkpoint checkpoint{std::min(position.At(feed), before), 0, position.On(feed).lanes};
    for (auto& [partition, through] : checkpoint.lanes) through = std::min(through, before);
    ledger.products.SetCheckpoint(product.name, feed, checkpoint);
  }
  return position.generation;
}

// The fields that read differently once a repair no longer applies.
detect::Scope TouchedBy(Engine& engine, const control::ApprovedRepair& approved) {
  const repair::Repair repair = engine.ledger.repairs.Load(approved.sha256);
  detect::Scope scope =
      ScopeOf(Plain(engine.ledger.findings.Of(engine.ledger.incidents.Get(approved.incident))));
  for (const FieldPath& field : repair.Writes()) scope.fields.push_back(field);
  scope.whole_batch |= !repair.programs().empty();
  return scope;
}

void RecheckAfter(Engine& engine, const control::ApprovedRepair& approved, Sequence after, Sequence until) {
  const detect::Scope scope = TouchedBy(engine, approved);
  for (const Batch& batch : engine.ledger.batches.After(approved.feed, after, until)) {
    if (batch.readable()) engine.ledger.batches.MarkForRecheck(batch, scope);
  }
}

}  // namespace

void Rewind(Engine& engine, const ProductOptions& product, const std::string& from, const std::string& by) {
  const ReplayOrigin origin = FindReplayOrigin(engine, product, from);
  std::vector<std::unique_lock<store::Lock>> recalled;
  recalled.reserve(product.inputs.size());
  for (const auto& [feed, use] : product.inputs) recalled.push_back(PrepareReplay(engine, feed, origin));
  const std::vector<const ProductOptions*> sharers = Sharers(engine.options, product);
  const std::scoped_lock delivery_lock(engine.DeliveryLock(sharers.front()->name));
  const std::scoped_lock lock(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  if (const std::vector<control::Hold> holds = ledger.incidents.EnforcedHolds(product.name); !holds.empty()) {
    Fail(ErrorCode::kRefused,
         "{0} is held by incident {1}; settle that before a replay. Next: weir incident show {1}",
         product.name, holds.front().incident.value);
  }
  std::map<std::string, Sequence> starts;
  for (const auto& [feed, use] : product.inputs) {
    if (const std::optional<Sequence> start = ReplayStart(engine, feed, origin)) starts[feed] = *start;
  }
  if (starts.empty())
    Fail(ErrorCode::kRefused, "{} has no batch from {} on, so there is nothing to replay", product.name,
         from);
  ledger.database.Transaction([&] {
    for (const ProductOptions* sharer : sharers) {
      const int64_t generation = MoveBack(ledger, *sharer, starts);
      engine.Record(
          {.type = "replay",
           .actor = by,
           .message = fmt::format("Replaying {} from {} as generation {}", sharer->name, from, generation),
           .detail = Json::Object({{"product", sharer->name}, {"from", from}, {"generation", generation}})});
    }
    ReviewHolds(engine);  // It may be behind an open incident again.
  });
}

control::ApprovedRepair FindRepair(Engine& engine, const std::string& id_or_digest) {
  constexpr size_t kShortestDigest = 8;
  std::vector<control::ApprovedRepair> found;
  for (const control::ApprovedRepair& approved : engine.ledger.repairs.Of("")) {
    if (std::to_string(approved.id) == id_or_digest) return approved;
    if (id_or_digest.size() >= kShortestDigest && approved.sha256.starts_with(id_or_digest))
      found.push_back(approved);
  }
  if (found.size() > 1)
    std::erase_if(found,
                  [](const control::ApprovedRepair& approved) { return approved.status() != "active"; });
  if (found.size() == 1) return found.front();
  Fail(ErrorCode::kNotFound,
       "'{}' does not name exactly one approved repair. `weir repair list` shows their ids", id_or_digest);
}

void Retire(Engine& engine, const std::string& repair, const std::string& after_batch,
            const std::string& by) {
  const std::string feed = FindRepair(engine, repair).feed;
  const std::unique_lock<store::Lock> recalled = RecallCatalogue(
      engine, feed,
      after_batch.empty() ? control::kEndOfLog : PlaceOf(engine.ledger.batches, feed, after_batch).through);
  const std::scoped_lock lock(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  control::ApprovedRepair approved = FindRepair(engine, repair);
  if (approved.status() != "active")
    Fail(ErrorCode::kRefused, "repair {} is {} already", approved.id, approved.status());
  approved.through = after_batch.empty() ? ledger.batches.End().sequence
                                         : PlaceOf(ledger.batches, approved.feed, after_batch).through;
  if (*approved.through < approved.from) {
    Fail(ErrorCode::kRefused,
         "{} is before the repair's first batch. To undo all of it: weir repair rollback {} --reason TEXT",
         after_batch, approved.id);
  }
  const std::optional<detect::Baseline> adopted =
      BaselineWithout(engine, FindRepair(engine, repair), *approved.through, TouchedBy(engine, approved));
  ledger.database.Transaction([&] {
    if (adopted) engine.SaveBaseline(approved.feed, *adopted);
    ledger.repairs.Save(approved);
    RecheckAfter(engine, approved, *approved.through, control::kEndOfLog);
    VoidPassesAndPromises(engine, approved.feed);
    engine.Record(
        {.feed = approved.feed,
         .incident = approved.incident,
         .type = "repair_retired",
         .actor = by,
         .message = fmt::format("Retired repair {} ({:.12}){}", approved.id, approved.sha256,
                                after_batch.empty() ? "" : " after " + after_batch),
         .detail = Json::Object({{"sha256", approved.sha256}, {"through", approved.through->value}})});
  });
}

std::vector<std::string> RollBack(Engine& engine, const std::string& repair, const std::string& reason,
                                  const std::string& by) {
  if (Trim(reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  const control::ApprovedRepair found = FindRepair(engine, repair);
  const std::unique_lock<store::Lock> recalled = RecallCatalogue(engine, found.feed, found.from);
  const std::scoped_lock lock(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  control::ApprovedRepair approved = FindRepair(engine, repair);
  if (approved.rolled_back) Fail(ErrorCode::kRefused, "repair {} is rolled back already", approved.id);
  std::vector<std::string> reached;
  for (const ProductOptions* product : engine.options.Readers(approved.feed)) {
    if (ledger.products.Get(product->name).On(approved.feed).Furthest() >= approved.from)
      reached.push_back(product->name);
  }
  ledger.database.Transaction([&] {
    approved.rolled_back = true;
    ledger.repairs.Save(approved);
    RecheckAfter(engine, approved, {approved.from.value - 1}, approved.through.value_or(control::kEndOfLog));
    VoidPassesAndPromises(engine, approved.feed);
    engine.Record(
        {.feed = approved.feed,
         .incident = approved.incident,
         .type = "repair_rolled_back",
         .actor = by,
         .message = fmt::format("Rolled back repair {} ({:.12}): {}", approved.id, approved.sha256, reason),
         .detail = Json::Object(
             {{"sha256", approved.sha256}, {"reason", reason}, {"already_delivered", reached}})});
    control::Incident incident = ledger.incidents.Get(approved.incident);
    if (IsOpen(incident.state)) {
      incident.began = std::min(incident.began, approved.from);
      ledger.incidents.Save(incident);
    } else {
      Reopen(engine, incident, RepairedFindings(engine, approved), "Its repair was rolled back: ", by);
    }
  });
  return reached;
}

}  // namespace weir::flow
