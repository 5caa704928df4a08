#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/file_system.h"
#include "base/json.h"
#include "record/layout.h"

namespace weir::repair {

struct Step;

// A record on its way through repairs. Every row that goes in comes out, in order.
struct Row {
  uint64_t index = 0;  // Record::index in the batch as it landed.
  uint64_t line = 0;
  Json value;
  std::string raw;  // Record::raw. A step that changes `value` clears it.

  std::string aside;    // The side stream that took it; later steps leave it alone.
  std::string reason;   // Why it went aside, or what `failed`.
  bool failed = false;  // A step could not do its work, such as a cast of "n/a", and left the value.
  bool spared = false;  // A step would have set it aside, but does not concern those who will read it.

  bool from_csv = false;  // Then NA and NULL spell "no value", and converting them is no failure.
  int64_t schema_id = 0;  // In the registry, of the schema that it was written under; 0 without one.
};

class Rows {
 public:
  virtual ~Rows() = default;
  virtual bool Next(Row& row) = 0;
};

// Rows of records that are already in memory.
std::unique_ptr<Rows> RowsOf(std::vector<Json> records, bool from_csv = false);

// Where program steps keep things, and where a batch waits for a second pass. Only programs need one.
struct Workspace {
  FileSystem* files = nullptr;
  // Outputs are stored here under the digests of program and input, and reused. In a new folder,
  // programs run again.
  std::string directory;
};

// Program files by their SHA-256.
using Programs = std::map<std::string, std::string>;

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
  // Gives the bytes of the program that a step names.
  using ProgramLoader = std::function<std::string(const std::string& file, const std::string& sha256)>;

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
