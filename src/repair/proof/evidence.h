#pragma once

#include <optional>
#include <string>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::repair {

// From the worst to the best. docs/proof.md says what earns each.
enum class Grade { kAgainst, kNone, kStatistical, kExact };

std::string_view Name(Grade grade);

// Why the values that a repair gives a field are right, or may not be.
struct Evidence {
  Grade grade = Grade::kNone;
  std::string reason;              // A sentence. It quotes no value of a sensitive field.
  std::string question;            // What the producer could settle, if the data cannot.
  bool loss = false;               // It is against the repair only as long as no step says `lossy`.
  bool rounds = false;             // To the resolution that the field always had.
  std::optional<FieldPath> field;  // Nothing for whole records.
  std::string because;             // What the author of a step on the field says.

  bool proved() const { return grade >= Grade::kStatistical; }
  bool passes() const { return proved() || (grade == Grade::kNone && !because.empty()); }
  // Why it does not pass, and what to do.
  std::string Problem() const;
};

Evidence Exact(std::string reason);
Evidence Statistical(std::string reason);
Evidence Unproved(std::string reason, std::string question);
Evidence Against(std::string reason);
Evidence Loss(std::string reason);

// Without `question` and `loss`, which matter only while it is weighed.
Json ToJson(const Evidence& evidence);
void FromJson(const Json& json, Evidence& evidence);

}  // namespace weir::repair
