#include "view/reading_notes.h"

namespace weir::view {

const std::vector<control::ApprovedRepair>& ReadingNotes::Repairs(const std::string& feed) {
  if (!repairs_.contains(feed)) repairs_.emplace(feed, tables_.repairs.Of(feed));
  return repairs_.at(feed);
}

const Json& ReadingNotes::UsualSchema(const std::string& feed) {
  if (!schemas_.contains(feed)) schemas_.emplace(feed, tables_.feeds.UsualSchema(feed));
  return schemas_.at(feed);
}

const record::FormerReading& ReadingNotes::FormerReading(const std::string& feed) {
  if (!former_.contains(feed)) former_.emplace(feed, tables_.feeds.FormerReading(feed));
  return former_.at(feed);
}

size_t ReadingNotes::CountStrays(Sequence sequence) {
  if (sequence < clean_from_ || sequence >= next_with_strays_) {
    next_with_strays_ = tables_.batches.FirstWithStrays(sequence);
    clean_from_ = sequence;
  }
  return sequence == next_with_strays_ ? tables_.batches.Strays(sequence).size() : 0;
}

}  // namespace weir::view
