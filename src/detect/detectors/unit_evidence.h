#pragma once

#include "detect/detectors/detectors.h"

// A storm can make numbers larger, but only a new unit also moves the place of their last digit:
// 3, 12 and 40 become 3000, 12000 and 40000, never 3187. These tests weigh both.
namespace weir::detect {

struct UnitShift {
  int power = 0;  // Of ten.
  bool sure = false;
  profile::Occurrences changed;
  double low = 0;  // The sizes of the changed values.
  double high = 0;

  void Add(const profile::Magnitude& magnitude);
};

// The whole batch has moved, against the spread between past batches.
std::optional<UnitShift> ShiftOfAll(const FieldCase& c);
// Some values are far likelier as old ones times a power of ten than as they stand.
std::optional<UnitShift> ShiftOfSome(const FieldCase& c);

// How much likelier a kind of number is in another unit than in the field's own.
struct UnitOdds {
  int power = 0;
  double odds = 0;
};
// For each of `now`'s magnitudes, under the likeliest larger power of ten, or smaller one.
std::vector<UnitOdds> OddsOfOtherUnit(const profile::FieldProfile& past, const profile::FieldProfile& now,
                                      bool larger);
// Whether `now` has a kind of number that `past` hardly ever had. It is quick, and mostly false.
bool HasRareNumber(const profile::FieldProfile& past, const profile::FieldProfile& now);

}  // namespace weir::detect
