#include "control/tables.h"

#include "control/migrations/migrations.h"

namespace weir::control {

Tables::Tables(store::Database& database, const Clock& clock) : database(database), clock_(clock) {
  Migrate(database);
}

void Tables::Record(Event event) {
  event.at = clock_.Now();
  events.Add(event);
}

}  // namespace weir::control
