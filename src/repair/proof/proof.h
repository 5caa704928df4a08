#pragma once

#include <functional>
#include <vector>

#include "repair/proof/asides.h"
#include "repair/proof/values.h"
#include "repair/proof/weighing.h"

namespace weir::repair {

// Weighs the evidence for a repair and against its rivals, from each record before and after it. It takes
// bounded memory, and the same records always give the same result. docs/proof.md has the method.
class Proof {
 public:
  using WholeRecord = std::function<Json()>;

  Proof(Grounds grounds, const Repair& repair, const std::optional<FieldPath>& only = {});
  Proof(const Proof&) = delete;
  Proof& operator=(const Proof&) = delete;

  // What a narrow record must have. The root, if that won't do.
  std::vector<FieldPath> Fields() const;
  // `batch` tells one batch from the next.
  void Add(const Row& before, const Row& after, uint64_t batch, const WholeRecord& whole_before,
           const WholeRecord& whole_after);
  // One for each field that the repair alters, and one if it sets records aside. Call it once.
  std::vector<Evidence> Weigh();

 private:
  Grounds grounds_;
  std::vector<Subject> subjects_;
  Asides asides_;
  RecordSampler sampler_;
  RecordSample sample_;
  bool from_csv_ = false;
};

// What the records of these subjects must have.
std::vector<FieldPath> FieldsOf(const std::vector<Subject>& subjects, const Asides& asides);

}  // namespace weir::repair
