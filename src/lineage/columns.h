#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"

// Catalogs spell one column in several ways. These compare them loosely, because matching too much holds a
// product while matching too little lets bad data through.
namespace weir::lineage {

// Without bracketed tokens: `[version=2.0].[type=A].a.[type=string].b` and `a[].b` both give `a.b`.
std::string Dotted(std::string_view column);
std::string Dotted(const FieldPath& field);  // Ends at a map, whose keys no catalog lists.

// Whether one is the other or lies below it, in any spelling and letter case.
bool ColumnsOverlap(std::string_view a, std::string_view b);

// `.b.c` for `a.b.c` below `a`. Empty if it is not below.
std::string PathBelow(std::string_view column, std::string_view outer);

// Whether a loader may have made this column of that field: `order_id` of `orderId`, `a__b` of `a.b`, or
// `payload.a` of `a`.
bool MayBeLoadedFrom(std::string_view column, std::string_view field);

// Whether a schema accounts for the column: it lists it, something below it, or a parent whose inside it
// does not describe.
bool SchemaLists(const std::vector<std::string>& fields, std::string_view column);

bool IsCovered(std::string_view column, const std::vector<std::string>& columns);  // It is at or below one.

// The innermost fields of a schema that no edge leads to. Catalogs write nothing for a column that they
// cannot trace.
std::vector<std::string> UntracedColumns(const std::vector<std::string>& fields,
                                         const std::vector<std::string>& traced);

}  // namespace weir::lineage
