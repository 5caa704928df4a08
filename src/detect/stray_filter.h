#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/detectors/detectors.h"
#include "record/reader.h"

namespace weir::detect {

// Tells, record by record, which ones would by themselves break a field's type, shape, time format or
// unit. Feeds with `tolerate` use it to set those aside.
class StrayFilter {
 public:
  StrayFilter(const FieldHistories& known, record::Reader& reader);

  // Why the record is a stray; empty if it is not. The reason shows no value.
  std::string Check(const record::Record& record);

 private:
  struct Expectation {
    const FieldPath* path = nullptr;
    const FieldHistory* history = nullptr;
    std::optional<size_t> parent;  // Nothing at the top.
    bool required = false;
    std::optional<SizeRange> range;
    uint64_t seen = 0;  // In the record in hand.
    uint64_t objects = 0;
  };

  Expectation* Find(const FieldPath& path);
  std::string CheckCell(const Expectation& expected, const record::Cell& cell) const;

  record::Reader& reader_;
  std::vector<Expectation> expectations_;  // By path.
  std::vector<Expectation*> by_id_;
};

}  // namespace weir::detect
