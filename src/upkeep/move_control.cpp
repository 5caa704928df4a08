#include "upkeep/move_control.h"

#include "base/error.h"
#include "base/hash.h"
#include "cluster/placement.h"
#include "control/migrations/migrations.h"
#include "control/tables.h"
#include "store/copy_to_postgres.h"
#include "upkeep/backup.h"

namespace weir::upkeep {
namespace {

// What an earlier run noted, if it got as far as to commit these very bytes.
Json EarlierMove(store::Database& postgres, const std::string& sha256) {
  if (!control::HasTables(postgres)) return {};
  const auto moved = control::Events(postgres).LatestOf(control::EventType::kControlMoved,
                                                        control::EventType::kControlMoved);
  const Json detail = moved ? control::ToJson(moved->detail) : Json();
  return detail["sha256"].text() == sha256 ? detail : Json();
}

}  // namespace

Json MoveControl(const config::StateFolder& state, const store::PostgresOptions& postgres, Time now) {
  FileSystem& files = SystemFiles();
  if (!files.Stat(state.database()))
    Fail(ErrorCode::kNotFound, "there is no {}, so there is nothing to move", state.database());
  const std::unique_ptr<FileLock> writer = files.TryLock(state.lock());
  if (!writer) Fail(ErrorCode::kBusy, "another weir is using {}; stop it first", state.root);
  const std::unique_ptr<FileLock> maintenance = TakeMaintenanceLock(files, state);

  Json moved;
  {
    const std::unique_ptr<store::Database> from = store::OpenSqlite({.path = state.database()});
    const control::Tables checked(*from);  // Migrates it, or refuses a newer format.
    if (!store::EmptyWriteAheadLog(*from))
      Fail(ErrorCode::kBusy, "another process is reading {}; stop it first", state.database());
    const std::string sha256 = Sha256Hex(*OpenSource(files, state.database()));
    const std::unique_ptr<store::Database> to = store::OpenPostgres(postgres);
    to->Transaction([&] {
      moved = EarlierMove(*to, sha256);
      if (!moved.is_null()) return;
      moved = Json::Object({{"sha256", sha256}, {"rows", store::CopyToPostgres(*from, *to)}});
      control::Places places(*to);
      cluster::AppointLogKeeper(files, state, places);
      control::Events(*to).Add({.at = now,
                                .type = control::EventType::kControlMoved,
                                .message = "The control state was moved to PostgreSQL",
                                .detail = control::details::Reply{moved}});
    });
  }
  const std::string old_file = state.database() + ".moved";
  files.Rename(state.database(), old_file);
  files.SyncDirectory(state.root);
  return Json::Object({{"rows", moved["rows"]}, {"old_file", old_file}});
}

}  // namespace weir::upkeep
