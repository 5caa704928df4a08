#include "control/ledger.h"

#include "control/migrations/migrations.h"

namespace weir::control {

Ledger::Ledger(store::Database& database) : database(database) { Migrate(database); }

}  // namespace weir::control
