#include "service/mend.h"

#include "base/error.h"
#include "store/postgres.h"
#include "upkeep/mend.h"

namespace weir::service {

Json MendFromBackup(const Config& config, const std::string& backup) {
  const config::StateFolder& state = config.options.state;
  if (!SystemFiles().Stat(config.postgres ? state.root : state.database()))
    Fail(ErrorCode::kNotFound, "{} holds no state, so there is nothing to mend; use `weir restore`",
         state.root);
  const std::unique_ptr<store::Database> database =
      config.postgres ? store::OpenPostgres(*config.postgres) : store::OpenSqlite({.path = state.database()});
  return upkeep::MendLog(state, *database, {backup});
}

}  // namespace weir::service
