#include "deliver/pull.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "deliver/plan.h"
#include "deliver/record_stream.h"

namespace weir::deliver {
namespace {

constexpr std::string_view kHeadSeal = "h";  // Begins the seal of a page that ends in a split batch's head.
constexpr int64_t kBatchesPerPull = 200;
constexpr size_t kBytesPerPull = 16 << 20;

std::string PulledKey(const OutgoingBatch& outgoing) { return outgoing.id() + outgoing.view.sha256; }

// Where a page ends. Its seal breaks if a repair or a resend has changed the product's inputs since.
struct PullToken {
  int64_t generation = 0;
  int64_t place = 0;
  int64_t records = 0;  // Of the batch at that place.
  std::string seal;

  static PullToken Parse(const std::string& text) {
    const std::vector<std::string> parts = Split(text, '.');
    if (parts.size() != 4 || !ParseInt(parts[0]) || !ParseInt(parts[1]) || !ParseInt(parts[2])) {
      Fail(ErrorCode::kInvalid, "that is not the `ack` of a page; pass it on exactly as the pull gave it");
    }
    return {*ParseInt(parts[0]), *ParseInt(parts[1]), *ParseInt(parts[2]), parts[3]};
  }
};

std::string EpochsOf(control::Tables& tables, const config::ProductOptions& product) {
  std::string epochs;
  for (const auto& [feed, use] : product.inputs)
    epochs += fmt::format("{}={} ", feed, tables.feeds.Get(feed).epoch);
  return epochs;
}

std::string SealOf(const std::string& epochs, const OutgoingBatch& outgoing, int64_t records) {
  return fmt::format(
      "{}{:016x}", outgoing.part.head() ? kHeadSeal : "",
      Hash64(fmt::format("{}{} {} {}", epochs, DeliveryId(outgoing), outgoing.view.sha256, records)));
}

void RequirePulled(const config::ProductOptions& product) {
  if (product.sink && product.sink->pulled) return;
  Fail(ErrorCode::kInvalid, "{} is not pulled; give it `sink: {{pull: true}}`", product.name);
}

}  // namespace

Json Pull(const Deps& deps, const config::ProductOptions& product, int64_t limit) {
  RequirePulled(product);
  const std::scoped_lock lock(deps.locks.Delivery(product.name));
  const std::string epochs = EpochsOf(deps.tables, product);
  Json batches = Json::Array();
  Json token;
  int64_t total = 0;
  size_t bytes = 0;
  for (const OutgoingBatch& outgoing : NextBatches(deps, product, std::min(limit, kBatchesPerPull))) {
    if (total == limit || bytes >= kBytesPerPull) break;
    RecordStream stream(outgoing.view);
    const int64_t first = deps.tables.products.Pulled(outgoing.product, PulledKey(outgoing));
    int64_t count = 0;
    while (count < first && stream.Skip()) ++count;
    Json records = Json::Array();
    for (Json record; total < limit && bytes < kBytesPerPull && stream.Next(record); ++count, ++total) {
      bytes += record.Dump().size();
      records.Push(std::exchange(record, {}));
    }
    batches
        .Push(Json::Object({{"id", DeliveryId(outgoing)},
                            {"feed", outgoing.batch.feed},
                            {"name", outgoing.batch.name},
                            {"offset", first}}))
        .Set("records", std::move(records));
    token = fmt::format("{}.{}.{}.{}", outgoing.generation, outgoing.batch.from.value, count,
                        SealOf(epochs, outgoing, count));
  }
  const bool held = !deps.tables.incidents.EnforcedHolds(product.name).empty();
  Json page = Json::Object(
      {{"product", product.name}, {"gate", held ? "held" : "open"}, {"records", total}, {"ack", token}});
  page.Set("batches", std::move(batches));
  return page;
}

int64_t AcknowledgePull(const Deps& deps, const config::ProductOptions& product, const std::string& token) {
  RequirePulled(product);
  const PullToken end = PullToken::Parse(token);
  const std::scoped_lock lock(deps.locks.Delivery(product.name));
  const control::Product position = deps.tables.products.Get(product.name);
  const std::optional<control::SplitBatch> split = deps.tables.splits.Find(product.name, {end.place});
  if (end.seal.starts_with(kHeadSeal) && end.generation == position.generation && split &&
      split->head_delivered)
    return 0;
  std::vector<OutgoingBatch> outgoing_batches = NextBatches(deps, product, kBatchesPerPull, {end.place});
  const auto has_passed = [&](const auto& input) { return input.second.sequence.value >= end.place; };
  if (outgoing_batches.empty() && end.generation == position.generation &&
      std::any_of(position.checkpoints.begin(), position.checkpoints.end(), has_passed)) {
    return 0;
  }
  if (outgoing_batches.empty() ||
      SealOf(EpochsOf(deps.tables, product), outgoing_batches.back(), end.records) != end.seal) {
    Fail(ErrorCode::kRefused,
         "that page of {} is out of date: a hold, a repair or a replay has come since. Pull again",
         product.name);
  }

  const OutgoingBatch last = outgoing_batches.back();
  const int64_t before = deps.tables.products.Pulled(product.name, PulledKey(outgoing_batches.front()));
  if (outgoing_batches.size() == 1 && end.records <= before && end.records < last.view.records) return 0;
  int64_t records = end.records - before;
  std::vector<Receipt> receipts;
  for (size_t i = 0; i + 1 < outgoing_batches.size(); ++i)
    records += receipts.emplace_back(Receipt{outgoing_batches[i].view.records}).records;
  if (end.records >= last.view.records) receipts.push_back({end.records});
  const Checkpoints checkpoints = CheckpointsOf(deps.tables, deps.outputs.Of(product.name));
  deps.tables.database.Transaction([&] {
    checkpoints.Commit(ProgressOf(checkpoints, outgoing_batches, receipts));
    deps.tables.products.SetPulled(product.name, PulledKey(last), end.records);
  });
  return records;
}

}  // namespace weir::deliver
