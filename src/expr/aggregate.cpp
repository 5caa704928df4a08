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
  talliers_.clear();
  for (Term& term : terms_) {
    term.argument.Attach(reader);
    talliers_.emplace_back(1 + (also_without_each_field ? term.argument.fields().size() : 0),
                           Tallier(term.fold));
  }
}

void Aggregate::Add(const record::Record& record) {
  for (size_t term = 0; term < terms_.size(); ++term) {
    for (size_t i = 0; i < talliers_[term].size(); ++i) {
      Tallier& tallier = talliers_[term][i];
      terms_[term].argument.Visit(
          record, [&tallier](const Value& value) { tallier.Add(value); },
          i == 0 ? std::nullopt : std::optional(i - 1));
    }
  }
}

std::vector<Tally> Aggregate::Tallies() const {
  std::vector<Tally> tallies;
  tallies.reserve(talliers_.size());
  for (const std::vector<Tallier>& talliers : talliers_) tallies.push_back(talliers[0].Finish());
  return tallies;
}

std::vector<Tally> Aggregate::TalliesWithout(size_t field) const {
  std::vector<Tally> tallies;
  for (size_t term = 0; term < terms_.size(); ++term) {
    const std::vector<FieldPath>& read = terms_[term].argument.fields();
    const auto found = std::find(read.begin(), read.end(), fields_[field]);
    tallies.push_back(talliers_[term].at(found == read.end() ? 0 : 1 + (found - read.begin())).Finish());
  }
  return tallies;
}

void Aggregate::Merge(std::vector<Tally>& total, const std::vector<Tally>& more) const {
  total.resize(terms_.size());
  for (size_t i = 0; i < std::min(more.size(), total.size()); ++i) total[i].Merge(terms_[i].fold, more[i]);
}

Value Aggregate::Result(const std::vector<Tally>& tallies) {
  for (size_t i = 0; i < plan_.parameters.size(); ++i) {
    const size_t term = plan_.parameters[i].index;
    statement_.Bind(i, tallies.at(term).Result(terms_[term].fold));
  }
  return statement_.Run();
}

}  // namespace weir::expr
