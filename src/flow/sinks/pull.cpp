#include "flow/sinks/pull.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "flow/delivery.h"
#include "flow/sinks/remote_sink.h"

namespace weir::flow {
namespace {

constexpr int64_t kBatchesPerPull = 200;
constexpr size_t kBytesPerPull = 16 << 20;

class PullSink final : public Sink {
 public:
  Receipt Write(const Parcel& parcel, FileSystem& /*files*/) override {
    Fail(ErrorCode::kInvalid, "{} is pulled, so nothing can be written to it", parcel.product);
  }
  bool IsPulled() const override { return true; }
};

const SinkRegistration kPullSink("pull", [](const Setting& sink) {
  sink.AllowKeys({"pull"});
  if (!sink.Require("pull").AsBool()) sink.Refuse("write {pull: true}, or leave `sink` out");
  return std::make_shared<PullSink>();
});

// How far a reader has acknowledged a batch that is too large for one page.
class PullProgress {
 public:
  explicit PullProgress(store::Database& database) : database_(database) {}

  int64_t Get(const Parcel& parcel) {
    return database_
        .QueryValue("SELECT records FROM pull_progress WHERE product = ? AND parcel = ?",
                    {parcel.product, Key(parcel)})
        .integer();
  }
  void Set(const Parcel& parcel, int64_t records) {
    database_.Execute(
        "INSERT INTO pull_progress VALUES (?, ?, ?) "
        "ON CONFLICT (product) DO UPDATE SET parcel = excluded.parcel, records = excluded.records",
        {parcel.product, Key(parcel), records});
  }

 private:
  static std::string Key(const Parcel& parcel) { return parcel.id() + parcel.view.sha256; }

  store::Database& database_;
};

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

std::string EpochsOf(Engine& engine, const ProductOptions& product) {
  std::string epochs;
  for (const auto& [feed, use] : product.inputs)
    epochs += fmt::format("{}={} ", feed, engine.ledger.feeds.Get(feed).epoch);
  return epochs;
}

std::string SealOf(const std::string& epochs, const Parcel& parcel, int64_t records) {
  return fmt::format(
      "{:016x}", Hash64(fmt::format("{}{} {} {}", epochs, DeliveryId(parcel), parcel.view.sha256, records)));
}

void RequirePulled(const ProductOptions& product) {
  if (product.sink && product.sink->IsPulled()) return;
  Fail(ErrorCode::kInvalid, "{} is not pulled; give it `sink: {{pull: true}}`", product.name);
}

}  // namespace

Json Pull(Engine& engine, const ProductOptions& product, int64_t limit) {
  RequirePulled(product);
  const std::scoped_lock lock(engine.DeliveryLock(product.name));
  PullProgress progress(engine.ledger.database);
  const std::string epochs = EpochsOf(engine, product);
  Json batches = Json::Array();
  Json token;
  int64_t total = 0;
  size_t bytes = 0;
  for (const Parcel& parcel : NextParcels(engine, product, std::min(limit, kBatchesPerPull))) {
    if (total == limit || bytes >= kBytesPerPull) break;
    RecordStream stream(parcel.view);
    const int64_t first = progress.Get(parcel);
    int64_t count = 0;
    while (count < first && stream.Skip()) ++count;
    Json records = Json::Array();
    for (Json record; total < limit && bytes < kBytesPerPull && stream.Next(record); ++count, ++total) {
      bytes += record.Dump().size();
      records.Push(std::exchange(record, {}));
    }
    batches
        .Push(Json::Object({{"id", DeliveryId(parcel)},
                            {"feed", parcel.batch.feed},
                            {"name", parcel.batch.name},
                            {"offset", first}}))
        .Set("records", std::move(records));
    token = fmt::format("{}.{}.{}.{}", parcel.generation, parcel.batch.from.value, count,
                        SealOf(epochs, parcel, count));
  }
  const bool held = !engine.ledger.incidents.EnforcedHolds(product.name).empty();
  Json page = Json::Object(
      {{"product", product.name}, {"gate", held ? "held" : "open"}, {"records", total}, {"ack", token}});
  page.Set("batches", std::move(batches));
  return page;
}

int64_t AcknowledgePull(Engine& engine, const ProductOptions& product, const std::string& token) {
  RequirePulled(product);
  const PullToken end = PullToken::Parse(token);
  const std::scoped_lock lock(engine.DeliveryLock(product.name));
  const control::Product position = engine.ledger.products.Get(product.name);
  std::vector<Parcel> parcels = NextParcels(engine, product, kBatchesPerPull, {end.place});
  const auto has_passed = [&](const auto& input) { return input.second.sequence.value >= end.place; };
  if (parcels.empty() && end.generation == position.generation &&
      std::any_of(position.checkpoints.begin(), position.checkpoints.end(), has_passed)) {
    return 0;
  }
  if (parcels.empty() || SealOf(EpochsOf(engine, product), parcels.back(), end.records) != end.seal) {
    Fail(ErrorCode::kRefused,
         "that page of {} is out of date: a hold, a repair or a replay has come since. Pull again",
         product.name);
  }

  PullProgress progress(engine.ledger.database);
  const Parcel last = parcels.back();
  const int64_t before = progress.Get(parcels.front());
  if (parcels.size() == 1 && end.records <= before && end.records < last.view.records) return 0;
  int64_t records = end.records - before;
  std::vector<Receipt> receipts;
  for (size_t i = 0; i + 1 < parcels.size(); ++i)
    records += receipts.emplace_back(Receipt{parcels[i].view.records}).records;
  if (end.records >= last.view.records) receipts.push_back({end.records});
  const std::scoped_lock deciding(engine.mutex);  // An approval counts from the checkpoints.
  engine.ledger.database.Transaction([&] {
    CommitParcels(engine, parcels, receipts);
    progress.Set(last, end.records);
  });
  return records;
}

}  // namespace weir::flow
