#pragma once

#include "service/config.h"

namespace weir::service {

// As upkeep::MendLog. It opens no workspace, since a damaged log may prevent that.
Json MendFromBackup(const Config& config, const std::string& backup);

}  // namespace weir::service
