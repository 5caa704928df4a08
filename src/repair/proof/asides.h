#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "expr/expression.h"
#include "repair/proof/evidence.h"
#include "repair/proof/field_model.h"
#include "repair/proof/subject.h"

namespace weir::repair {

// How often each record of a batch comes, for a fair sample of them that keeps copies together.
class CopyCounter {
 public:
  struct Copies {
    uint32_t came = 0;
    uint32_t kept = 0;
  };

  void Add(const Row& row, bool kept);
  const std::unordered_map<uint64_t, Copies>& records() const { return records_; }
  // The largest number of which each record's copies are a multiple. Zero without records.
  uint32_t CommonCopies() const;

 private:
  std::unordered_map<uint64_t, Copies> records_;
  uint64_t limit_ = UINT64_MAX;
};

// The share of records that were copies of another in the feed's sound batches, at most.
double UsualShareOfCopies(const detect::Memory& memory);

// Whether the records that a repair sets aside are those that the change spoilt.
class Asides {
 public:
  Asides(const detect::Memory& memory, const std::vector<detect::Finding>& findings,
         const std::vector<StepOutline>& steps, Time now);

  bool dedupes() const { return dedupes_; }
  double count() const { return count_; }
  size_t sampled_records() const { return copies_.records().size(); }
  double share() const { return detect::Ratio(count_, records_); }

  // `before` is a whole record if the repair dedupes.
  void Add(const Row& before, const Row& after, uint64_t batch);
  void TakeCountsOf(Asides other);  // In place of Add, from one that had no findings and a single batch.
  std::optional<Evidence> Weigh() const;
  std::optional<Evidence> WeighCopies() const;

 private:
  bool ShowsChange(const Json& record);
  std::optional<Evidence> WeighCopiesOfBatch() const;

  const detect::Memory& memory_;
  std::vector<std::pair<const detect::Finding*, FieldModel>> fields_;
  std::vector<expr::Expression> rules_;
  bool dedupes_ = false;
  bool lossy_ = false;
  std::string because_;
  uint64_t batch_ = 0;
  CopyCounter copies_;  // Of that batch.
  std::optional<Evidence> earlier_copies_;
  double records_ = 0;
  double count_ = 0;
  double genuine_ = 0;
};

}  // namespace weir::repair
