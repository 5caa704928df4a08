#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "detect/finding.h"
#include "time/time.h"

namespace weir::profile {
struct Profile;
}

namespace weir::detect {

// A record that is kept out of deliveries, and why.
struct Stray {
  uint64_t index = 0;  // Record::index
  uint64_t line = 0;
  std::string reason;
};

struct BatchRef {
  Sequence sequence;  // Rises from batch to batch. Zero for history that is not in the log.
  std::string name;
  std::optional<Time> date;  // From its name. Without one, the feed's time field or `arrived` dates it.
  Time arrived;
  // A piece of a stream, such as one request, and not a whole file. Its records are judged one by
  // one at once, and its statistics in windows that span pieces.
  bool stream = false;
  int32_t partition = -1;  // Of a piece from Kafka. Partitions are in no order among themselves.

  // Unreadable records that the caller took out before the reader: their number, and the first few.
  uint64_t unreadable_count = 0;
  std::vector<Stray> unreadable;
  std::vector<Finding> known;  // Changes that the caller has found in it, and the detectors may miss.
};

struct Inspection {
  Time time;             // The batch's.
  uint64_t records = 0;  // Readable ones.
  uint64_t unreadable = 0;
  std::vector<Finding> findings;  // Changes that begin here, and the ends of earlier ones.
  std::vector<Finding> ongoing;   // Changes reported before that this batch shows too.
  // For a piece of a partition: each open change that it shows, by the key under which that was reported,
  // with the place where it showed this time.
  std::vector<std::pair<std::string, Finding>> shown;
  std::vector<Stray> strays;  // Readable records that `tolerate` sets aside instead of holding.
  std::shared_ptr<const profile::Profile> profile;  // Without the text of sensitive values.
};

// The part of a feed that an incident is about.
struct Scope {
  bool whole_batch = false;  // Then every field is in it.
  std::vector<FieldPath> fields;
};

}  // namespace weir::detect
