#pragma once

#include <bitset>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "detect/detectors/detectors.h"
#include "record/reader.h"

namespace weir::detect {

// What strays are told by: as much of the fields' histories as one record can break.
struct StrayCriteria {
  struct Field {
    FieldPath path;
    std::optional<size_t> parent;  // Nothing at the top.
    bool required = false;
    bool typed = false;
    bool has_scalars = false;
    std::bitset<8> types;  // Of its values, by Json::Type.
    Json::Type main_type = Json::Type::kNull;
    bool always_has_items = false;
    bool only_numbers = false;
    std::optional<std::vector<std::string>> time_patterns;  // If it has only times.

    bool operator==(const Field&) const = default;
  };

  StrayCriteria() = default;
  explicit StrayCriteria(const FieldHistories& known);

  std::optional<size_t> Find(const FieldPath& path) const;

  std::vector<Field> fields;                     // By path.
  std::vector<std::optional<SizeRange>> ranges;  // Theirs. That of a clock moves with every batch.
};

// The sizes of one field's numbers in one batch, as far as another range could judge them otherwise.
class SizesMet {
 public:
  void Add(double size, const std::optional<SizeRange>& range);
  // Whether `now` is sure to find those sizes in another unit that `then` did, and no others.
  bool JudgedAlike(const std::optional<SizeRange>& then, const std::optional<SizeRange>& now) const;
  size_t Bytes() const { return sizeof *this + far_.size() * sizeof(double); }

 private:
  static constexpr size_t kMostFar = 4096;

  double least_ = HUGE_VAL;  // Of those that are near the range.
  double most_ = 0;
  std::vector<double> far_;  // One more than kMostFar, if there are too many.
};

// Tells, record by record, which ones would by themselves break a field's type, shape, time format or
// unit. Feeds with `tolerate` use it to set those aside.
class StrayFilter {
 public:
  StrayFilter(const StrayCriteria& criteria, record::Reader& reader);  // Both must outlive it.

  // Why the record is a stray; empty if it is not. The reason shows no value.
  std::string Check(const record::Record& record);
  std::vector<SizesMet> TakeSizes() { return std::move(sizes_); }  // By the criteria's fields.

 private:
  struct Presence {
    uint64_t cells = 0;
    uint64_t objects = 0;
  };

  std::string CheckCell(size_t field, const record::Cell& cell);

  const StrayCriteria& criteria_;
  record::Reader& reader_;
  std::vector<std::optional<size_t>> by_id_;
  std::vector<Presence> presence_;  // In the record in hand.
  std::vector<SizesMet> sizes_;
};

// Whether a batch that had these sizes under `then` has the same strays, for the same reasons, under `now`.
bool SameStrays(const StrayCriteria& then, const std::vector<SizesMet>& sizes, const StrayCriteria& now);

}  // namespace weir::detect
