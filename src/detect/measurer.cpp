#include "detect/measurer.h"

#include "detect/feed_checks.h"
#include "detect/pass.h"

namespace weir::detect {

Measurer::Observers Measurer::TakeObservers() {
  Observers observers;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    observers = std::move(idle_.back());
    idle_.pop_back();
    return observers;
  }
  if (!options_) return observers;
  for (const std::unique_ptr<Check>& check : ChecksOfFeed(*options_).all) {
    if (check->reads_records()) observers.push_back(check->MakeObserver());
  }
  return observers;
}

Measurement Measurer::Measure(record::Reader& reader, std::shared_ptr<const Assumptions> assumptions,
                              uint64_t limit) {
  Pass pass(reader, std::move(assumptions), options_ ? options_->tolerate : 0,
            !options_ || options_->known.arrives.value_or(Arrives::kChanges) == Arrives::kChanges);
  Observers observers = TakeObservers();
  for (const auto& observer : observers) observer->Begin(reader);
  const bool by_column = std::ranges::none_of(observers, &Observer::needs_records);
  record::Record record;
  for (uint64_t read = 0; read < limit;) {
    if (const record::Block* block = by_column ? reader.PeekBlock() : nullptr;
        block != nullptr && pass.TakesBlocks()) {
      const record::Stretch rows = reader.TakeRows(limit - read);
      pass.Add(*block, rows);
      read += rows.size();
      continue;
    }
    if (!reader.Next(record)) break;
    ++read;
    if (!pass.Add(record)) continue;
    for (const auto& observer : observers) observer->Observe(record);
  }
  Measurement measurement = pass.Finish();
  for (const auto& observer : observers) measurement.observations.push_back(observer->Finish());
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(observers));
  return measurement;
}

}  // namespace weir::detect
