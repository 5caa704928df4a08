#include "repair/proof/identities.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "expr/expression.h"
#include "repair/proof/figure.h"
#include "repair/proof/values.h"

namespace weir::repair {
namespace {

constexpr size_t kMostWitnesses = 60;
constexpr size_t kValuesToKnowIdentity = 12;

using Column = std::vector<double>;  // NaN where a record has no number.

double Compute(double left, char operation, double right) {
  if (operation == '+') return left + right;
  if (operation == '-') return left - right;
  return operation == '*' ? left * right : left / right;
}

// `right` is null for the identity's constant.
bool HoldsIn(const Identity& identity, const Column& own, const Column& left, const Column* right) {
  std::set<double> distinct;
  for (size_t i = 0; i < own.size(); ++i) {
    const double expected =
        Compute(left[i], identity.operation, right != nullptr ? (*right)[i] : identity.constant);
    if (std::isnan(own[i]) || std::isnan(left[i]) || (right != nullptr && std::isnan((*right)[i]))) continue;
    if (std::isnan(expected) && own[i] == 0) continue;  // Nothing of nothing.
    if (!identity.Agrees(expected, own[i])) return false;
    distinct.insert(own[i]);
  }
  return distinct.size() >= kValuesToKnowIdentity;
}

std::optional<double> NumberAt(const Json& record, const FieldPath& path) {
  const std::vector<const Json*> values = ValuesAt(record, path);
  return values.size() == 1 ? NumberIn(*values.front()) : std::nullopt;
}

}  // namespace

std::optional<double> Identity::Expected(const Json& record) const {
  const std::optional<double> a = NumberAt(record, left);
  const std::optional<double> b = right ? NumberAt(record, *right) : constant;
  const double expected = a && b ? Compute(*a, operation, *b) : std::nan("");
  return std::isfinite(expected) ? std::optional(expected) : std::nullopt;
}

bool Identity::Agrees(double expected, double number) const {
  return std::fabs(expected - number) <= tolerance + 1e-12 * std::fabs(number);
}

std::string Identity::Sql() const {
  if (!right && constant == 1) return expr::SqlName(left);
  return fmt::format("{} {} {}", expr::SqlName(left), operation,
                     right ? expr::SqlName(*right) : fmt::format("{}", constant));
}

std::optional<Identity> FindIdentity(const detect::Memory& memory, const FieldPath& field, double unit,
                                     const std::vector<FieldPath>& sound) {
  const auto known = memory.fields.find(field);
  if (known == memory.fields.end()) return std::nullopt;
  std::unordered_map<uint64_t, size_t> places;
  Column own;
  for (const detect::RowValue& value : known->second.rows) {
    if (places.emplace(value.record(), own.size()).second) own.push_back(value.number);
  }
  if (own.size() < kValuesToKnowIdentity) return std::nullopt;
  std::vector<std::pair<const FieldPath*, Column>> operands;
  for (const FieldPath& path : sound) {
    const detect::FieldHistory& history = memory.fields.at(path);
    if (history.all.numbers() == 0 || path == field) continue;
    Column& column = operands.emplace_back(&path, Column(own.size(), std::nan(""))).second;
    for (const detect::RowValue& value : history.rows) {
      if (const auto place = places.find(value.record()); place != places.end())
        column[place->second] = value.number;
    }
  }
  const double tolerance = unit * 0.501;
  const auto largest =
      std::ranges::max_element(own, {}, [](double number) { return std::fabs(number); }) - own.begin();
  for (const auto& [left, column] : operands) {
    const double ratio = own[largest] / column[largest];
    for (int digits = 1; digits <= 6 && std::isnormal(ratio); ++digits) {
      Identity identity{*left, '*', std::nullopt, std::stod(fmt::format("{:.{}g}", ratio, digits)),
                        tolerance};
      if (HoldsIn(identity, own, column, nullptr)) return identity;
    }
  }
  for (const auto& [left, left_column] : operands) {
    for (const auto& [right, right_column] : operands) {
      for (const char operation : {'*', '+', '-', '/'}) {
        if (left == right ||
            !HoldsIn({.operation = operation, .tolerance = tolerance}, own, left_column, &right_column))
          continue;
        return Identity{*left, operation, *right, 1, tolerance};
      }
    }
  }
  return std::nullopt;
}

std::vector<FieldPath> SoundFields(const detect::Memory& memory,
                                   const std::vector<detect::Finding>& findings) {
  std::set<FieldPath> in_doubt;
  for (const detect::Finding& finding : findings) {
    if (finding.field) in_doubt.insert(*finding.field);
    if (finding.to) in_doubt.insert(*finding.to);
  }
  std::vector<FieldPath> sound;
  for (const auto& [path, history] : memory.fields) {
    FieldPath above = path;
    while (!above.is_root() && !in_doubt.contains(above)) above = above.Parent();
    if (above.is_root() && !history.rows.empty() && history.all.Distinct() > 1 &&
        sound.size() < kMostWitnesses)
      sound.push_back(path);
  }
  return sound;
}

}  // namespace weir::repair
