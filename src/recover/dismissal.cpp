#include "recover/dismissal.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::recover {
namespace {

void ForgoCorrections(control::Tables& tables, const control::Incident& incident,
                      const std::string& product) {
  tables.corrections.RemoveRebuild(incident.id, product);
  if (tables.corrections.Of(product).empty()) return;
  tables.corrections.Drop(product, incident.feed);
  tables.evidence.CancelPromisesTo(product);
}

}  // namespace

void Dismiss(const contain::Deps& deps, const control::Incident& incident,
             const control::details::Dismissal& dismissal, bool by_name, const std::string& by) {
  if (Trim(dismissal.reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  deps.locks.Decide([&] {
    for (const std::string& product : dismissal.products) deps.tables.hold_ends.Dismiss(incident.id, product);
    if (deps.options.Loaders(incident.feed).empty())
      deps.tables.corrections.NoteCorrected(incident.feed, deps.clock.Now());
    if (by_name) ForgoCorrections(deps.tables, incident, dismissal.products.front());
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
