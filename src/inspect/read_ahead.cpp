#include "inspect/read_ahead.h"

#include <fmt/core.h>

#include "record/expected_schema.h"

namespace weir::inspect {
namespace {

// Of one feed, and not counting the last batch to be measured.
constexpr size_t kUsualBytesAhead = 6 << 20;
// A commit of a wide feed's baseline costs much, so more of its large measurements wait for one.
constexpr size_t kBatchesWorthACommit = 32;
constexpr size_t kMostBytesAhead = 32 << 20;

// Inspection counts the records of a view; strays are kept by their index in the batch as it landed.
void TraceStrays(view::Views& views, const control::Batch& batch, const view::Chain& chain,
                 MeasuredBatch& measured) {
  for (const uint64_t index : measured.measurement.PossibleStrays()) measured.landed_places[index];
  if (measured.landed_places.empty()) return;
  const auto reading = views.PutOffErasure(batch.feed);
  const std::unique_ptr<repair::Rows> rows = views.Rows(batch, chain);
  auto next = measured.landed_places.begin();
  uint64_t index = 0;
  for (repair::Row row; next != measured.landed_places.end() && rows->Next(row);) {
    if (row.aside.empty() && index++ == next->first) (next++)->second = {row.index, row.line};
  }
  measured.landed_places.erase(next, measured.landed_places.end());
}

// A batch from Kafka is measured before it has a sequence.
std::string KeyOfBatch(const control::Batch& batch) {
  return batch.offsets ? fmt::format("{}@{}", batch.offsets->partition, batch.offsets->first)
                       : std::to_string(batch.sequence.value);
}

size_t BytesOfMeasured(const MeasuredBatch& measured) {
  constexpr size_t kBytesPerPlace = 64;
  size_t bytes = measured.measurement.Bytes() + measured.landed_places.size() * kBytesPerPlace +
                 measured.schema["avro"].text().size();
  for (const GatheredEffects& gathered : measured.effects) bytes += gathered.effects.Bytes();
  return bytes;
}

}  // namespace

Basis BasisOf(const control::Batch& batch, const view::Chain& chain, view::ReadingNotes& notes) {
  return {batch.sha256, batch.unreadable, notes.CountStrays(batch.sequence), DigestsOf(chain),
          notes.UsualSchema(batch.feed)["wrapper"].text()};
}

MeasuredBatch MeasureBatch(const Deps& deps, const control::Batch& batch, const view::Chain& chain,
                           view::ReadingNotes& notes,
                           std::shared_ptr<const detect::Assumptions> assumptions) {
  MeasuredBatch measured{.basis = BasisOf(batch, chain, notes), .view = deps.views.Get(batch, chain, notes)};
  const std::unique_ptr<record::Reader> reader = measured.view.Read();
  measured.measurement = deps.baselines.MeasurerOf(batch.feed).Measure(*reader, std::move(assumptions));
  if (measured.view.rewritten) {
    TraceStrays(deps.views, batch, chain, measured);
  } else {
    measured.schema = record::SaveSchema(reader->layout());
  }
  return measured;
}

ReadAhead::ReadAhead(const Deps& deps, const std::string& feed)
    : deps_(deps), notes_(deps.tables), checks_(deps, feed) {}

void ReadAhead::Measure(const control::Batch& batch) {
  if (deps_.baselines.LastAssumptions(batch.feed) == nullptr) {
    const std::scoped_lock lock(deps_.locks.Feed(batch.feed));
    deps_.baselines.Lend(batch.feed, [](detect::Baseline& /*baseline*/) {});
  }
  MeasuredBatch measured =
      MeasureBatch(deps_, batch, checks_.ChainOf(batch), notes_, deps_.baselines.LastAssumptions(batch.feed));
  measured.view.open = measured.view.open_messages = nullptr;
  const auto reading = deps_.views.PutOffErasure(batch.feed);
  measured.effects = checks_.Gather(batch);
  last_bytes_ = BytesOfMeasured(measured);
  bytes_ += last_bytes_;
  waiting_.emplace(KeyOfBatch(batch), std::move(measured));
}

bool ReadAhead::full() const {
  return bytes_ >= (waiting_.size() < kBatchesWorthACommit ? kMostBytesAhead : kUsualBytesAhead);
}

bool ReadAhead::Defer(const control::Batch& batch) {
  // A measurement this many times the size of its batch is of a record or two.
  constexpr size_t kGrowthOfSlightPiece = 32;
  const bool slight =
      batch.stream && !batch.offsets && static_cast<size_t>(batch.bytes) * kGrowthOfSlightPiece < last_bytes_;
  if (!slight || RunsPrograms(batch)) return false;
  deferred_.insert(batch.sequence);
  return true;
}

std::optional<MeasuredBatch> ReadAhead::Take(const control::Batch& batch) {
  auto taken = waiting_.extract(KeyOfBatch(batch));
  return taken ? std::optional(std::move(taken.mapped())) : std::nullopt;
}

}  // namespace weir::inspect
