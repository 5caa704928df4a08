#include "flow/backlog.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir::flow {
namespace {

// The first piece of a stream that is still held back.
Sequence HeldBackFrom(Engine& engine, const FeedOptions& feed) {
  const Time now = engine.clock.Now();
  Sequence first = control::kEndOfLog;
  const std::vector<control::Batch> last = engine.ledger.batches.Latest(feed.name, 1);
  if (last.empty() || !last.front().stream || last.front().arrived + feed.hold_back.time <= now) return first;

  // The window trails inspection, not landing.
  const std::vector<control::Batch> waiting = engine.ledger.batches.Uninspected(feed.name, 1);
  const Sequence before = waiting.empty() ? control::kEndOfLog : waiting.front().from;
  int64_t following = 0;
  for (const control::Batch& batch :
       engine.ledger.batches.Latest(feed.name, feed.hold_back.records, before)) {
    const bool aged =
        batch.arrived + feed.hold_back.time <= now || batch.arrived > now;  // The clock may have gone back.
    if (!batch.stream || aged || following >= feed.hold_back.records) break;
    first = batch.sequence;
    following += batch.records;
  }
  return first;
}

}  // namespace

std::vector<control::Batch> Backlog(Engine& engine, const ProductOptions& product,
                                    const control::Product& position, Sequence until, int64_t limit,
                                    const std::vector<control::Batch>& offered) {
  control::Batches& batches = engine.ledger.batches;
  std::vector<control::Batch> backlog;
  Sequence horizon = until;  // Past it, an input may have batches that were not fetched.
  for (const auto& [feed, use] : product.inputs) {
    const std::vector<control::Batch> next = batches.After(feed, position.At(feed), until, limit, offered);
    if (!next.empty() && !batches.After(feed, next.back().through, until, 1).empty())
      horizon = std::min(horizon, next.back().through);
    backlog.insert(backlog.end(), next.begin(), next.end());
  }
  std::sort(backlog.begin(), backlog.end(), [](const auto& a, const auto& b) { return a.from < b.from; });
  backlog.erase(std::find_if(backlog.begin(), backlog.end(),
                             [&](const control::Batch& batch) {
                               return batch.from > horizon ||
                                      (!batch.inspected && batch.role != control::Batch::Role::kOffered);
                             }),
                backlog.end());
  return backlog;
}

Chain ChainFor(Engine& engine, const ProductOptions& product, const control::Batch& batch) {
  Chain chain = engine.views.ChainFor(batch);
  if (product.added_fields != ProductOptions::AddedFields::kDrop || !product.TakesEveryField(batch.feed))
    return chain;
  const Sequence since{engine.ledger.products.Get(product.name).added_at.value + 1};
  std::string steps;
  for (const control::StoredFinding& added :
       engine.ledger.findings.OfKind(batch.feed, detect::Kind::kFieldAdded, since)) {
    if (added.finding.sequence > batch.through) continue;
    steps += fmt::format("  - drop: {{field: {}}}\n", YamlQuote(added.finding.field->str()));
  }
  if (!steps.empty()) chain.push_back(repair::Repair::Parse("steps:\n" + steps, "added_fields", nullptr));
  return chain;
}

Sequence ReleasedThrough(Engine& engine, const ProductOptions& product) {
  Sequence stop = control::kEndOfLog;
  for (const auto& [feed, use] : product.inputs)
    stop = std::min(stop, HeldBackFrom(engine, engine.options.Feed(feed)));
  // What an approval promised has been judged to its end already.
  stop = std::max(stop, Sequence{engine.ledger.evidence.LastOwedTo(product.name).value + 1});
  for (const control::Hold& hold : engine.ledger.incidents.EnforcedHolds(product.name))
    stop = std::min(stop, hold.at);
  return {stop.value - 1};
}

}  // namespace weir::flow
