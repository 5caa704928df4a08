#include "detect/parse_options.h"

#include <algorithm>

#include "detect/checks/checks.h"
#include "detect/contract/declared_checks.h"

namespace weir::detect {
namespace {

std::vector<FieldPath> ParseFieldList(const Setting& list) {
  std::vector<FieldPath> fields;
  for (const Setting& item : list.Items()) fields.push_back(item.AsField());
  return fields;
}

}  // namespace

std::vector<std::string> OptionKeys() {
  std::vector<std::string> keys = {"time",  "every",     "key",      "arrives",  "event_type", "segment_by",
                                   "rules", "sensitive", "tolerate", "severity", "calendar"};
  for (std::string& key : schema::DeclaredKeys()) keys.push_back(std::move(key));
  return keys;
}

Options ParseOptions(const Setting& feed) {
  Options options;
  if (feed["time"]) options.time = feed["time"].AsField();
  if (feed["every"]) {
    options.every = AsDuration(feed["every"]);
    if (*options.every <= Duration::zero()) feed["every"].Refuse("must be longer than zero, such as 1d");
  }
  options.excused = ExcusedDays::Parse(feed["calendar"]);
  options.known.key = ParseFieldList(feed["key"]);
  if (feed["arrives"]) {
    const std::string name = feed["arrives"].AsChoice({kArrivesNames.begin(), kArrivesNames.end()});
    options.known.arrives =
        static_cast<Arrives>(std::ranges::find(kArrivesNames, name) - kArrivesNames.begin());
  }
  if (feed["event_type"]) options.known.event_type = feed["event_type"].AsField();
  for (const char* key : {"key", "event_type"}) {
    if (std::ranges::any_of(ParseFieldList(feed[key]), &FieldPath::repeats))
      feed[key].Refuse("must name fields that a record has once, and none inside an array or a map");
  }
  options.segment_by = ParseFieldList(feed["segment_by"]);
  for (const Setting& rule : feed["rules"].Entries()) options.rules.push_back(ParseRule(rule));
  options.sensitive = ParseFieldList(feed["sensitive"]);
  if (feed["tolerate"]) options.tolerate = feed["tolerate"].AsFraction();
  options.severity = SeverityOverrides::Parse(feed["severity"]);
  options.declared = schema::ParseDeclared(feed);
  if (options.declared.contract) ApplyContract(*options.declared.contract, options);
  return options;
}

}  // namespace weir::detect
