#include "detect/options.h"

namespace weir::detect {
namespace {

std::vector<FieldPath> ParseFieldList(const Setting& list) {
  std::vector<FieldPath> fields;
  for (const Setting& item : list.Items()) fields.push_back(item.AsField());
  return fields;
}

}  // namespace

std::vector<std::string> OptionKeys() {
  return {"time", "every", "segment_by", "rules", "sensitive", "tolerate", "severity"};
}

Options ParseOptions(const Setting& feed) {
  Options options;
  if (feed["time"]) options.time = feed["time"].AsField();
  if (feed["every"]) {
    options.every = feed["every"].AsDuration();
    if (*options.every <= Duration::zero()) feed["every"].Refuse("must be longer than zero, such as 1d");
  }
  options.segment_by = ParseFieldList(feed["segment_by"]);
  for (const Setting& rule : feed["rules"].Entries()) options.rules.push_back({rule.key(), rule.AsString()});
  options.sensitive = ParseFieldList(feed["sensitive"]);
  if (feed["tolerate"]) options.tolerate = feed["tolerate"].AsFraction();
  options.severity = SeverityOverrides::Parse(feed["severity"]);
  return options;
}

}  // namespace weir::detect
