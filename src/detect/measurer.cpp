#include "detect/measurer.h"

#include "detect/feed_checks.h"
#include "profile/profiler.h"

namespace weir::detect {

Measurer::Observers Measurer::TakeObservers() {
  Observers observers;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    observers = std::move(idle_.back());
    idle_.pop_back();
    return observers;
  }
  if (!options_) return observers;
  for (const std::unique_ptr<Check>& check : ChecksOfFeed(*options_).all)
    observers.push_back(check->MakeObserver());
  return observers;
}

Measurement Measurer::Measure(record::Reader& reader, std::shared_ptr<const Assumptions> assumptions,
                              uint64_t limit) {
  Measurement measurement{.assumed = std::move(assumptions)};
  for (const FieldPath& map : measurement.assumed->maps) reader.fields().TreatAsMap(map);
  Observers observers = TakeObservers();
  for (const auto& observer : observers) observer->Begin(reader);
  std::optional<StrayFilter> filter;
  if (measurement.assumed->strays) filter.emplace(*measurement.assumed->strays, reader);
  const double tolerate = options_ ? options_->tolerate : 0;

  profile::Profiler sound(reader);
  profile::Profiler odd(reader);
  record::Record record;
  for (uint64_t read = 0; read < limit && reader.Next(record); ++read) {
    measurement.last_line = record.line;
    std::string reason = filter && record.readable() ? filter->Check(record) : std::string();
    if (reason.empty()) {
      sound.Add(record);
      if (!record.readable()) continue;
    } else {
      odd.Add(record);
      if (measurement.strays.size() <= kMostStrays)
        measurement.strays.push_back({record.index, record.line, std::move(reason)});
      // Records that will probably be set aside break no rule and move no metric.
      if (static_cast<double>(odd.seen()) <= 10 + 2 * tolerate * static_cast<double>(sound.seen())) continue;
    }
    for (const auto& observer : observers) observer->Observe(record);
  }

  measurement.profile = sound.Finish();
  if (odd.seen() != 0) measurement.stray_profile = odd.Finish();
  if (filter) measurement.sizes = filter->TakeSizes();
  for (const auto& observer : observers) measurement.observations.push_back(observer->Finish());
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(observers));
  return measurement;
}

}  // namespace weir::detect
