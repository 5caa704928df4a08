#pragma once

#include <optional>
#include <vector>

#include "repair/proof/evidence.h"
#include "repair/proof/factors.h"
#include "repair/proof/field_model.h"
#include "repair/proof/mixture.h"
#include "repair/proof/subject.h"

// The ways to weigh what a repair does to one field, one a file. Each gives nothing if it has nothing to say.
namespace weir::repair {

using MaybeEvidence = std::optional<Evidence>;
using Edits = std::vector<const Edit*>;

// What a repair is judged against. The memory must outlive whatever is given this.
struct Grounds {
  const detect::Memory& memory;
  // The incident's, and those of the fields that were added since it began.
  std::vector<detect::Finding> findings;
  std::vector<FieldPath> unsettled;  // Fields that another open incident concerns, and keeps held.
  Time now;                          // Of the latest batch in question.
};

// Whole records of the backlog, spread over it, as they came and repaired.
struct RecordSample {
  std::vector<Json> before;
  std::vector<Json> after;
  profile::Profile before_profile;
  profile::Profile after_profile;
  std::vector<FieldPath> sound;  // The fields that may bear witness.
};

// One field's edits, sorted by what they do, with all that they are judged against.
struct FieldTrial {
  FieldTrial(const Subject& subject, const Grounds& grounds);

  std::string name() const { return subject.name(); }

  const Subject& subject;
  const detect::Memory& memory;
  const std::vector<detect::Finding>& findings;  // Of all fields.
  const bool unsettled;
  const FieldModel model;

  Edits untouched;
  Edits kept;       // The same value, under another name, type or wrapping.
  Edits numbers;    // From one number to another, or out of a number's dress.
  Edits times;      // From one way to write a time to another.
  Edits words;      // From one text or code to another.
  Edits emptied;    // Also values that were left behind under a new name.
  Edits filled;     // From no value.
  Edits displaced;  // Those of the above that took the place of another value.
};

double CountOf(const Edits& edits);
std::string Values(double count);  // "3 values"

// What numbers were multiplied by, if the repair divides them all by one factor.
struct Rescaling {
  double factor = 1;
  std::vector<Counted> sources;
  double rounded = 0;      // The values that it rounds.
  double unit = 1;         // The place of the last digit of its results,
  double source_unit = 1;  // and of its sources.
};
std::optional<Rescaling> FindRescaling(const Edits& edits);
// For each number, touched or not, the odds that it was converted.
std::vector<Odds> OddsOfNumbers(const FieldTrial& trial, const Conversion& conversion);
// For each value that was touched though the field could have had it as it stood, the odds that it needed it.
std::vector<Odds> OddsOfEdits(const FieldTrial& trial);

// What the rest of each record says.
struct Testimony {
  MaybeEvidence evidence;    // Exact, or against.
  bool on_each_row = false;  // It speaks for every sampled record, and not only for those seen before.
};
Testimony HearWitnesses(const FieldTrial& trial, const RecordSample& sample);

MaybeEvidence WeighKept(const FieldTrial& trial);
MaybeEvidence WeighPairing(const FieldTrial& trial, const RecordSample& sample);
MaybeEvidence WeighNumbers(const FieldTrial& trial, const RecordSample& sample, const Testimony& testimony);
MaybeEvidence WeighTimes(const FieldTrial& trial);
MaybeEvidence WeighDates(const FieldTrial& trial);  // Of that, the century and the order of day and month.
MaybeEvidence WeighWords(const FieldTrial& trial, const RecordSample& sample);
MaybeEvidence WeighUnmapped(const FieldTrial& trial);  // Of that, new values that a `map` lacks.
MaybeEvidence WeighEmptied(const FieldTrial& trial);
MaybeEvidence WeighVariety(const FieldTrial& trial);
MaybeEvidence WeighFilled(const FieldTrial& trial);
MaybeEvidence WeighDisplaced(const FieldTrial& trial);
MaybeEvidence WeighNeed(const FieldTrial& trial);  // Whether some values were right as they stood.

}  // namespace weir::repair
