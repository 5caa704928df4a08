#pragma once

#include <string>
#include <vector>

#include "expr/expression.h"
#include "expr/plan.h"
#include "expr/statement.h"
#include "expr/tally.h"

namespace weir::expr {

// A SQL expression over many records, such as sum(revenue) / sum(spend). Each aggregate call is a
// term with a Tally of its own, so the value over several batches needs only their tallies.
class Aggregate {
 public:
  struct Term {
    Fold fold;
    Expression argument;
  };

  // Whether `sql` has aggregate calls and names no field outside them. Throws Error(kInvalid).
  static bool Matches(std::string_view sql);

  explicit Aggregate(std::string_view sql);  // Throws Error(kInvalid).

  const std::vector<FieldPath>& fields() const { return fields_; }
  const std::vector<Term>& terms() const { return terms_; }

  // One pass over a batch. Each gives one tally for each term: as the records are, or, when Begin was
  // asked to, as they would be if fields()[field] were null in all of them.
  void Begin(record::Reader& reader, bool also_without_each_field = false);
  void Add(const record::Record& record);
  std::vector<Tally> Tallies() const;
  std::vector<Tally> TalliesWithout(size_t field) const;

  // `total` may be empty, for no records so far.
  void Merge(std::vector<Tally>& total, const std::vector<Tally>& more) const;
  Value Result(const std::vector<Tally>& tallies);

 private:
  Plan plan_;
  Statement statement_;
  std::vector<Term> terms_;
  std::vector<FieldPath> fields_;
  // For each term: the plain one, then one for each field of its argument.
  std::vector<std::vector<Tallier>> talliers_;
};

}  // namespace weir::expr
