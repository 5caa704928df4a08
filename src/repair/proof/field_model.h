#pragma once

#include "repair/proof/number_model.h"
#include "repair/proof/time_model.h"

namespace weir::repair {

// What history says of one value of any type. The history must outlive it.
class FieldModel {
 public:
  FieldModel(const detect::FieldHistory& history, Time now, bool day_first)
      : history(history), numbers(history), times(history, now, day_first) {}

  bool numeric() const { return !numbers.empty() && history.all.numbers() * 2 > history.all.scalars(); }
  const profile::Value* Known(const Json& value) const;  // Null unless the field has few, and this is one.

  // Whether history would call it genuine: of the field's type, and like its values.
  bool Admits(const Json& value) const;
  // A logarithm, to compare with another value's. It leaves digits out, which a repair may have computed.
  double Chance(const Json& value) const;

  const detect::FieldHistory& history;
  const NumberModel numbers;
  const TimeModel times;

 private:
  bool HasTypeOf(const Json& value) const;
  double ChanceOfText(const Json& value) const;
};

}  // namespace weir::repair
