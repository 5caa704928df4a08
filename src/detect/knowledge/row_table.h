#pragma once

#include <map>
#include <optional>
#include <vector>

#include "profile/profile.h"
#include "profile/row_sample.h"

namespace weir::detect {

// A batch's sampled rows, field by field. It has the fields that a record has once at most, and reads each
// when it is first asked for. The profile must have a sample, and outlive it.
class RowTable {
 public:
  enum Presence : uint8_t { kAbsent, kNoValue, kFilled };
  using Link = std::pair<uint32_t, uint32_t>;  // Two rows.

  struct Column {
    std::vector<Presence> presence;  // Each of these three has an entry for each row.
    std::vector<uint32_t> hashes;    // As in profile::Sample. Zero for none.
    std::vector<double> numbers;     // NaN for none.
    std::vector<Link> links;         // From each row to the last before it with the same value.
    size_t distinct = 0;
    double chance = 1;  // That two rows agree by luck.
  };

  explicit RowTable(const profile::Profile& batch) : batch_(batch), sample_(*batch.sample) {}

  const profile::Profile& batch() const { return batch_; }
  size_t size() const { return sample_.rows().size(); }
  const profile::RowSample::Row& row(size_t index) const { return sample_.rows()[index]; }
  // Whether it is in the fair sample, and not there only for its shape.
  bool drawn(size_t index) const { return row(index).hash <= sample_.limit(); }

  const std::vector<Presence>& PresenceOf(const FieldPath& path) const { return Open(path).column.presence; }
  const Column& Read(const FieldPath& path) const;
  std::string_view Text(const FieldPath& path, size_t row) const;

 private:
  struct Entry {
    Column column;
    std::vector<std::string_view> texts;
    bool read = false;
  };
  struct Place {
    uint32_t row = 0;
    const profile::RowSample::Cell* cell = nullptr;
  };

  Entry& Open(const FieldPath& path) const;

  const profile::Profile& batch_;
  const profile::RowSample& sample_;
  mutable std::optional<std::map<std::string_view, std::vector<Place>>> places_;
  mutable std::map<FieldPath, Entry> entries_;
};

}  // namespace weir::detect
