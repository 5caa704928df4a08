#include "flow/advance.h"

#include <algorithm>
#include <future>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "flow/containment.h"
#include "flow/product_chains.h"

namespace weir::flow {
namespace {

// A promise lapses when its product is gone, or was stopped short of it by another incident.
bool IsOutstanding(Engine& engine, const control::Owed& owed) {
  const ProductOptions* product = engine.options.FindProduct(owed.product);
  if (product == nullptr || !product->Reads(owed.feed)) return false;
  if (owed.delivered) return !engine.ledger.products.Staged(owed.product).empty();
  const std::vector<control::Hold> holds = engine.ledger.incidents.EnforcedHolds(owed.product);
  return std::none_of(holds.begin(), holds.end(),
                      [&](const control::Hold& hold) { return hold.at <= owed.place; });
}

// A product that has moved to other fields since the approval is owed what the repair gives it now.
bool MatchesPresentChain(Engine& engine, IncidentId incident, const control::Owed& owed) {
  const ProductOptions* product = engine.options.FindProduct(owed.product);
  if (product == nullptr || !product->Reads(owed.feed)) return false;
  std::string approved;
  for (const control::Event& event : engine.ledger.events.Of(incident)) {
    if (event.type == "approved") approved = event.detail["chains"][owed.product].text();
  }
  ProductChains chains(engine, *product);
  if (chains.Digest() == approved) return false;
  const control::Batch batch = engine.ledger.batches.Get(owed.sequence);
  if (!batch.readable()) return false;
  const View view = engine.views.Get(batch, chains.For(batch));
  return view.records == owed.delivered_records && view.MeasureSha256() == owed.delivered_sha256;
}

void VerifyReplay(Engine& engine, control::Incident incident) {
  const std::vector<control::Owed> promised = engine.ledger.evidence.OwedBy(incident.id);
  if (std::any_of(promised.rbegin(), promised.rend(),
                  [&](const control::Owed& owed) { return IsOutstanding(engine, owed); }))
    return;

  Sha256 content;
  int64_t replayed = 0;
  std::string mismatch;
  std::set<std::string> refitted;
  for (const control::Owed& owed : promised) {
    if (!owed.delivered) continue;
    replayed += owed.delivered_records;
    content.Write(fmt::format("{} {} {}\n", owed.product, owed.sequence.value, owed.delivered_sha256));
    if (owed.delivered_records == owed.records && owed.delivered_sha256 == owed.sha256) continue;
    if (MatchesPresentChain(engine, incident.id, owed)) {
      refitted.insert(owed.product);
      continue;
    }
    mismatch = fmt::format(
        "Verification failed: of {}, {} got {} with digest {:.12}, and {} with digest {:.12} were approved. ",
        engine.ledger.batches.Get(owed.sequence).name, owed.product, Count(owed.delivered_records, "record"),
        owed.delivered_sha256, owed.records, owed.sha256);
  }
  engine.ledger.database.Transaction([&] {
    engine.ledger.evidence.SetOwed(incident.id, {});
    if (!mismatch.empty())
      return Reopen(engine, incident, Plain(engine.ledger.findings.Of(incident)), mismatch);
    engine.ledger.incidents.Apply(incident, control::Trigger::kVerified, engine.clock.Now());
    engine.Record(
        {.feed = incident.feed,
         .incident = incident.id,
         .type = "resolved",
         .message = fmt::format("Replayed {}; counts and digests match the approval{}",
                                Count(replayed, "delivery", "deliveries"),
                                refitted.empty() ? ""
                                                 : ", as it applies to the fields now read by " +
                                                       ListInWords({refitted.begin(), refitted.end()})),
         .detail = Json::Object({{"resolution", incident.resolution},
                                 {"replayed", replayed},
                                 {"content_sha256", content.Finish()}})});
  });
}

}  // namespace

void VerifyReplays(Engine& engine) {
  const std::scoped_lock lock(engine.mutex);
  for (const control::Incident& incident : engine.ledger.incidents.Unresolved()) {
    if (incident.state == control::State::kReplaying) VerifyReplay(engine, incident);
  }
}

Deliveries DeliverTo(Engine& engine, const std::vector<std::string>& products, const DeliveryOptions& options,
                     size_t threads) {
  Deliveries deliveries(products.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < products.size(); i = next++)
      deliveries[i] = {products[i], Deliver(engine, engine.options.Product(products[i]), options)};
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(threads, products.size()))
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  VerifyReplays(engine);
  return deliveries;
}

int64_t CarryOut(Engine& engine, IncidentId incident, Deliveries& deliveries) {
  std::map<std::string, Sequence> until;
  for (const control::Owed& owed : engine.ledger.evidence.OwedBy(incident))
    until[owed.product] = std::max(until[owed.product], owed.place);
  for (const auto& [name, place] : until) {
    if (const ProductOptions* product = engine.options.FindProduct(name))
      deliveries.emplace_back(name, Deliver(engine, *product, {.until = place}));
  }
  VerifyReplays(engine);
  return Replayed(engine, incident);
}

int64_t Replayed(Engine& engine, IncidentId incident) {
  int64_t replayed = 0;
  for (const control::Owed& owed : engine.ledger.evidence.OwedBy(incident))
    replayed += owed.delivered_records;
  const std::vector<control::Event> trail = engine.ledger.events.Of(incident);
  for (auto event = trail.rbegin(); event != trail.rend() && event->type != "approved"; ++event) {
    if (event->type == "resolved") return event->detail["replayed"].IntOr(0);
  }
  return replayed;
}

}  // namespace weir::flow
