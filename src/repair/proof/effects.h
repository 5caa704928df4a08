#pragma once

#include <memory>
#include <vector>

#include "repair/proof/asides.h"
#include "repair/proof/subject.h"

namespace weir::repair {

// What repairs do to the records of one batch, gathered without the feed's memory for a Recheck to take
// later. It assumes that the feed has every field that they write, and that NA in CSV is no value there.
class Effects {
 public:
  Effects(const std::vector<detect::Finding>& findings, const std::vector<Repair>& repairs);

  std::vector<FieldPath> Fields() const;  // As in Proof.
  void Add(const Row& before, const Row& after, uint64_t batch);
  size_t Bytes() const;  // About how much memory it holds.

 private:
  friend class Recheck;

  Effects(const std::vector<detect::Finding>& findings, const std::vector<StepOutline>& steps);

  std::vector<Subject> subjects_;
  Asides asides_;
};

}  // namespace weir::repair
