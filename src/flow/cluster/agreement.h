#pragma once

#include <memory>
#include <string>

#include "store/database.h"

namespace weir::flow {

class Engine;

// Workers that share the control state decide under one configuration. One that lacked a product, say,
// would pass a change without holding it. Configurations are known by their digests.

// The lock over decisions. Taking it throws as RequireInForce does.
std::unique_ptr<store::Lock> DecisionsLock(store::Database& database, std::string configuration);
double SecondsSpentDeciding();  // For which this process has held that lock.

bool IsInForce(store::Database& database, const std::string& configuration);       // Also if none is.
void RequireInForce(store::Database& database, const std::string& configuration);  // Or Error(kRefused).

// Why a process has taken its state folder's lock.
enum class Occasion { kCommand, kServe, kReload };

// Recovers, and puts the engine's configuration in force if the occasion gives it that right: a reload
// always, a starting server unless it brings back an earlier one, and a command if there are no workers.
void JoinWorkers(Engine& engine, Occasion occasion);

}  // namespace weir::flow
