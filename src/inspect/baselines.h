#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include "config/options.h"
#include "control/tables.h"
#include "detect/baseline.h"

namespace weir::inspect {

// As saved, for reading or for a trial.
detect::Baseline LoadBaseline(const config::Options& options, control::Tables& tables,
                              const std::string& feed);

// Keeps each feed's baseline in memory from one batch to the next. Call it with that feed's lock.
class Baselines {
 public:
  Baselines(const config::Options& options, control::Tables& tables);

  // Lends the feed's baseline to `work`, which must Save it in a transaction if it changes it. If `work`
  // throws, its changes are forgotten. With `anew` it lends an empty one, and does not read what is stored.
  void Lend(const std::string& feed, const std::function<void(detect::Baseline&)>& work, bool anew = false);
  void Save(const std::string& feed, const detect::Baseline& baseline);

 private:
  struct Cached {
    std::optional<detect::Baseline> baseline;  // Unset while it is lent.
    int64_t version = 0;                       // As stored. Another worker may have saved a later one.
    const detect::Baseline* lent = nullptr;
  };

  const config::Options& options_;
  control::Tables& tables_;
  std::map<std::string, Cached> cached_;  // Every feed has its entry from the start.
};

}  // namespace weir::inspect
