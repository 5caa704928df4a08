#pragma once

#include "config/options.h"
#include "control/tables.h"

namespace weir::report {

// Shows findings, and the events that quote them, without the values of fields that are sensitive now, even
// if they were not at the time. It remembers what it has looked up, so it is for one report.
class Discretion {
 public:
  Discretion(const config::Options& options, control::Tables& tables) : options_(options), tables_(tables) {}

  detect::Finding Shown(const control::StoredFinding& stored) { return Shown(stored.feed, stored.finding); }
  std::vector<detect::Finding> Shown(const std::vector<control::StoredFinding>& all);
  Json Report(const std::vector<control::StoredFinding>& all);
  Json Report(const std::vector<control::Event>& events);

 private:
  const std::vector<FieldPath>& SensitiveIn(const std::string& feed);
  detect::Finding Shown(const std::string& feed, detect::Finding finding);

  const config::Options& options_;
  control::Tables& tables_;
  std::map<std::string, std::vector<FieldPath>> sensitive_;
};

// The incident's findings as they may leave for an alert, a catalog or a page.
std::vector<detect::Finding> FindingsForOutside(control::Tables& tables, const control::Incident& incident);

}  // namespace weir::report
