#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "detect/history.h"

namespace weir::detect {

// What a field's values are for. Only measures have a unit, a sum or a level.
enum class Role { kUnknown, kId, kCode, kCategory, kMeasure, kCalendar, kClock, kText };

std::string_view Name(Role role);
Role RoleOf(const FieldPath& path, const FieldHistory& history);
// Whether the last word of the name says that the field names a thing: order_id, zipCode, InvoiceNo.
bool IsNamedAsLabel(const FieldPath& path);
bool NamesMonthsOrDays(const profile::FieldProfile& field);

// Whether the field draws on a settled set of values.
bool IsCategory(const FieldHistory& history);
// Whether each batch has had its values once each.
bool IsUnique(const FieldHistory& history);

// The words of a path in small letters, whether symbols or capitals part them.
std::vector<std::string> WordsOf(std::string_view path);

}  // namespace weir::detect
