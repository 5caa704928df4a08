#pragma once

#include <vector>

#include "repair/readers/link.h"

namespace weir::repair {

// A later repair mends `old_name`, and that cannot be carried over to `name`, which has other values.
struct Unmended {
  FieldPath name;
  FieldPath old_name;
  std::string repair_sha256;  // The later one.
};

struct Fitted {
  std::vector<Repair> chain;  // A repair that needs no change is in it as it is.
  bool as_approved = true;
  bool spares_records = false;  // The readers get records that the whole chain sets aside.
  std::vector<Unmended> unmended;
};

// The chain for readers who all get the same records. `may_rename` is false if records are written under a
// schema, which has no room for a name that they did not come with.
Fitted Fit(const std::vector<Link>& links, const std::vector<Reader>& readers, bool may_rename);

}  // namespace weir::repair
