#include "upkeep/mend.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "control/tables.h"
#include "log/embedded/mend.h"
#include "upkeep/backup.h"

namespace weir::upkeep {

bool IsReplaced(control::Batches& batches, const control::Batch& batch) {
  return std::ranges::any_of(batches.Resends(batch.feed, control::Batch::Role::kResend),
                             [&](const control::Batch& resend) {
                               return resend.from <= batch.sequence && batch.sequence <= resend.through;
                             });
}

Json MendLog(const config::StateFolder& state, store::Database& database, const config::StateFolder& backup) {
  FileSystem& files = SystemFiles();
  if (!files.Stat(backup.log())) Fail(ErrorCode::kNotFound, "{} is not a backup: it has no log", backup.root);
  const std::unique_ptr<FileLock> maintenance = TakeMaintenanceLock(files, state);
  control::Tables tables(database);
  cluster::RequireLog(files, state, tables);
  MakeDirectories(files, state.log());

  int64_t checked = 0;
  Json mended = Json::Array();
  Json damaged = Json::Array();
  const Sequence end = tables.batches.End().sequence;
  for (auto batch = tables.batches.FirstFrom({1}); batch && batch->sequence <= end;
       batch = tables.batches.FirstFrom({batch->sequence.value + 1})) {
    if (batch->expired || batch->in_topic) continue;
    ++checked;
    if (log::IsEntrySound(files, state.log(), batch->sequence, batch->location, batch->sha256)) continue;
    const bool whole =
        log::MendEntry(files, state.log(), backup.log(), batch->sequence, batch->location, batch->sha256);
    if (!whole && IsReplaced(tables.batches, *batch)) continue;
    (whole ? mended : damaged).Push(Json::Object({{"feed", batch->feed}, {"batch", batch->name}}));
  }
  if (!mended.items().empty()) {
    tables.events.Add(
        {.at = SystemClock().Now(),
         .type = control::EventType::kMended,
         .message = fmt::format("Mended {} from the backup {}",
                                Count(std::ssize(mended.items()), "batch", "batches"), backup.root),
         .detail = control::details::Reply{Json::Object({{"batches", mended}})}});
  }
  return Json::Object({{"checked", checked}, {"mended", mended}, {"damaged", damaged}});
}

}  // namespace weir::upkeep
