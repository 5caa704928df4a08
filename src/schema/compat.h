#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/change.h"
#include "schema/source.h"

namespace weir::schema {

// A registry's compatibility level.
struct Mode {
  bool backward = true;
  bool forward = false;
  bool transitive = false;  // Against every old schema, and not only the latest.

  bool Checks(Direction direction) const { return direction == Direction::kBackward ? backward : forward; }
};

std::string Name(Mode mode);            // "FULL_TRANSITIVE"
Mode ParseMode(std::string_view name);  // In either case. Throws Error(kInvalid).
std::string Guarantee(Mode mode);       // What the mode asks, as a clause.

struct Comparison {
  std::vector<Change> changes;        // The worst first.
  std::vector<std::string> compared;  // The old schemas that the mode looks at.
  // The latest old schema's fields, those of them that the new one lacks, and those marked deprecated.
  std::vector<FieldPath> fields;
  std::vector<FieldPath> dropped;
  std::vector<FieldPath> deprecated;
  std::vector<FieldPath> zero_is_unset;  // The new schema's proto3 fields without presence.

  Change::Rating verdict() const;  // The worst.
};

// `versions` is oldest first, and not empty. A reader that fails in a direction which `mode` leaves
// out is a hazard. `message` narrows a Protobuf file to one message. Throws Error(kInvalid) for a
// schema that doesn't parse, and for schemas in different languages.
Comparison Compare(const std::vector<Source>& versions, const Source& next, Mode mode,
                   const std::string& message = {});

Outline OutlineOf(const Source& source, const std::string& message = {});

}  // namespace weir::schema
