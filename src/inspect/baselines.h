#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "config/options.h"
#include "control/tables.h"
#include "detect/baseline.h"
#include "detect/measurer.h"

namespace weir::inspect {

// As saved, for reading or for a shadow run.
detect::Baseline LoadBaseline(const config::Options& options, control::Tables& tables,
                              const std::string& feed);

// Keeps each feed's baseline in memory from one batch to the next. Lend and Save need that feed's lock.
class Baselines {
 public:
  Baselines(const config::Options& options, control::Tables& tables);

  // Lends the feed's baseline to `work`, which must Save it in a transaction if it changes it. If `work`
  // throws, its changes are forgotten. With `anew` it lends an empty one, and does not read what is stored.
  void Lend(const std::string& feed, const std::function<void(detect::Baseline&)>& work, bool anew = false);
  void Save(const std::string& feed, const detect::Baseline& baseline);

  // For reading ahead, under no lock.
  detect::Measurer& MeasurerOf(const std::string& feed) { return cached_.at(feed).measurer; }
  // As they were when this process last lent the baseline. Null if it never has.
  std::shared_ptr<const detect::Assumptions> LastAssumptions(const std::string& feed);

 private:
  struct Cached {
    explicit Cached(const detect::Options& options) : measurer(options) {}

    detect::Measurer measurer;
    std::shared_ptr<const detect::Assumptions> assumptions;  // Under `mutex_`.
    std::optional<detect::Baseline> baseline;                // Unset while it is lent.
    int64_t version = 0;  // As stored. Another worker may have saved a later one.
    const detect::Baseline* lent = nullptr;
  };

  const config::Options& options_;
  control::Tables& tables_;
  std::mutex mutex_;
  std::map<std::string, Cached> cached_;  // Every feed has its entry from the start.
};

}  // namespace weir::inspect
