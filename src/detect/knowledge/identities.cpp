#include "detect/knowledge/identities.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "detect/roles.h"
#include "expr/expression.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr int kDigitsOfConstant = 6;
constexpr double kHalfUnit = 0.501;  // And a little for binary fractions.
constexpr double kNoiseOfDouble = 1e-12;

using Numbers = std::vector<double>;  // NaN where a record has none.

// `right` is null for the identity's constant.
bool HoldsIn(const Identity& identity, const Numbers& own, const Numbers& left, const Numbers* right) {
  std::set<double> distinct;
  for (size_t i = 0; i < own.size(); ++i) {
    const double operand = right != nullptr ? (*right)[i] : identity.constant;
    if (std::isnan(own[i]) || std::isnan(left[i]) || std::isnan(operand)) continue;
    const double expected = identity.Compute(left[i], operand);
    if (std::isnan(expected) && own[i] == 0) continue;  // Nothing of nothing.
    if (!identity.Agrees(expected, own[i])) return false;
    distinct.insert(own[i]);
  }
  return distinct.size() >= kValuesToKnowIdentity;
}

}  // namespace

std::vector<FieldPath> Identity::Fields() const {
  std::vector<FieldPath> fields = {field, left};
  if (right) fields.push_back(*right);
  return fields;
}

double Identity::Compute(double left_number, double right_number) const {
  if (operation == '+') return left_number + right_number;
  if (operation == '-') return left_number - right_number;
  return operation == '*' ? left_number * right_number : left_number / right_number;
}

bool Identity::Agrees(double expected, double number) const {
  return std::fabs(expected - number) <= tolerance + kNoiseOfDouble * std::fabs(number);
}

Rate Identity::Agreeing(const RowTable& rows) const {
  const Numbers& own = rows.Read(field).numbers;
  const Numbers& lefts = rows.Read(left).numbers;
  const Numbers* rights = right ? &rows.Read(*right).numbers : nullptr;
  Rate agreeing;
  for (size_t i = 0; i < own.size(); ++i) {
    const double expected = Compute(lefts[i], rights != nullptr ? (*rights)[i] : constant);
    if (!std::isfinite(expected) || std::isnan(own[i]) || (expected == 0 && own[i] == 0)) continue;
    agreeing = {agreeing.hits + (Agrees(expected, own[i]) ? 1 : 0), agreeing.total + 1};
  }
  return agreeing;
}

std::string Identity::Sql() const {
  if (!right && constant == 1) return expr::SqlName(left);
  return fmt::format("{} {} {}", expr::SqlName(left), operation,
                     right ? expr::SqlName(*right) : fmt::format("{}", constant));
}

void Identity::Transfer(profile::Serializer& serializer) {
  auto sign = static_cast<uint8_t>(operation);
  serializer(1, field);
  serializer(2, left);
  serializer(3, sign);
  serializer(4, right);
  serializer(5, constant);
  serializer(6, tolerance);
  serializer(7, batches);
  operation = static_cast<char>(sign);
}

std::optional<Identity> FindIdentity(const FieldHistories& fields, const FieldPath& field, double unit,
                                     const std::vector<FieldPath>& operands) {
  const auto known = fields.find(field);
  if (known == fields.end()) return std::nullopt;
  std::unordered_map<uint64_t, size_t> places;
  Numbers own;
  for (const RowValue& value : known->second.rows) {
    if (places.emplace(value.record(), own.size()).second) own.push_back(value.number);
  }
  if (own.size() < kValuesToKnowIdentity) return std::nullopt;
  std::vector<std::pair<const FieldPath*, Numbers>> columns;
  for (const FieldPath& path : operands) {
    const FieldHistory& history = fields.at(path);
    if (history.all.numbers() == 0 || path == field) continue;
    Numbers& column = columns.emplace_back(&path, Numbers(own.size(), std::nan(""))).second;
    for (const RowValue& value : history.rows) {
      if (const auto place = places.find(value.record()); place != places.end())
        column[place->second] = value.number;
    }
  }
  Identity identity{.field = field, .tolerance = unit * kHalfUnit};
  const auto largest =
      std::ranges::max_element(own, {}, [](double number) { return std::fabs(number); }) - own.begin();
  for (const auto& [left, column] : columns) {
    const double ratio = own[largest] / column[largest];
    for (int digits = 1; digits <= kDigitsOfConstant && std::isnormal(ratio); ++digits) {
      const double place = std::pow(10.0, std::floor(std::log10(std::fabs(ratio))) + 1 - digits);
      identity.constant = std::round(ratio / place) * place;
      if (!HoldsIn(identity, own, column, nullptr)) continue;
      identity.constant = std::stod(fmt::format("{:.{}g}", ratio, digits));
      identity.left = *left;
      return identity;
    }
  }
  identity.constant = 1;
  for (const auto& [left, left_column] : columns) {
    for (const auto& [right, right_column] : columns) {
      for (const char operation : {'*', '+', '-', '/'}) {
        identity.operation = operation;
        if (left == right || !HoldsIn(identity, own, left_column, &right_column)) continue;
        std::tie(identity.left, identity.right) = std::pair(*left, *right);
        return identity;
      }
    }
  }
  return std::nullopt;
}

void LearnIdentities(std::vector<Identity>& known, const Lesson& lesson) {
  std::erase_if(known, [&](Identity& one) {
    if (std::ranges::any_of(one.Fields(), lesson.in_doubt)) return false;
    const Rate agreeing = one.Agreeing(lesson.rows);
    one.batches += agreeing.total >= kValuesForShare ? 1 : 0;
    return agreeing.total >= kValuesForShare && agreeing.share() < kNearlyAll;
  });
  if (!lesson.study) return;
  std::vector<FieldPath> measures;
  for (const FieldPath* path : lesson.Studied([](const FieldPath& one, const FieldHistory& history) {
         return RoleOf(one, history) == Role::kMeasure;
       }))
    measures.push_back(*path);
  for (const FieldPath& path : measures) {
    const auto has_it = [&](const Identity& one) { return std::ranges::count(one.Fields(), path) != 0; };
    if (std::ranges::any_of(known, has_it)) continue;
    const double unit = std::pow(10.0, std::min(FinestGrain(lesson.fields.at(path).all, 0).value_or(0), 0));
    if (std::optional<Identity> found = FindIdentity(lesson.fields, path, unit, measures))
      known.push_back(std::move(*found));
  }
}

}  // namespace weir::detect
