#include "deliver/unfit.h"

#include <algorithm>

#include "base/text.h"

namespace weir::deliver {

std::string NoteUnfit(const Deps& deps, const OutgoingBatch& outgoing, const Unfit& unfit) {
  using control::details::SetAside;
  const control::Batch& batch = outgoing.batch;
  const std::vector<std::string> fields(unfit.fields.begin(), unfit.fields.end());
  std::string message = fmt::format(
      "{} did not get {} of {}, because PostgreSQL cannot store a NUL character in text. The rest was "
      "loaded. "
      "See `weir aside {} unfit`",
      outgoing.product, Count(unfit.records, "record"), batch.name, batch.feed);
  control::Tables& tables = deps.tables;
  tables.database.Transaction([&] {
    const Time today = std::chrono::floor<std::chrono::days>(deps.clock.Now());
    const bool told = std::ranges::any_of(
        tables.events.OfFeed(batch.feed, control::EventType::kSetAside, today),
        [&](const control::Event& event) { return event.As<SetAside>()->product == outgoing.product; });
    tables.Record({.feed = batch.feed,
                   .type = control::EventType::kSetAside,
                   .message = message,
                   .detail = SetAside{outgoing.product, batch.sequence, fields, unfit.records}});
    if (!told) tables.Record({.feed = batch.feed, .type = control::EventType::kWarning, .message = message});
  });
  return message;
}

}  // namespace weir::deliver
