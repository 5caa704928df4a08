#pragma once

#include "control/alert_outbox.h"
#include "control/alert_threads.h"
#include "control/archive_objects.h"
#include "control/batch_retention.h"
#include "control/batches.h"
#include "control/catalog_incidents.h"
#include "control/charts.h"
#include "control/configurations.h"
#include "control/corrections.h"
#include "control/erasure_tables.h"
#include "control/events.h"
#include "control/evidence.h"
#include "control/expectations.h"
#include "control/feeds.h"
#include "control/findings.h"
#include "control/hold_ends.h"
#include "control/incidents.h"
#include "control/lanes.h"
#include "control/lineage_snapshots.h"
#include "control/observations.h"
#include "control/outside_gate_states.h"
#include "control/partitions.h"
#include "control/places.h"
#include "control/products.h"
#include "control/program_outputs.h"
#include "control/repairs.h"
#include "control/snoozes.h"
#include "control/source_states.h"
#include "control/splits.h"
#include "control/tokens.h"
#include "control/topics.h"
#include "control/waits.h"
#include "control/workers.h"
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
  Splits splits{database};
  Incidents incidents{database};
  HoldEnds hold_ends{database};
  Corrections corrections{database};
  Waits waits{database};
  Findings findings{database};
  Repairs repairs{database};
  Evidence evidence{database};
  Snoozes snoozes{database};
  Expectations expectations{database};
  Observations observations{database};
  Events events{database};

  BatchRetention retention{database};
  ArchiveObjects archive_objects{database};
  ErasureTables erasure{database};

  Lanes lanes{database};
  Topics topics{database};
  SourceStates source_states{database};
  LineageSnapshots lineage_snapshots{database};
  Charts charts{database};

  AlertThreads alert_threads{database};
  AlertOutbox alert_outbox{database};
  CatalogIncidents catalog_incidents{database};
  OutsideGateStates outside_gates{database};
  Tokens tokens{database};

  Workers workers{database};
  Configurations configurations{database};
  Places places{database};
  ProgramOutputs program_outputs{database};

 private:
  const Clock& clock_;
};

}  // namespace weir::control
