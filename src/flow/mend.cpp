#include "flow/mend.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "control/ledger.h"
#include "flow/backup.h"
#include "flow/cluster/placement.h"
#include "log/mend.h"

namespace weir::flow {

bool IsReplaced(control::Batches& batches, const control::Batch& batch) {
  return std::ranges::any_of(batches.Resends(batch.feed, control::Batch::Role::kResend),
                             [&](const control::Batch& resend) {
                               return resend.from <= batch.sequence && batch.sequence <= resend.through;
                             });
}

Json MendLog(const StateFolder& state, store::Database& database, const StateFolder& backup) {
  FileSystem& files = SystemFiles();
  if (!files.Stat(backup.log())) Fail(ErrorCode::kNotFound, "{} is not a backup: it has no log", backup.root);
  const std::unique_ptr<FileLock> maintenance = TakeMaintenanceLock(files, state);
  control::Ledger ledger(database);
  RequireLog(files, state, database);
  MakeDirectories(files, state.log());

  int64_t checked = 0;
  Json mended = Json::Array();
  Json damaged = Json::Array();
  const Sequence end = ledger.batches.End().sequence;
  for (auto batch = ledger.batches.FirstFrom({1}); batch && batch->sequence <= end;
       batch = ledger.batches.FirstFrom({batch->sequence.value + 1})) {
    if (batch->expired || batch->in_topic) continue;
    ++checked;
    if (log::IsEntrySound(files, state.log(), batch->sequence, batch->location, batch->sha256)) continue;
    const bool whole =
        log::MendEntry(files, state.log(), backup.log(), batch->sequence, batch->location, batch->sha256);
    if (!whole && IsReplaced(ledger.batches, *batch)) continue;
    (whole ? mended : damaged).Push(Json::Object({{"feed", batch->feed}, {"batch", batch->name}}));
  }
  if (!mended.items().empty()) {
    ledger.events.Add(
        {.at = SystemClock().Now(),
         .type = "mended",
         .message = fmt::format("Mended {} from the backup {}",
                                Count(std::ssize(mended.items()), "batch", "batches"), backup.root),
         .detail = Json::Object({{"batches", mended}})});
  }
  return Json::Object({{"checked", checked}, {"mended", mended}, {"damaged", damaged}});
}

}  // namespace weir::flow
