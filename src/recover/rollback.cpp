#include "recover/rollback.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "contain/apply.h"
#include "ingest/batch_names.h"
#include "log/archive/catalogue.h"
#include "recover/retirement.h"
#include "recover/shadow/shadow_backlog.h"

namespace weir::recover {
namespace {

using control::Batch;

// The fields that read differently once a repair no longer applies.
detect::Scope TouchedBy(control::Tables& tables, const control::ApprovedRepair& approved) {
  const repair::Repair repair = tables.repairs.Load(approved.sha256);
  detect::Scope scope = ScopeOf(Plain(tables.findings.Of(tables.incidents.Get(approved.incident))));
  for (const FieldPath& field : repair.Writes()) scope.fields.push_back(field);
  scope.whole_batch |= !repair.programs().empty();
  return scope;
}

void RecheckAfter(control::Tables& tables, const control::ApprovedRepair& approved, Sequence after,
                  Sequence until) {
  const detect::Scope scope = TouchedBy(tables, approved);
  for (const Batch& batch : tables.batches.After(approved.feed, after, until)) {
    if (batch.readable()) tables.batches.MarkForRecheck(batch, scope);
  }
}

}  // namespace

control::ApprovedRepair FindRepair(control::Tables& tables, const std::string& id_or_digest) {
  constexpr size_t kShortestDigest = 8;
  std::vector<control::ApprovedRepair> found;
  for (const control::ApprovedRepair& approved : tables.repairs.Of("")) {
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

void Retire(const inspect::Deps& deps, const std::string& repair, const std::string& after_batch,
            const std::string& by) {
  const std::string feed = FindRepair(deps.tables, repair).feed;
  const std::unique_lock<store::Lock> recalled = log::RecallCatalogue(
      deps.options, deps.tables, deps.locks, feed,
      after_batch.empty() ? control::kEndOfLog
                          : ingest::PlaceOf(deps.tables.batches, feed, after_batch).through);
  const std::scoped_lock lock(deps.locks.Feed(feed));
  control::Tables& tables = deps.tables;
  control::ApprovedRepair approved = FindRepair(deps.tables, repair);
  if (approved.status() != "active")
    Fail(ErrorCode::kRefused, "repair {} is {} already", approved.id, approved.status());
  approved.through = after_batch.empty()
                         ? tables.batches.End().sequence
                         : ingest::PlaceOf(tables.batches, approved.feed, after_batch).through;
  if (*approved.through < approved.from) {
    Fail(ErrorCode::kRefused,
         "{} is before the repair's first batch. To undo all of it: weir repair rollback {} --reason TEXT",
         after_batch, approved.id);
  }
  const std::optional<detect::Baseline> adopted = BaselineWithout(
      deps, FindRepair(deps.tables, repair), *approved.through, TouchedBy(deps.tables, approved));
  const std::scoped_lock nothing_expires(deps.locks.Retention());
  deps.locks.Decide([&] {
    if (adopted) deps.baselines.Save(approved.feed, *adopted);
    tables.repairs.Save(approved);
    RecheckAfter(deps.tables, approved, *approved.through, control::kEndOfLog);
    contain::VoidPassesAndPromises(deps, approved.feed);
    deps.tables.Record({.feed = approved.feed,
                        .incident = approved.incident,
                        .type = control::EventType::kRepairRetired,
                        .actor = by,
                        .message = fmt::format("Retired repair {} ({:.12}){}", approved.id, approved.sha256,
                                               after_batch.empty() ? "" : " after " + after_batch),
                        .detail = control::details::RepairEnd{approved.sha256, *approved.through}});
  });
}

std::vector<std::string> RollBack(const contain::Deps& deps, const std::string& repair,
                                  const std::string& reason, const std::string& by) {
  if (Trim(reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  const control::ApprovedRepair found = FindRepair(deps.tables, repair);
  const std::unique_lock<store::Lock> recalled =
      log::RecallCatalogue(deps.options, deps.tables, deps.locks, found.feed, found.from);
  const std::scoped_lock lock(deps.locks.Feed(found.feed));
  control::Tables& tables = deps.tables;
  control::ApprovedRepair approved = FindRepair(deps.tables, repair);
  if (approved.rolled_back) Fail(ErrorCode::kRefused, "repair {} is rolled back already", approved.id);
  std::vector<std::string> reached;

  const std::scoped_lock nothing_expires(deps.locks.Retention());
  deps.locks.Decide([&] {
    for (const config::ProductOptions* product : deps.options.Readers(approved.feed)) {
      if (tables.products.Get(product->name).On(approved.feed).Furthest() >= approved.from)
        reached.push_back(product->name);
    }
    approved.rolled_back = true;
    tables.repairs.Save(approved);
    RecheckAfter(deps.tables, approved, {approved.from.value - 1},
                 approved.through.value_or(control::kEndOfLog));
    contain::VoidPassesAndPromises(deps, approved.feed);
    deps.tables.Record(
        {.feed = approved.feed,
         .incident = approved.incident,
         .type = control::EventType::kRepairRolledBack,
         .actor = by,
         .message = fmt::format("Rolled back repair {} ({:.12}): {}", approved.id, approved.sha256, reason),
         .detail = control::details::Rollback{approved.sha256, reason, reached}});
    contain::Apply(deps, approved.incident,
                   incident::RollBack{approved.from, view::RepairedFindings(tables, approved)}, by);
  });
  return reached;
}

}  // namespace weir::recover
