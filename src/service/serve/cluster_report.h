#pragma once

#include "service/workspace.h"

namespace weir::service {

// [{id, host, url, state, keeps_log, configuration, started_at}], where a state is working, standing_by or
// silent. Empty unless the control state is in PostgreSQL.
Json WorkersReport(Workspace& workspace);

}  // namespace weir::service
