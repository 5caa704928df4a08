#pragma once

#include "control/batches.h"
#include "control/events.h"
#include "control/evidence.h"
#include "control/feeds.h"
#include "control/findings.h"
#include "control/incidents.h"
#include "control/partitions.h"
#include "control/products.h"
#include "control/repairs.h"
#include "time/time.h"

namespace weir::control {

// All of the control state. Callers group their changes with `database.Transaction`.
struct Tables {
  // Creates or migrates the tables. The clock dates events.
  explicit Tables(store::Database& database, const Clock& clock = SystemClock());

  void Record(Event event);  // Adds to the audit trail, at the present time.

  store::Database& database;
  Batches batches{database};
  Partitions partitions{database};
  Feeds feeds{database};
  Products products{database};
  Incidents incidents{database};
  Findings findings{database};
  Repairs repairs{database};
  Evidence evidence{database};
  Events events{database};

 private:
  const Clock& clock_;
};

}  // namespace weir::control
