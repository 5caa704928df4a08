#pragma once

#include <optional>
#include <vector>

#include "detect/knowledge/declared.h"
#include "detect/knowledge/lesson.h"

namespace weir::detect {

// What one of a feed's files has of the one before.
class Arrival {
 public:
  std::optional<Arrives> learned() const;  // Nothing before there have been a few files.
  // The rows that are news: a snapshot's added and changed ones, or a window's latest day. Nothing if that is
  // most of them, or cannot be told.
  std::optional<std::vector<size_t>> FreshRows(Arrives arrives, const RowTable& rows) const;

  // About how many rows the last file lacked. Nothing before there has been one.
  std::optional<double> CountChanged(const profile::Profile& batch) const;

  void Learn(const Lesson& lesson, bool by_key);
  void Transfer(profile::Serializer& serializer);

 private:
  std::vector<uint8_t> votes_;    // An Arrives for each of the latest files.
  std::optional<FieldPath> day_;  // The field that dates a window's rows.
  // Of the last file, the top halves of the hashes in rising order.
  std::vector<uint32_t> rows_;
  uint32_t row_limit_ = 0;
  std::vector<uint32_t> keys_;
};

}  // namespace weir::detect
