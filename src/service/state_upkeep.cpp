#include "service/state_upkeep.h"

#include "base/error.h"
#include "upkeep/move_control.h"

namespace weir::service {

config::StateFolder SelfContainedState(const Config& config) {
  if (!config.postgres) return config.options.state;
  Fail(ErrorCode::kInvalid,
       "the control state is in PostgreSQL, which `weir backup` and `weir restore` do not cover. Use "
       "pg_dump, and after it "
       "copy the state folder that keeps the embedded log. To bring an earlier backup here, "
       "restore it without `control`, then run `weir move-control`");
}

Json MoveControl(const Config& config) {
  if (!config.postgres)
    Fail(ErrorCode::kInvalid, "first name the database in {}: control: {{postgres: URL}}", config.path);
  return upkeep::MoveControl(config.options.state, *config.postgres, SystemClock().Now());
}

}  // namespace weir::service
