#pragma once

#include "view/deps.h"

// The changed records that products got, before a hold or in observe mode.
namespace weir::report {

struct Escapes {
  int64_t records = 0;
  bool exact = true;  // If not, there are at most so many.

  static Escapes From(const Json& product);  // An item of EscapesByProduct.
  std::string InWords() const;               // "at most 12 changed records"
};

// Whether what the product had when its hold ended is not what it should have: a repair or resend was
// approved, or one that it got was rolled back. An accepted change needs no correction.
bool NeedsCorrection(control::Tables& tables, const control::HoldEnd& end);
// The replay that corrects it. Empty if there is none, or no need for one any more.
std::string CorrectingCommand(const view::Deps& deps, const control::HoldEnd& end);

// These three read only so much, and estimate the rest. Don't call them in a transaction.
Escapes EscapesOf(const view::Deps& deps, const control::HoldEnd& end);
Escapes EscapesOf(const view::Deps& deps, const control::Hold& hold);
// [{product, records, exact, next}] for those that got any. `next` is the command that corrects them, once
// there is one.
Json EscapesByProduct(const view::Deps& deps, const control::Incident& incident);

// {products, records: [{product, batch, line}], complete}. It reads all, and lists up to `limit`.
Json EscapedRecords(const view::Deps& deps, const control::Incident& incident, int64_t limit);

}  // namespace weir::report
