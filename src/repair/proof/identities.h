#pragma once

#include <optional>
#include <string>

#include "detect/memory.h"

namespace weir::repair {

// How a field has followed from others in each of the latest records: total = price * quantity.
struct Identity {
  FieldPath left;
  char operation = '*';            // One of + - * /
  std::optional<FieldPath> right;  // Without it, `constant`.
  double constant = 1;
  double tolerance = 0;

  std::optional<double> Expected(const Json& record) const;
  bool Agrees(double expected, double number) const;
  std::string Sql() const;
};

// The first of the fields that may bear witness: history has their rows, and no finding concerns them.
std::vector<FieldPath> SoundFields(const detect::Memory& memory,
                                   const std::vector<detect::Finding>& findings);

// One among those fields, if there is any. `unit` is that of the field's last digit.
std::optional<Identity> FindIdentity(const detect::Memory& memory, const FieldPath& field, double unit,
                                     const std::vector<FieldPath>& sound);

}  // namespace weir::repair
