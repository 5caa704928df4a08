#include "expr/aggregate.h"

#include <algorithm>

#include "base/error.h"

namespace weir::expr {

bool Aggregate::Matches(std::string_view sql) {
  const Plan plan = MakePlan(sql);
  return !plan.folds.empty() && plan.fields.empty();
}

Aggregate::Aggregate(std::string_view sql) : plan_(MakePlan(sql)), statement_(plan_.sqlite) {
  if (!plan_.fields.empty()) {
    Fail(ErrorCode::kInvalid,
         "this is worked out over many records, so {0} must be in an aggregate: sum({0})",
         SqlName(plan_.fields[0]));
  }
  if (plan_.folds.empty()) Fail(ErrorCode::kInvalid, "it needs sum(), avg(), count(), min() or max()");
  for (const FoldCall& call : plan_.folds) {
    terms_.push_back({call.fold, Expression::Compile(call.argument)});
    for (const FieldPath& field : terms_.back().argument.fields()) {
      if (std::find(fields_.begin(), fields_.end(), field) == fields_.end()) fields_.push_back(field);
    }
  }
}

void Aggregate::Begin(record::Reader& reader, bool also_without_each_field) {
  accumulators_.clear();
  for (Term& term : terms_) {
    term.argument.Attach(reader);
    accumulators_.emplace_back(1 + (also_without_each_field ? term.argument.fields().size() : 0),
                               Accumulator(term.fold));
  }
}

void Aggregate::Add(const record::Record& record) {
  for (size_t term = 0; term < terms_.size(); ++term) {
    for (size_t i = 0; i < accumulators_[term].size(); ++i) {
      Accumulator& accumulator = accumulators_[term][i];
      terms_[term].argument.Visit(
          record, [&accumulator](const Value& value) { accumulator.Add(value); },
          i == 0 ? std::nullopt : std::optional(i - 1));
    }
  }
}

std::vector<PartialAggregate> Aggregate::Partials() const {
  std::vector<PartialAggregate> partials;
  partials.reserve(accumulators_.size());
  for (const std::vector<Accumulator>& accumulators : accumulators_)
    partials.push_back(accumulators[0].Finish());
  return partials;
}

std::vector<PartialAggregate> Aggregate::PartialsWithout(size_t field) const {
  std::vector<PartialAggregate> partials;
  for (size_t term = 0; term < terms_.size(); ++term) {
    const std::vector<FieldPath>& read = terms_[term].argument.fields();
    const auto found = std::find(read.begin(), read.end(), fields_[field]);
    partials.push_back(accumulators_[term].at(found == read.end() ? 0 : 1 + (found - read.begin())).Finish());
  }
  return partials;
}

void Aggregate::Merge(std::vector<PartialAggregate>& total, const std::vector<PartialAggregate>& more) const {
  total.resize(terms_.size());
  for (size_t i = 0; i < std::min(more.size(), total.size()); ++i) total[i].Merge(terms_[i].fold, more[i]);
}

Value Aggregate::Result(const std::vector<PartialAggregate>& partials) {
  for (size_t i = 0; i < plan_.parameters.size(); ++i) {
    const size_t term = plan_.parameters[i].index;
    statement_.Bind(i, partials.at(term).Result(terms_[term].fold));
  }
  return statement_.Run();
}

}  // namespace weir::expr
