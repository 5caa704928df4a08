#include "detect/checks/rule_proposer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"

namespace weir::detect {
namespace {

constexpr size_t kProposalColumns = 32;
constexpr size_t kSuggestingRecords = 500;
constexpr size_t kMaxCandidates = 2000;
constexpr size_t kMaxProposals = 8;
constexpr ptrdiff_t kMaxZeroRules = 6;
constexpr uint64_t kEnoughSupport = 30;

// A field's name as part of a rule's.
std::string RuleWord(const FieldPath& field) {
  std::string word = ToLower(field.str());
  const auto is_odd = [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); };
  std::replace_if(word.begin(), word.end(), is_odd, '_');
  return word;
}

}  // namespace

// Sums and products are rounded as expr rounds them, so that a proposed rule holds when it runs.
bool RuleProposer::Obeys(Candidate& candidate, const Numbers& numbers) {
  for (const size_t column : candidate.columns) {
    if (std::isnan(numbers[column])) return true;
  }
  ++candidate.checked;
  const double left = numbers[candidate.columns[0]];
  double right = numbers[candidate.columns[1]];
  if (candidate.form == Candidate::Form::kAtMost) {
    std::vector<double>& ties = candidate.ties;
    if (left == right && ties.size() < kEnoughSupport &&
        std::find(ties.begin(), ties.end(), left) == ties.end())
      ties.push_back(left);
    candidate.telling += left == right ? 1 : 0;
    candidate.others += left < right ? 1 : 0;
    return left <= right;
  }
  if (candidate.form == Candidate::Form::kZeroWith) {
    candidate.telling += right == 0 ? 1 : 0;
    candidate.others += left != 0 ? 1 : 0;
    return left == 0 || right > 0;
  }
  const bool sum = candidate.form == Candidate::Form::kSum;
  bool telling = right != 0 && (sum || right != 1);
  for (size_t i = 2; i < candidate.columns.size(); ++i) {
    const double part = numbers[candidate.columns[i]];
    telling &= part != 0 && (sum || part != 1);
    const double result = sum ? right + part : right * part;
    right = expr::RoundToDecimal(
        result, sum ? std::max({std::abs(right), std::abs(part), std::abs(result)}) : result);
  }
  candidate.telling += telling ? 1 : 0;
  return left == right;
}

bool RuleProposer::IsConvincing(const Candidate& candidate) {
  if (candidate.form == Candidate::Form::kSum || candidate.form == Candidate::Form::kProduct) {
    return candidate.telling >= kEnoughSupport;
  }
  if (candidate.others < kEnoughSupport) return false;
  // A bound is real when many different values reach it and still none passes it.
  if (candidate.form == Candidate::Form::kAtMost) return candidate.ties.size() == kEnoughSupport;
  // The chance that the left side would be zero by itself in every record where the right is.
  const double zero_share =
      1 - static_cast<double>(candidate.others) / static_cast<double>(candidate.checked);
  return candidate.telling >= 10 && std::pow(zero_share, static_cast<double>(candidate.telling)) < 1e-6;
}

void RuleProposer::Consider(Candidate candidate) {
  for (const Numbers& numbers : first_records_) {
    if (!Obeys(candidate, numbers)) return;
  }
  const bool identity = candidate.columns.size() > 2;
  if ((identity ? candidate.telling : candidate.checked) > 0 && candidates_.size() < kMaxCandidates) {
    candidates_.push_back(std::move(candidate));
  }
}

void RuleProposer::Suggest() {
  using Form = Candidate::Form;
  suggested_ = true;
  const size_t count = columns_.size();
  for (size_t left = 0; left < count; ++left) {
    for (size_t a = 0; a < count; ++a) {
      if (a == left) continue;
      Consider({Form::kAtMost, {left, a}});
      Consider({Form::kZeroWith, {left, a}});
      for (size_t b = a + 1; b < count; ++b) {
        if (b == left) continue;
        Consider({Form::kSum, {left, a, b}});
        Consider({Form::kProduct, {left, a, b}});
        for (size_t c = b + 1; c < count; ++c) {
          if (c != left) Consider({Form::kSum, {left, a, b, c}});
        }
      }
    }
  }
  first_records_.clear();
}

