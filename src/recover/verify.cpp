#include "recover/verify.h"

#include <algorithm>
#include <future>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "contain/apply.h"
#include "view/product_chains.h"

namespace weir::recover {
namespace {

// A promise lapses when its product is gone, or was stopped short of it by another incident.
bool IsOutstanding(const config::Options& options, control::Tables& tables,
                   const control::PromisedBatch& promised) {
  const config::ProductOptions* product = options.FindProduct(promised.product);
  if (product == nullptr || !product->Reads(promised.feed)) return false;
  if (promised.delivered) return !tables.products.Staged(promised.product).empty();
  const std::vector<control::Hold> holds = tables.incidents.EnforcedHolds(promised.product);
  return std::none_of(holds.begin(), holds.end(),
                      [&](const control::Hold& hold) { return hold.at <= promised.place; });
}

// A product that has moved to other fields since the approval is promised what the repair gives it now.
bool MatchesPresentChain(const view::Deps& deps, const control::Incident& incident,
                         const control::PromisedBatch& promised) {
  const config::ProductOptions* product = deps.options.FindProduct(promised.product);
  if (product == nullptr || !product->Reads(promised.feed)) return false;
  control::ApprovedTerms approval = incident.approval.value_or(control::ApprovedTerms());
  view::ProductChains chains(deps, *product);
  if (chains.Digest() == approval.chains[promised.product]) return false;
  const control::Batch batch = deps.tables.batches.Get(promised.sequence);
  if (!batch.readable()) return false;
  const view::View view = deps.views.Get(
      batch, chains.For(batch), view::Part::Held(deps.tables.splits.Find(promised.product, batch.from)));
  return view.records == promised.delivered_records && view.MeasureSha256() == promised.delivered_sha256;
}

void VerifyReplay(const contain::Deps& deps, const control::Incident& incident) {
  const std::vector<control::PromisedBatch> promises = deps.tables.evidence.PromisedBy(incident.id);
  if (std::any_of(promises.rbegin(), promises.rend(), [&](const control::PromisedBatch& promised) {
        return IsOutstanding(deps.options, deps.tables, promised);
      }))
    return;

  Sha256 content;
  int64_t replayed = 0;
  std::string mismatch;
  std::set<std::string> refitted;
  for (const control::PromisedBatch& promised : promises) {
    if (!promised.delivered) continue;
    replayed += promised.delivered_records;
    content.Write(
        fmt::format("{} {} {}\n", promised.product, promised.sequence.value, promised.delivered_sha256));
    if (promised.delivered_records == promised.records && promised.delivered_sha256 == promised.sha256)
      continue;
    if (MatchesPresentChain(deps, incident, promised)) {
      refitted.insert(promised.product);
      continue;
    }
    mismatch = fmt::format(
        "Verification failed: of {}, {} got {} with digest {:.12}, and {} with digest {:.12} were approved. ",
        deps.tables.batches.Get(promised.sequence).name, promised.product,
        Count(promised.delivered_records, "record"), promised.delivered_sha256, promised.records,
        promised.sha256);
  }
  deps.locks.Decide([&] {
    // Another thread may have verified it, or a decision overtaken it.
    if (deps.tables.incidents.Get(incident.id) != incident ||
        deps.tables.evidence.PromisedBy(incident.id) != promises)
      return;
    deps.tables.evidence.SetPromised(incident.id, {});
    if (mismatch.empty()) {
      contain::Apply(deps, incident.id,
                     incident::Verify{replayed, content.Finish(), {refitted.begin(), refitted.end()}});
    } else {
      contain::Apply(deps, incident.id, incident::Reopen{Plain(deps.tables.findings.Of(incident)), mismatch});
    }
  });
}

}  // namespace

void VerifyReplays(const contain::Deps& deps) {
  for (const control::Incident& incident : deps.tables.incidents.Unresolved()) {
    if (incident.state == control::State::kReplaying) VerifyReplay(deps, incident);
  }
}

deliver::Deliveries DeliverPromised(const deliver::Deps& deps, IncidentId incident) {
  std::map<std::string, Sequence> until;
  for (const control::PromisedBatch& promised : deps.tables.evidence.PromisedBy(incident))
    until[promised.product] = std::max(until[promised.product], promised.place);
  deliver::Deliveries deliveries;
  for (const auto& [name, place] : until) {
    if (deps.options.FindProduct(name) != nullptr)
      deliveries.emplace_back(name, deliver::Deliver(deps, name, {.until = place}));
  }
  return deliveries;
}

int64_t Replayed(control::Tables& tables, IncidentId incident) {
  int64_t replayed = 0;
  for (const control::PromisedBatch& promised : tables.evidence.PromisedBy(incident))
    replayed += promised.delivered_records;
  // Read last, since verification drops the promises.
  const std::optional<control::ApprovedTerms> approval = tables.incidents.Get(incident).approval;
  return approval ? approval->replayed.value_or(replayed) : 0;
}

}  // namespace weir::recover
