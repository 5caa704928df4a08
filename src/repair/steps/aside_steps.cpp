// The steps that send records to a side stream.

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "repair/row_spool.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

constexpr size_t kMaxDedupeKeys = 10'000'000;

// With 128 bits, no two different records of a batch share a hash in practice.
using RecordHash = std::pair<uint64_t, uint64_t>;

RecordHash HashOfRecord(std::string_view text) { return {Hash64(text, 1), Hash64(text, 2)}; }

void RequireFewEnough(size_t different_records) {
  if (different_records <= kMaxDedupeKeys) return;
  Fail(ErrorCode::kInvalid, "dedupe takes at most {} in a batch; resend it in parts",
       Count(kMaxDedupeKeys, "different record"));
}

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

// A batch in which every record came `copies` times. Of a record that the feed itself has twice, two stay.
class UncopiedRows final : public Rows {
 public:
  UncopiedRows(int64_t copies, std::string stream, const Step& step, std::unique_ptr<Rows> rows,
               const Workspace& workspace)
      : copies_(copies),
        stream_(std::move(stream)),
        reason_(fmt::format("every record of its batch came {} times", copies)),
        when_(step.when),
        schema_ids_(step.schema_ids),
        rows_(std::move(rows)),
        waiting_(workspace) {}

  bool Next(Row& row) override {
    if (rows_) Survey();
    bool chosen = false;
    if (!waiting_.Take(row, chosen)) return false;
    if (chosen && all_copied_ && !Stays(row)) SendAside(row, stream_, reason_);
    return true;
  }

 private:
  void Survey() {
    RecordHash previous;
    int64_t position = 0;
    for (Row row; rows_->Next(row); row = Row()) {
      const bool chosen = IsChosen(row, schema_ids_, when_);
      const std::string text = row.value.Dump();
      waiting_.Put(std::move(row), text, chosen);
      if (!chosen) continue;
      const RecordHash hash = HashOfRecord(text);
      ++counts_[hash];
      RequireFewEnough(counts_.size());
      if (position++ % copies_ != 0 && hash != previous) row_by_row_ = false;
      previous = hash;
    }
    rows_.reset();
    all_copied_ = std::ranges::all_of(counts_, [&](const auto& one) { return one.second % copies_ == 0; });
  }

  bool Stays(const Row& row) {
    if (row_by_row_) return taken_++ % copies_ == 0;
    return (counts_[HashOfRecord(row.value.Dump())] -= copies_) >= 0;
  }

  int64_t copies_;
  std::string stream_;
  std::string reason_;
  std::optional<expr::Expression> when_;
  std::vector<int64_t> schema_ids_;
  std::unique_ptr<Rows> rows_;  // Null after the first pass.

  RowSpool waiting_;
  std::map<RecordHash, int64_t> counts_;
  bool all_copied_ = false;
  bool row_by_row_ = true;  // Each record's copies follow it at once.
  int64_t taken_ = 0;
};

Step UncopyingStep(const Setting& setting, const std::string& stream) {
  if (setting.Has("by")) setting["by"].Refuse("`copies` compares whole records, so it takes no `by`");
  const int64_t copies = setting.Require("copies").AsInt();
  if (copies < 2) setting["copies"].Refuse("must be 2 or more: how many times every record came");
  Step step{.description = fmt::format(
                "keep one in {} copies of each record, and route the others aside to {}", copies, stream),
            .reads_all = true};
  step.wrap = [copies, stream](const Step& self, std::unique_ptr<Rows> rows, const Workspace& workspace) {
    return std::make_unique<UncopiedRows>(copies, stream, self, std::move(rows), workspace);
  };
  return step;
}

}  // namespace

Step ParseRoute(const Setting& setting) {
  setting.AllowKeys({"to", "reason"});
  const std::string stream = ParseStreamName(setting.Require("to"));
  const std::string reason = setting["reason"] ? setting["reason"].AsString() : "a repair routes it aside";
  Step step{.description = "route records aside to " + stream, .sets_aside = true};
  step.start = [=]() -> Editor {
    return [=](Row& row, const expr::Place&) { SendAside(row, stream, reason); };
  };
  return step;
}

Step SparingStep(Step step) {
  step.description += ", sparing the records";
  step.spares = true;
  if (step.is_program()) return step;
  step.start = []() -> Editor { return [](Row& row, const expr::Place&) { row.spared = true; }; };
  return step;
}

Step ParseDedupe(const Setting& setting) {
  setting.AllowKeys({"by", "copies", "to"});
  const std::string stream = setting["to"] ? ParseStreamName(setting["to"]) : "duplicates";
  if (setting.Has("copies")) return UncopyingStep(setting, stream);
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
    return [=, seen = std::set<RecordHash>()](Row& row, const expr::Place&) mutable {
      const std::optional<std::string> key = DedupeKey(row.value, by);
      if (!key) return;
      if (!seen.insert(HashOfRecord(*key)).second) SendAside(row, stream, "it repeats " + what);
      RequireFewEnough(seen.size());
    };
  };
  return step;
}

}  // namespace weir::repair
