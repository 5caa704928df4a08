#pragma once

#include <vector>

#include "detect/detectors/detectors.h"
#include "detect/memory.h"

// A file of src/detect/detectors adds its detectors with constants of the two types below. A group's
// detectors run by rising rank, whatever the order of linking. No two of a group may have the same rank.
namespace weir::detect {

// One fault shows in many statistics at once, so a group gives at most one finding on a field: the first of
// the highest severity.
enum class FieldGroup {
  kPresence,    // Whether the field is there and has a value. IsAboutPresence must hold for its findings.
  kValues,      // What its values are. It runs when the field has values, and had some before.
  kStatistics,  // How they are spread. It runs when kValues found nothing and the field is `learned()`.
};

using FieldDetector = MaybeFinding (*)(const FieldCase&);

struct FieldDetectorRegistration {
  FieldDetectorRegistration(FieldGroup group, int rank, FieldDetector detect);
};

// A whole batch, or a window or period of a stream, beside the earlier ones of its series.
struct BatchCase {
  const BatchHistory& past;
  const BatchSummary& now;
  Series series;
};

// A group gives at most one finding on a batch: the first.
enum class BatchGroup {
  kRows,     // Which records came, and how many.
  kRecords,  // What they are like.
};

using BatchDetector = MaybeFinding (*)(const BatchCase&);

struct BatchDetectorRegistration {
  BatchDetectorRegistration(BatchGroup group, int rank, BatchDetector detect);
};

// At most one finding on the field's presence and one on its values.
std::vector<Finding> JudgeField(const FieldCase& c);
std::vector<Finding> JudgeBatch(const BatchCase& c);

}  // namespace weir::detect
