#pragma once

#include <optional>
#include <vector>

#include "repair/readers/link.h"

namespace weir::repair {

// A field that the producer sends and a repair takes out of the records.
struct NewName {
  FieldPath name;
  size_t step = 0;                    // The move, drop or program that takes it.
  std::optional<FieldPath> moved_to;  // For a move: the old name.
  std::vector<FieldPath> stands_for;  // Where inspection sees its values.
  bool same_values = false;           // The move is all that the repair does to it.
  bool arrived = false;               // It first came with the change.

  // Whether a record under the old name can be given this one, in any batch.
  bool IsPlainRename() const { return same_values && arrived; }
  // One name lies within the other, so no record can have both.
  bool IsNested() const { return moved_to && moved_to->Overlaps(name); }
  // Not for a reader that takes whatever is there, or of which nothing is known.
  bool IsTakenBy(const Reader& reader) const;
};

std::vector<NewName> NewNamesOf(const Link& link);

// The new names under which this reader gets what inspection knows as `field`.
std::vector<FieldPath> NamesFor(const FieldPath& field, const std::vector<Link>& links, const Reader& reader);

// The fields that a step gives values to.
std::vector<FieldPath> TargetsOf(const Step& step);
// Whether it reads, tests or writes the field, as a program may any.
bool Involves(const Step& step, const FieldPath& field);

}  // namespace weir::repair
