#include "deliver/backlog.h"

#include <algorithm>

#include "base/error.h"

namespace weir::deliver {
namespace {

using control::Batch;

constexpr int64_t kBatchesToGlanceAt = 8;

// The first piece of a stream that is still held back.
Sequence HeldBackFrom(const Clock& clock, control::Tables& tables, const config::FeedOptions& feed) {
  const Time now = clock.Now();
  Sequence first = control::kEndOfLog;
  const std::vector<control::Batch> last = tables.batches.Latest(feed.name, 1);
  if (last.empty() || !last.front().stream || last.front().arrived + feed.hold_back.time <= now) return first;

  // The window trails inspection, not landing.
  const std::vector<control::Batch> waiting = tables.batches.Uninspected(feed.name, 1);
  const Sequence before = waiting.empty() ? control::kEndOfLog : waiting.front().from;
  for (int64_t following = 0, page = kBatchesToGlanceAt; following < feed.hold_back.records; page *= 4) {
    const std::vector<Batch> latest = tables.batches.Latest(feed.name, page, std::min(before, first));
    for (const Batch& batch : latest) {
      const bool aged =
          batch.arrived + feed.hold_back.time <= now || batch.arrived > now;  // The clock may have gone back.
      if (!batch.stream || aged || following >= feed.hold_back.records) return first;
      first = batch.sequence;
      following += batch.records;
    }
    if (std::ssize(latest) < page) break;
  }
  return first;
}

bool LetsHeadPass(control::Tables& tables, const control::Hold& hold) {
  const std::optional<control::SplitBatch> split = tables.splits.Find(hold.product, hold.at);
  return split && !split->head_delivered && split->incident == hold.incident &&
         split->episode == tables.incidents.Get(hold.incident).episode;
}

// A resend stands in for its originals only while no lane has passed the first of them.
void AddIfLacking(control::Batches& batches, const control::Checkpoint& checkpoint, Batch batch,
                  std::vector<Batch>& lacking) {
  if (batch.role == Batch::Role::kOrdinary || batch.from > checkpoint.Furthest()) {
    if (!checkpoint.Has(batch)) lacking.push_back(std::move(batch));
    return;
  }
  AddIfLacking(batches, checkpoint, batches.Get(batch.from), lacking);
  for (Batch& original : batches.After(batch.feed, batch.from, batch.through))
    AddIfLacking(batches, checkpoint, std::move(original), lacking);
}

// The next of one feed's batches that a checkpoint lacks. It lowers `horizon` to where it stopped looking.
std::vector<Batch> Lacking(control::Batches& batches, const std::string& feed,
                           const control::Checkpoint& checkpoint, Sequence until, int64_t limit,
                           const std::vector<Batch>& offered, Sequence& horizon) {
  std::vector<Batch> lacking;
  for (Sequence after = checkpoint.sequence;; limit = std::max(limit, kBatchesToGlanceAt)) {
    std::vector<Batch> page = batches.After(feed, after, until, limit, offered);
    const auto is_ordinary = [](const Batch& batch) { return batch.role == Batch::Role::kOrdinary; };
    const bool last =
        page.empty() || (std::ssize(page) < limit && std::all_of(page.begin(), page.end(), is_ordinary));
    if (!page.empty()) after = page.back().through;
    for (Batch& batch : page) AddIfLacking(batches, checkpoint, std::move(batch), lacking);
    if (last) return lacking;
    if (lacking.empty()) continue;
    if (!batches.After(feed, after, until, 1).empty()) horizon = std::min(horizon, after);
    return lacking;
  }
}

}  // namespace

std::vector<Batch> Backlog(control::Tables& tables, const config::ProductOptions& product,
                           const control::Product& position, Sequence until, int64_t limit,
                           const std::vector<Batch>& offered) {
  std::vector<Batch> backlog;
  Sequence horizon = until;  // Past it, an input may have batches that were not fetched.
  for (const auto& [feed, use] : product.inputs) {
    const std::vector<Batch> next =
        Lacking(tables.batches, feed, position.On(feed), until, limit, offered, horizon);
    backlog.insert(backlog.end(), next.begin(), next.end());
  }
  std::sort(backlog.begin(), backlog.end(), [](const auto& a, const auto& b) { return a.from < b.from; });
  backlog.erase(std::find_if(backlog.begin(), backlog.end(),
                             [&](const Batch& batch) {
                               return batch.from > horizon ||
                                      (!batch.inspected && batch.role != Batch::Role::kOffered);
                             }),
                backlog.end());
  return backlog;
}

void CloseUp(control::Batches& batches, const std::string& feed, control::Checkpoint& checkpoint) {
  const Sequence furthest = checkpoint.Furthest();
  if (furthest == checkpoint.sequence) return;
  Sequence horizon = control::kEndOfLog;
  const std::vector<Batch> lacking =
      Lacking(batches, feed, checkpoint, horizon, kBatchesToGlanceAt, {}, horizon);
  if (lacking.empty() || lacking.front().from > furthest) {
    checkpoint.sequence = furthest;
  } else {
    for (const Batch& before : batches.Latest(feed, 1, lacking.front().from))
      checkpoint.sequence = std::max(checkpoint.sequence, before.sequence);
  }
  std::erase_if(checkpoint.lanes, [&](const auto& lane) { return lane.second <= checkpoint.sequence; });
}

Sequence ReleasedThrough(const Clock& clock, const config::Options& options, control::Tables& tables,
                         const config::ProductOptions& product) {
  Sequence stop = control::kEndOfLog;
  for (const auto& [feed, use] : product.inputs)
    stop = std::min(stop, HeldBackFrom(clock, tables, options.Feed(feed)));
  if (stop != control::kEndOfLog) {
    // What an approval promised has been judged to its end already, and so has what a replay repeats.
    const Sequence judged =
        std::max(tables.evidence.LastPromisedTo(product.name), tables.products.RewoundFrom(product.name));
    stop = std::max(stop, Sequence{judged.value + 1});
  }
  // Before the holds: a wait that ends in one does so in a single transaction.
  for (const control::Wait& wait : tables.waits.Of(product.name)) {
    if (product.Reads(wait.feed)) stop = std::min(stop, wait.at);
  }
  for (const control::Hold& hold : tables.incidents.EnforcedHolds(product.name))
    stop = std::min(stop, Sequence{hold.at.value + (LetsHeadPass(tables, hold) ? 1 : 0)});
  return {stop.value - 1};
}

}  // namespace weir::deliver
