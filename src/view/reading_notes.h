#pragma once

#include <map>
#include <string>
#include <vector>

#include "control/tables.h"

namespace weir::view {

// What the control state says about how batches are read. Each question is put to it once, since a query for
// every piece of a busy stream would wait behind every commit. Keep one for a single group of batches,
// on one thread: it does not see later changes.
class ReadingNotes {
 public:
  explicit ReadingNotes(control::Tables& tables) : tables_(tables) {}

  const std::vector<control::ApprovedRepair>& Repairs(const std::string& feed);
  const Json& UsualSchema(const std::string& feed);
  const record::FormerReading& FormerReading(const std::string& feed);
  size_t CountStrays(Sequence sequence);

 private:
  control::Tables& tables_;
  std::map<std::string, std::vector<control::ApprovedRepair>> repairs_;
  std::map<std::string, Json> schemas_;
  std::map<std::string, record::FormerReading> former_;
  // No batch from the first to just before the second has strays.
  Sequence clean_from_;
  Sequence next_with_strays_;
};

}  // namespace weir::view
