#pragma once

#include <string>
#include <vector>

#include "service/config.h"

namespace weir::service {

// What this configuration would have made of past files, from an empty baseline and in enforce mode.
// A change that lasts is taken as accepted. It writes nothing and sends nothing. Gives {feed, batches,
// records, findings, incidents: [{batch, findings, held, running, metrics}], warnings, alerts,
// products: [{name, holds}]}.
Json Backtest(FileSystem& files, const Config& config, const std::string& feed,
              const std::vector<std::string>& paths);

}  // namespace weir::service
