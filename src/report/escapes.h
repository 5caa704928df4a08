#pragma once

#include "view/deps.h"

// The changed records that products got, before a hold or in observe mode.
namespace weir::report {

struct Escapes {
  int64_t records = 0;
  bool exact = true;  // If not, there are at most so many.

  std::string InWords() const;  // "at most 12 changed records"
};

// These two read only so much, and estimate the rest.
Escapes EscapesOf(const view::Deps& deps, const control::Hold& hold);
// [{product, records, exact, next}] for those that got any. `next` is the command that corrects them, once
// there is one.
Json EscapesByProduct(const view::Deps& deps, const control::Incident& incident);

// {products, records: [{product, batch, line}], complete}. It reads all, and lists up to `limit`.
Json EscapedRecords(const view::Deps& deps, const control::Incident& incident, int64_t limit);

}  // namespace weir::report
