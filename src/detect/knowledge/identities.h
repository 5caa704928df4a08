#pragma once

#include <optional>
#include <vector>

#include "detect/knowledge/lesson.h"

namespace weir::detect {

// How a field has followed from others in each of the latest records: total = price * quantity.
struct Identity {
  FieldPath field;
  FieldPath left;
  char operation = '*';            // One of + - * /
  std::optional<FieldPath> right;  // Without it, `constant`.
  double constant = 1;
  double tolerance = 0;
  uint32_t batches = 0;  // That have borne it out since it was found.

  std::vector<FieldPath> Fields() const;
  double Compute(double left_number, double right_number) const;
  bool Agrees(double expected, double number) const;
  Rate Agreeing(
      const RowTable& rows) const;  // Among the rows that have all of its numbers, and not only zeros.
  std::string Sql() const;          // What `field` equals.
  void Transfer(profile::Serializer& serializer);
};

// One among the `operands`, by the rows that their histories keep. `unit` is that of the field's last digit.
std::optional<Identity> FindIdentity(const FieldHistories& fields, const FieldPath& field, double unit,
                                     const std::vector<FieldPath>& operands);

void LearnIdentities(std::vector<Identity>& known, const Lesson& lesson);

}  // namespace weir::detect
