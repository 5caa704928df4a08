#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "detect/finding.h"
#include "detect/memory.h"
#include "repair/repair.h"

namespace weir::repair {

// An empty one for a field that the feed has never had.
const detect::FieldHistory& HistoryOf(const detect::Memory& memory, const FieldPath& field);

// What a repair did with some equal values. A missing value is null.
struct Edit {
  Json stood;   // In the field, as the record came.
  Json source;  // What the repair made it from. That stood elsewhere, if the field has moved.
  Json result;
  double count = 1;

  bool touched() const { return stood != result; }
};

// One field on its way through a repair: what the steps say of it, and what they do, in bounded space.
struct Subject {
  Subject(FieldPath field, const detect::Memory& memory, const std::vector<detect::Finding>& findings,
          const std::vector<StepOutline>& steps);

  void Add(const Row& before, const Row& after);
  // Whether Add would have made the same of the records that `other`, of the same field, has had.
  bool CanTakeEditsOf(const Subject& other) const;
  void TakeEditsOf(Subject other);
  bool touched() const;
  const detect::Finding* Found(detect::Kind kind) const;
  std::string name() const { return "`" + field.str() + "`"; }

  FieldPath field;
  const detect::FieldHistory* history;  // Never null.
  std::vector<detect::Finding> findings;
  FieldPath source;
  std::optional<FieldPath> own_source;  // Where the findings say that its values are now.
  std::optional<FieldPath> alias;       // Its name on both sides, while another incident has its rename.

  // Of the steps that write it.
  std::string because;
  bool lossy = false;
  bool swapped = false;
  std::map<std::string, std::string> mapping;
  bool constant = false;     // It is set to one value in every record.
  bool retimed = false;      // By `reformat_time`.
  bool rezoned = false;      // From or to a zone that the step names.
  bool computed = false;     // From other fields alone.
  bool by_producer = false;  // A condition tells producers apart by something other than this field's worth.
  bool by_value = false;     // One goes by its worth.

  std::vector<Edit> edits;
  double values = 0;  // That it has after the repair.
  double blanks = 0;  // Records that came without a value, and stay so.

 private:
  void Follow(const std::vector<StepOutline>& steps);
  bool SpellsNulls() const;  // Whether NA and its like mean "no value" in CSV.
  std::vector<const Json*> Values(const Row& row, const FieldPath& path);
  void Note(const Json& stood, const Json& from, const Json& result);

  std::unordered_map<uint64_t, size_t> index_;
  bool met_spelt_null_ = false;
};

std::vector<StepOutline> StepsOf(const std::vector<Repair>& repairs);

// The fields of these findings, and the known ones that the steps write.
std::vector<FieldPath> FieldsToFollow(const std::vector<detect::Finding>& findings,
                                      const std::vector<StepOutline>& steps,
                                      const std::function<bool(const FieldPath&)>& known);
// One for each of those.
std::vector<Subject> SubjectsOf(const detect::Memory& memory, const std::vector<detect::Finding>& findings,
                                const std::vector<StepOutline>& steps);

}  // namespace weir::repair
