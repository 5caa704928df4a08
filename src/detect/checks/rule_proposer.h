#pragma once

#include <string>
#include <vector>

#include "detect/options.h"
#include "record/reader.h"

namespace weir::detect {

struct ProposedRule {
  NamedSql rule;
  uint64_t support = 0;  // The records that put it to a real test. None broke it.
};

// Finds coherence rules that a feed's history obeys without exception, and too often for chance: a
// total that is the sum or product of its parts, a count that never passes its bound, a value that is
// zero whenever another is. The first records suggest them, and all the others must agree.
class RuleProposer {
 public:
  void Read(record::Reader& reader);  // One batch.
  std::vector<ProposedRule> Finish();

 private:
  using Numbers = std::vector<double>;  // By column; NaN for no number.

  struct Candidate {
    enum class Form { kSum, kProduct, kAtMost, kZeroWith };
    Form form;
    std::vector<size_t> columns;  // The total, or the left side, first.
    uint64_t telling = 0;         // Records for which it was not trivially true.
    uint64_t others = 0;          // kAtMost: strictly less. kZeroWith: the left side is not zero.
    uint64_t checked = 0;
    std::vector<double> ties;  // kAtMost: the first different values at which the sides were equal.
  };

  static bool Obeys(Candidate& candidate, const Numbers& numbers);
  static bool IsConvincing(const Candidate& candidate);
  void Consider(Candidate candidate);
  void Suggest();
  NamedSql Write(const Candidate& candidate) const;

  std::vector<FieldPath> columns_;
  std::vector<Numbers> first_records_;
  bool suggested_ = false;
  std::vector<Candidate> candidates_;
};

}  // namespace weir::detect
