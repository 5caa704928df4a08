#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/excused_days.h"
#include "detect/finding.h"
#include "detect/knowledge/declared.h"
#include "schema/declared.h"
#include "time/time.h"

namespace weir::detect {

// SQL that the user named, checked when the configuration is read.
struct NamedSql {
  std::string name;
  std::string sql;
};

// How one feed is judged. The defaults need no configuration.
struct Options {
  std::optional<FieldPath> time;
  std::optional<Duration> every;
  ExcusedDays excused;
  DeclaredKnowledge known;
  std::vector<FieldPath> segment_by;
  std::vector<NamedSql> rules;
  std::vector<FieldPath> sensitive;
  double tolerate = 0;
  std::optional<Duration> patience;  // The longest that a stream's suspect records wait for evidence.
  SeverityOverrides severity;
  schema::Declared declared;

  // From the rest of the configuration.
  std::vector<NamedSql> metrics;
  std::vector<FieldPath> used;  // What products name. One that never arrives is a finding.
};

}  // namespace weir::detect
