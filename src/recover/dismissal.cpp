#include "recover/dismissal.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::recover {

void Dismiss(const contain::Deps& deps, const control::Incident& incident,
             const control::details::Dismissal& dismissal, const std::string& by) {
  if (Trim(dismissal.reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  deps.locks.Decide([&] {
    for (const std::string& product : dismissal.products) deps.tables.hold_ends.Dismiss(incident.id, product);
    deps.tables.Record({.feed = incident.feed,
                        .incident = incident.id,
                        .type = control::EventType::kDismissed,
                        .actor = by,
                        .message = fmt::format("Dismissed the uncorrected records of {}: {}",
                                               ListInWords(dismissal.products), dismissal.reason),
                        .detail = dismissal});
  });
}

}  // namespace weir::recover
