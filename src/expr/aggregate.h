#pragma once

#include <string>
#include <vector>

#include "expr/expression.h"
#include "expr/partial_aggregate.h"
#include "expr/plan.h"
#include "expr/statement.h"

namespace weir::expr {

// A SQL expression over many records, such as sum(revenue) / sum(spend). Each aggregate call is a
// term with a PartialAggregate of its own, so the value over several batches needs only their partials.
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

  // One pass over a batch. Each gives one partial for each term: as the records are, or, when Begin was
  // asked to, as they would be if fields()[field] were null in all of them.
  void Begin(record::Reader& reader, bool also_without_each_field = false);
  void Add(const record::Record& record);
  std::vector<PartialAggregate> Partials() const;
  std::vector<PartialAggregate> PartialsWithout(size_t field) const;

  // `total` may be empty, for no records so far.
  void Merge(std::vector<PartialAggregate>& total, const std::vector<PartialAggregate>& more) const;
  Value Result(const std::vector<PartialAggregate>& partials);

 private:
  Plan plan_;
  Statement statement_;
  std::vector<Term> terms_;
  std::vector<FieldPath> fields_;
  // For each term: the plain one, then one for each field of its argument.
  std::vector<std::vector<Accumulator>> accumulators_;
};

}  // namespace weir::expr
