#pragma once

#include <span>
#include <vector>

#include "detect/detectors/detectors.h"
#include "detect/memory.h"

// A file of src/detect/detectors adds its detectors with constants of the three types below. A group's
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
  const Context& context;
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

// A run of records with all that is known of its feed.
struct FeedCase {
  const Memory& memory;
  const std::vector<TrackedChange>& changes;
  const Context& context;
  const profile::Profile& now;  // As it came.
  const RowTable* rows = nullptr;
  std::span<const FieldCase>
      fields;  // By path, with renamed ones back in place. Only for FeedGroup::kFields.
  // The next three are only for FeedGroup::kWhole.
  const profile::Profile* surroundings = nullptr;
  std::string_view batch;
  bool tolerated = false;  // Its unreadable records are.

  const FieldCase* Find(const FieldPath& path) const;
};

// These add to the findings so far, and may explain or replace them.
enum class FeedGroup {
  kMoves,   // Renames, before any field is judged.
  kFields,  // What only fields side by side can show, after each was judged alone.
  kWhole,   // How a file or a piece is written.
};

using FeedDetector = void (*)(const FeedCase&, std::vector<Finding>& found);

struct FeedDetectorRegistration {
  FeedDetectorRegistration(FeedGroup group, int rank, FeedDetector detect);
};

void JudgeFeed(FeedGroup group, const FeedCase& c, std::vector<Finding>& found);
// At most one finding on the field's presence and one on its values.
std::vector<Finding> JudgeField(const FieldCase& c);
std::vector<Finding> JudgeBatch(const BatchCase& c);

// An object whose fields have all moved out is not missed itself.
void DropObjectsLeftBehind(const FieldHistories& known, std::vector<Finding>& found);
// Whether the finding is on what a change stream says about its changes, which differs from one to the next.
bool IsNoNews(const Knowledge& knowledge, const Finding& finding);
bool HasFindingOn(const std::vector<Finding>& found, const FieldPath& path,
                  Severity least = Severity::kWarning);

}  // namespace weir::detect
