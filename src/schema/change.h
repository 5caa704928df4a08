#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "schema/outline.h"
#include "schema/source.h"

namespace weir::schema {

// In the registry's sense.
enum class Direction {
  kBackward,  // A reader on the new schema reads data written with an old one.
  kForward,   // A reader on an old schema reads data written with the new one.
};

// One difference between an old schema and a new one. docs/schemas.md lists the kinds.
struct Change {
  enum class Kind {
    kFieldAdded,
    kFieldRemoved,
    kFieldRenamed,
    kTypeChanged,
    kNameChanged,
    kValuesChanged,
    kAliasAmbiguous,
    kNumberChanged,
    kOneofChanged,
    kMessageMissing,
    kRequiredChanged,
    kConstraintChanged,
    kExtraFieldsChanged,
    kRenameHidden,
    kNumberWidened,
    kNumberNarrowed,
    kPrecisionLost,
    kUnitChanged,
    kMeaningChanged,
    kBecameNullable,
    kDefaultChanged,
    kPresenceLost,
    kDeprecated,
    kDeprecatedInUse,
    kSubjectUnchecked,
    kHazardsUnchecked,
  };
  enum class Rating {
    kSafe,
    kHazard,  // Legal, and may still hurt.
    kUndecided,
    kIncompatible,
  };

  Kind kind = Kind::kTypeChanged;
  Rating verdict = Rating::kSafe;
  std::optional<Direction> direction;  // Set when a reader fails, or may.
  FieldPath path;                      // As the old schema has it, if it does.
  std::optional<FieldPath> to;         // A rename's new path.
  std::string within;                  // The Protobuf message where the path starts, if there are several.
  std::string before;
  std::string after;
  int32_t number = 0;                // A Protobuf field's.
  std::string detail;                // What else the wording needs; it depends on the kind.
  std::optional<Json> example;       // A document that the writer's schema allows and the reader's refuses.
  bool was_open = false;             // The writer's object allows the field undeclared, with any value.
  std::vector<std::string> against;  // The old schemas.
};

std::string_view Name(Change::Kind kind);       // "field_added"
std::string_view Name(Change::Rating verdict);  // "safe", "hazard", "undecided", "incompatible"
std::string_view Name(Direction direction);     // "backward", "forward"

// The differences that someone who reads records by field name would notice. All are safe or hazards.
std::vector<Change> CompareOutlines(const Outline& before, const Outline& after);

// A change in words.
std::string WhatChanged(const Change& change);                     // A clause, with no full stop.
std::string Consequence(const Change& change, Language language);  // Who fails to read what, or gets hurt.
std::string SafeWay(const Change& change, Language language);      // Empty for a safe change.

}  // namespace weir::schema
