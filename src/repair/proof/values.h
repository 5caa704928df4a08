#pragma once

#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "expr/place.h"
#include "profile/profile.h"

// Values in records, and in samples of them.
namespace weir::repair {

using expr::ValuesAt;

// Whether they say the same in two types or wrappings: 47.5 and "47.50", true and "Y", an object and its
// JSON text, an item and a list of it.
bool SameValue(const Json& a, const Json& b);

// `from_csv` is as in Row.
profile::Profile ProfileOf(const std::vector<Json>& records, bool from_csv);

// Chooses records evenly from a run of unknown length, within a bound on their number and their size.
class RecordSampler {
 public:
  // Call it for each record. If it says yes, add that record to each list of the sample.
  bool Wants();
  // Notes the size of the record just added, and halves the lists if they have grown too large.
  void Added(const std::vector<std::vector<Json>*>& lists);

 private:
  uint64_t seen_ = 0;
  uint64_t halvings_ = 0;
  std::vector<uint64_t> draws_;  // Of the records kept, as are the sizes.
  std::vector<size_t> sizes_;
  size_t size_ = 0;
};

}  // namespace weir::repair
