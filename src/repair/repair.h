#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "record/layout.h"
#include "repair/program.h"
#include "repair/rows.h"
#include "repair/workspace.h"

namespace weir::repair {

struct Step;

// Rows of records that are already in memory.
std::unique_ptr<Rows> RowsOf(std::vector<Json> records, bool from_csv = false);

// What a step says of itself, for those who judge it.
struct StepOutline {
  std::string kind;  // "move", "scale", "program"
  std::vector<FieldPath> reads;
  std::vector<FieldPath> writes;               // A program may write any other too.
  std::map<std::string, std::string> mapping;  // Of a `map`, as text.
  std::string when;                            // SQL, or empty.
  std::vector<FieldPath> tested;               // The fields in `when`.
  bool by_schema = false;                      // It applies only under some schema ids.
  bool names_zone = false;                     // A `reformat_time` with `from_zone` or `to_zone`.
  std::string because;                         // What its author knows and the data cannot show.
  bool lossy = false;                          // Its author means it to round, overwrite or drop.
};

// A parsed repair file. Immutable, cheap to copy, and safe to share between threads.
class Repair {
 public:
  // Throws Error(kInvalid) with `name` and line, also when a program's bytes are not the pinned ones.
  static Repair Parse(std::string text, const std::string& name, const ProgramLoader& load_program);

  const std::string& text() const;
  const std::string& sha256() const;  // Of `text`.
  const Programs& programs() const;
  const std::vector<Step>& steps() const;
  std::vector<std::string> DescribeSteps() const;
  std::vector<StepOutline> Outline() const;

  // The fields that steps and their conditions read, apart from those that an earlier step writes.
  // One that the feed has never had is a misspelling.
  std::vector<FieldPath> Reads() const;
  // The fields that steps name as their targets or take away. A program may touch any other too.
  std::vector<FieldPath> Writes() const;
  // All that steps and their conditions read or write. The root, if one looks at the whole record.
  std::vector<FieldPath> Touches() const;
  // The layout in which repaired records are written. If it differs, no Row::raw fits it. It cannot
  // know the CSV columns that a program adds.
  record::Layout Relayout(record::Layout layout) const;

  // Applies the steps to one batch, in bounded memory. A program that fails, runs out of time or
  // returns another number of records throws Error(kUnavailable) from Next.
  std::unique_ptr<Rows> Apply(std::unique_ptr<Rows> rows, const Workspace& workspace) const;

  // A variant for some readers. It has no text or examples, and a digest of its own.
  Repair WithSteps(std::vector<Step> steps, bool keeps_new_names) const;
  const std::string& approved_sha256() const;  // Of the file, also in a variant.
  bool keeps_new_names() const;                // Its records may have names that the file takes away.

  size_t example_count() const;
  // One message for each example that does not come out as it says.
  std::vector<std::string> RunExamples(const Workspace& workspace) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace weir::repair
