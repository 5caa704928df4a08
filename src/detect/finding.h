#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"
#include "base/ids.h"
#include "base/json.h"
#include "base/setting.h"
#include "detect/detail.h"

namespace weir::detect {

enum class Kind {
  kFieldAdded,
  kFieldRemoved,
  kFieldRenamed,
  kTypeChanged,
  kShapeChanged,
  kFormatChanged,
  kUnitChanged,
  kWentEmpty,
  kWentZero,
  kNullRateChanged,
  kPlaceholder,
  kPrecisionLost,
  kTimeShifted,
  kValuesChanged,
  kDistributionChanged,
  kCardinalityChanged,
  kStuck,
  kFieldsSwapped,
  kVolumeChanged,
  kDuplicates,
  kStale,
  kSegmentMissing,
  kRuleViolated,
  kSizeChanged,
  kLayoutChanged,
  kUnreadable,
  kSourceFailed,
  kBacklogExpiring,  // Kafka may delete messages that a product has yet to get.
  kRepairEnded,      // The producer has gone back, so a repair no longer applies.
  kCheckFailed,      // A check could not run.
};

enum class Severity { kInfo, kWarning, kBreaking };

std::string_view Name(Kind kind);  // "field_added"
std::string_view Name(Severity severity);
std::optional<Kind> ParseKind(std::string_view name);
std::optional<Severity> ParseSeverity(std::string_view name);

struct Finding {
  Kind kind = Kind::kFieldAdded;
  Severity severity = Severity::kInfo;
  std::optional<FieldPath> field;  // Nothing for a whole batch.
  std::optional<FieldPath> to;     // A rename's new path.
  std::vector<FieldPath> related;  // Further fields in doubt, such as the others that a rule reads.
  std::string subject;             // What tells it from others of its kind and field: a rule's name, say.

  // Where the change began. In a stream that may lie before the batch that revealed it.
  std::string batch;
  Sequence sequence;
  uint64_t line = 0;  // 0 if no single record began it.

  std::string message;  // A sentence that names the change. It holds no value of a sensitive field.
  std::string expected;
  std::string observed;
  bool ended = false;  // This is the `info` that says the change is over.
  Detail detail;

  // The same for every sighting of one change, and for its end.
  std::string Key() const;
  // `field` and `related`. Empty for a whole batch, which concerns every reader.
  std::vector<FieldPath> Fields() const;
};

Json ToJson(const Finding& finding);
Finding FindingFromJson(const Json& json);
inline void FromJson(const Json& json, Finding& finding) { finding = FindingFromJson(json); }

// A `severity:` list of a feed or a product. The last entry that matches wins.
class SeverityOverrides {
 public:
  static SeverityOverrides Parse(const Setting& severity);
  Severity For(const Finding& finding) const;

 private:
  struct Entry {
    std::optional<FieldPath> field;
    std::optional<Kind> kind;
    Severity severity = Severity::kInfo;
  };
  std::vector<Entry> entries_;
};

}  // namespace weir::detect
