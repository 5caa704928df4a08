#pragma once

#include "report/escapes.h"

// Where products and holds stand in the log, for the reports of both incidents and status.
namespace weir::report {

inline Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json TimeOrNull(const std::optional<Time>& time) { return time ? Json(FormatTime(*time)) : Json(); }

Json BatchNameAt(control::Tables& tables, Sequence sequence);
// For each partition, the first offset that a product lacks once it has all that came before `place`.
Json NextOffsets(control::Tables& tables, const std::string& feed, const control::Checkpoint& checkpoint,
                 Sequence place = {});
// Moves the offset of a split batch's partition up to where its tail begins.
void PassHead(control::Tables& tables, const control::SplitBatch& split,
              const control::Checkpoint& checkpoint, Json& offsets);
Json HoldReport(const view::Deps& deps, const control::Hold& hold, Escapes escapes);

}  // namespace weir::report
