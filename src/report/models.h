#pragma once

#include "view/deps.h"

// What dbt must leave out, and what it must build anew.
namespace weir::report {

// The selectors of the models whose gates are shut. A view that a running model reads is not among them:
// running it changes no data, and PostgreSQL drops it whenever dbt replaces what it reads.
std::vector<std::string> ModelsToExclude(const view::Deps& deps, Time now);

struct DueRebuild {
  control::Rebuild rebuild;
  const config::Model* model = nullptr;
  bool ready = false;  // Its source has been corrected, and nothing else stops it.
  // What one `dbt run --full-refresh` must build: the model, and those between it and the source.
  std::vector<const lineage::dbt::Node*> nodes;
};

std::vector<DueRebuild> DueRebuilds(const view::Deps& deps);

// {models: [{name, incident, how, reason, ready}], select}, for one incident or else for all.
Json RebuildReport(const view::Deps& deps, IncidentId incident = {});

}  // namespace weir::report
