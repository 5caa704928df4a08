#pragma once

#include "schema/contract.h"

// The parts of ParseContract. Each adds to the contract what it enforces, and lists what it does not.
namespace weir::schema {

// A custom property, because the standard can't say of a record's own key that it may be null but not absent.
inline constexpr std::string_view kAlwaysPresent = "alwaysPresent";

void ReadProperties(const Setting& owner, const FieldPath& path, Contract& contract);
void ReadTypeOptions(const Setting& options, ContractField& field, Contract& contract);
// `owner` is a property at `path`, or the schema object.
void ReadQuality(const Setting& owner, const FieldPath& path, Contract& contract);
void AddEnumeration(const Setting& entries, const FieldPath& path, Contract& contract);
void AddUniqueness(std::vector<FieldPath> fields, std::string_view clause, Contract& contract);

// The key that a property has in records.
std::string PhysicalName(const Setting& property);
// The path of `owner`'s property that has this name or physical name.
FieldPath PropertyPath(const Setting& owner, const FieldPath& path, const std::string& name);
void ListUnenforced(const Setting& clause, const FieldPath& path, std::string why, Contract& contract);
// Lists the keys of `map` that are not among the space-separated `known`, since one may be a slip.
void ListUnknownKeys(const Setting& map, const FieldPath& path, std::string_view known, Contract& contract);

}  // namespace weir::schema
