#pragma once

#include <functional>
#include <string>

#include "config/options.h"
#include "detect/finding.h"
#include "lineage/lineage.h"

namespace weir::contain {

// What a finding means for one product, taken by itself.
using Assess = std::function<lineage::Impact(const config::ProductOptions&, const detect::Finding&)>;

enum class Response { kRecord, kWarn, kIncident };

// Decides what a feed's findings call for, live or in a backtest. It reads and changes no state.
class Triage {
 public:
  Triage(const config::Options& options, std::string feed, Assess assess)
      : options_(options), feed_(std::move(feed)), assess_(std::move(assess)) {}

  // For a change that no open incident has. One batch's findings that call for an incident share one.
  Response ResponseTo(const detect::Finding& finding) const;
  bool HoldsAnyReader(const detect::Finding& finding) const;
  // A reader is held if this says so. What stops a topic stops all who share it.
  lineage::Impact ImpactOn(const config::ProductOptions& product, const detect::Finding& finding) const;

 private:
  const config::Options& options_;
  std::string feed_;
  Assess assess_;
};

}  // namespace weir::contain
