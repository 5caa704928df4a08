#include "repair/proof/field_model.h"

#include <algorithm>
#include <cmath>

#include "profile/profiler.h"

namespace weir::repair {
namespace {

constexpr double kChanceOfForeignValue = -40;

}  // namespace

const profile::Value* FieldModel::Known(const Json& value) const {
  return history.all.FindValue(profile::Identify(value.text()).hash);
}

bool FieldModel::HasTypeOf(const Json& value) const {
  const profile::FieldProfile& all = history.all;
  if (value.is_array() || value.is_object())
    return all.count(value.is_array() ? profile::kArray : profile::kObject) != 0;
  if (value.is_bool()) return all.count(profile::kBool) != 0;
  if (value.is_number()) return all.count(profile::kNumber) != 0 || (!all.typed && all.numbers() != 0);
  if (NumberIn(value)) return all.count(profile::kNumberText) != 0;
  return all.count(profile::kText) != 0 || times.Read(value).has_value();
}

bool FieldModel::Admits(const Json& value) const {
  if (!HasTypeOf(value)) return false;
  if (value.text().empty() || Known(value) != nullptr) return true;
  if (const std::optional<double> number = NumberIn(value)) return numbers.HasHad(*number);
  return detect::ChanceOfNewValue(history.all) > 0.02;
}

double FieldModel::Chance(const Json& value) const {
  const profile::FieldProfile& all = history.all;
  if (!HasTypeOf(value)) return kChanceOfForeignValue;
  if (const std::optional<double> number = NumberIn(value); number && !numbers.empty()) {
    if (*number != 0) return numbers.ChanceWithin(*number, std::fabs(*number));
    return std::log((static_cast<double>(all.zeros.count) + 0.1) / static_cast<double>(all.numbers()));
  }
  if (const std::optional<double> time = times.empty() ? std::nullopt : times.Read(value))
    return times.Chance(*time);
  return value.text().empty() ? 0 : ChanceOfText(value);
}

double FieldModel::ChanceOfText(const Json& value) const {
  const profile::FieldProfile& all = history.all;
  if (const profile::Value* known = Known(value))
    return std::log(
        detect::Ratio(static_cast<double>(known->occurrences.count), static_cast<double>(all.scalars())));
  const auto texts = static_cast<double>(all.count(profile::kText));
  const uint32_t traits = profile::TraitsOf(value.text());
  double chance = value.text().size() < all.length.low || value.text().size() > all.length.high
                      ? -std::log(texts + 1)
                      : 0;
  for (size_t i = 0; i < profile::kTraitCount; ++i) {
    const double share = (static_cast<double>(all.traits[i].count) + 0.5) / (texts + 1);
    chance += std::log((traits >> i & 1U) != 0 ? share : 1 - share) / 2;  // Traits come in pairs and more.
  }
  return chance + std::log(detect::ChanceOfNewValue(all));
}

}  // namespace weir::repair
