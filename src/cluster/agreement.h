#pragma once

#include <string>

#include "control/tables.h"

namespace weir::cluster {

// Workers that share the control state decide under one configuration. One that lacked a product, say,
// would pass a change without holding it. Configurations are known by their digests.

bool IsInForce(control::Tables& tables, const std::string& configuration);       // Also if none is.
void RequireInForce(control::Tables& tables, const std::string& configuration);  // Or Error(kRefused).

// Why a process has taken its state folder's lock.
enum class StartReason { kCommand, kServe, kReload };

// A reload always may, a starting server unless it brings back an earlier one, and a command if there are no
// workers.
bool MayPutInForce(control::Tables& tables, const std::string& configuration, StartReason reason);
void PutInForce(control::Tables& tables, const std::string& configuration);

}  // namespace weir::cluster