void RuleProposer::Read(record::Reader& reader) {
  constexpr size_t kNotMet = kProposalColumns + 1;
  std::vector<size_t> column_of;
  Numbers numbers;
  for (record::Record record; reader.Next(record);) {
    if (!record.readable()) continue;
    numbers.assign(kProposalColumns, std::nan(""));
    column_of.resize(reader.fields().size(), kNotMet);
    for (const record::Cell& cell : record.cells) {
      size_t& column = column_of[cell.field];
      if (column == kProposalColumns || cell.type == Json::Type::kBool || cell.type == Json::Type::kNull)
        continue;
      const expr::Value number = expr::Value::OfField(cell.type, cell.text).AsNumber();
      if (number.is_null()) continue;
      if (column == kNotMet) {
        const FieldPath& path = reader.fields().path(cell.field);
        column = std::find(columns_.begin(), columns_.end(), path) - columns_.begin();
        if (column == columns_.size() && (suggested_ || !expr::ScopeOf(path).is_root()))
          column = kProposalColumns;
        if (column == columns_.size() && column < kProposalColumns) columns_.push_back(path);
      }
      if (column < kProposalColumns) numbers[column] = number.real;
    }
    std::erase_if(candidates_, [&](Candidate& candidate) { return !Obeys(candidate, numbers); });
    if (!suggested_) first_records_.push_back(numbers);
    if (first_records_.size() == kSuggestingRecords) Suggest();
  }
}

NamedSql RuleProposer::Write(const Candidate& candidate) const {
  std::vector<std::string> right;
  for (size_t i = 1; i < candidate.columns.size(); ++i)
    right.push_back(expr::SqlName(columns_[candidate.columns[i]]));
  const std::string left = expr::SqlName(columns_[candidate.columns[0]]);
  const std::string word = RuleWord(columns_[candidate.columns[0]]);
  const std::string other = RuleWord(columns_[candidate.columns[1]]);
  switch (candidate.form) {
    case Candidate::Form::kSum:
      return {word + "_is_its_parts", left + " = " + Join(right, " + ")};
    case Candidate::Form::kProduct:
      return {word + "_is_a_product", left + " = " + Join(right, " * ")};
    case Candidate::Form::kAtMost:
      return {word + "_within_" + other, left + " <= " + right[0]};
    case Candidate::Form::kZeroWith:
      break;
  }
  return {word + "_has_" + other, fmt::format("{} = 0 or {} > 0", left, right[0])};
}

std::vector<ProposedRule> RuleProposer::Finish() {
  if (!suggested_) Suggest();
  std::stable_sort(candidates_.begin(), candidates_.end(), [](const Candidate& a, const Candidate& b) {
    return std::pair(a.form, a.columns.size()) < std::pair(b.form, b.columns.size());
  });
  // When many fields are zero together, that is a trait of some kind of row and no law between two of them.
  const auto is_zero_rule = [](const Candidate& candidate) {
    return candidate.form == Candidate::Form::kZeroWith && IsConvincing(candidate);
  };
  if (std::count_if(candidates_.begin(), candidates_.end(), is_zero_rule) > kMaxZeroRules)
    std::erase_if(candidates_, is_zero_rule);
  std::vector<ProposedRule> rules;
  std::set<std::string> names;
  std::set<std::pair<size_t, size_t>> related;  // Two fields that an identity ties need no weaker rule.
  for (const Candidate& candidate : candidates_) {
    const std::vector<size_t>& columns = candidate.columns;
    if (rules.size() == kMaxProposals || !IsConvincing(candidate)) continue;
    if (columns.size() == 2 && related.contains({columns[0], columns[1]})) continue;
    NamedSql rule = Write(candidate);
    if (!names.insert(rule.name).second) continue;
    rules.push_back({std::move(rule), candidate.telling});
    for (size_t i = 1; i < columns.size() && columns.size() > 2; ++i) {
      related.insert({{columns[0], columns[i]}, {columns[i], columns[0]}});
    }
  }
  return rules;
}

}  // namespace weir::detect
