#include "service/mend.h"

#include "base/error.h"
#include "flow/mend.h"
#include "store/postgres.h"

namespace weir::service {

Json MendFromBackup(const Config& config, const std::string& backup) {
  const flow::StateFolder state{config.flow.state};
  if (!SystemFiles().Stat(config.postgres ? state.root : state.database()))
    Fail(ErrorCode::kNotFound, "{} holds no state, so there is nothing to mend; use `weir restore`",
         state.root);
  const std::unique_ptr<store::Database> database =
      config.postgres ? store::OpenPostgres(*config.postgres) : store::OpenSqlite({.path = state.database()});
  return flow::MendLog(state, *database, {backup});
}

}  // namespace weir::service
