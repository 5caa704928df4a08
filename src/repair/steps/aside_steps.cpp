// The steps that send records to a side stream.

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

constexpr size_t kMaxDedupeKeys = 10'000'000;

// Nothing when a key field has no value: records without a key are not repeats of each other.
std::optional<std::string> DedupeKey(const Json& record, const std::vector<FieldPath>& by) {
  if (by.empty()) return record.Dump();
  std::string key;
  for (const FieldPath& field : by) {
    const Json* value = expr::Follow(record, field.steps());
    if (value == nullptr || value->is_null() || *value == Json("")) return std::nullopt;
    value->AppendTo(key);
    key += ',';
  }
  return key;
}

}  // namespace

Step ParseRoute(const Setting& setting) {
  setting.AllowKeys({"to", "reason"});
  const std::string stream = ParseStreamName(setting.Require("to"));
  const std::string reason = setting["reason"] ? setting["reason"].AsString() : "a repair routes it aside";
  Step step{.description = "route records aside to " + stream};
  step.start = [=]() -> Editor {
    return [=](Row& row, const expr::Place&) { SendAside(row, stream, reason); };
  };
  return step;
}

Step ParseDedupe(const Setting& setting) {
  setting.AllowKeys({"by", "to"});
  const std::string stream = setting["to"] ? ParseStreamName(setting["to"]) : "duplicates";
  std::vector<FieldPath> by;
  for (const Setting& field : setting["by"].Items()) {
    by.push_back(field.AsField());
    if (!expr::ScopeOf(by.back()).is_root()) field.Refuse("a key cannot repeat within a record");
  }
  const std::string what =
      by.empty() ? "an earlier record" : "an earlier " + Join(setting["by"].AsStrings(), ", ");
  Step step{.description = fmt::format("route records that repeat {} aside to {}", what, stream),
            .reads = by,
            .reads_all = by.empty()};
  step.start = [=]() -> Editor {
    // With 128 bits, no two different records of a batch share a hash in practice.
    return [=, seen = std::set<std::pair<uint64_t, uint64_t>>()](Row& row, const expr::Place&) mutable {
      const std::optional<std::string> key = DedupeKey(row.value, by);
      if (!key) return;
      if (!seen.emplace(Hash64(*key, 1), Hash64(*key, 2)).second)
        SendAside(row, stream, "it repeats " + what);
      if (seen.size() > kMaxDedupeKeys) {
        Fail(ErrorCode::kInvalid, "dedupe takes at most {} in a batch; resend it in parts",
             Count(kMaxDedupeKeys, "different record"));
      }
    };
  };
  return step;
}

}  // namespace weir::repair
