#include "view/paired_rows.h"

#include <algorithm>

#include "base/error.h"

namespace weir::view {
namespace {

// Leaves a copy of each row that passes.
class CopiedRows final : public repair::Rows {
 public:
  CopiedRows(std::unique_ptr<repair::Rows> rows, repair::Row& copy) : rows_(std::move(rows)), copy_(copy) {}

  bool Next(repair::Row& row) override {
    if (!rows_->Next(row)) return false;
    copy_ = row;
    return true;
  }

 private:
  std::unique_ptr<repair::Rows> rows_;
  repair::Row& copy_;
};

}  // namespace

PairedRows::PairedRows(const Deps& deps, const control::Batch& batch, const Chain& applied,
                       const Chain& repairs, std::vector<FieldPath> fields)
    : name_(batch.name) {
  bool reads_ahead = false;
  for (const repair::Repair& repair : repairs) {
    for (FieldPath& field : repair.Touches()) reads_ahead |= fields.emplace_back(std::move(field)).is_root();
  }
  const View raw = deps.views.Raw(batch);
  // What a binary batch can hold is known only at the end of its chain.
  if (reads_ahead || raw.Read()->layout().binary()) {
    Chain whole = applied;
    whole.insert(whole.end(), repairs.begin(), repairs.end());
    unrepaired_ = deps.views.Rows(batch, applied);
    repaired_ = deps.views.Rows(batch, whole);
    return;
  }
  std::unique_ptr<NarrowRows> narrow =
      NarrowRows::Open(raw, deps.tables.batches.Strays(batch.sequence), applied, std::move(fields));
  narrow_ = narrow.get();
  repaired_ =
      std::make_unique<CopiedRows>(narrow ? std::move(narrow) : deps.views.Rows(batch, applied), before_);
  for (const repair::Repair& repair : repairs) repaired_ = repair.Apply(std::move(repaired_), {});
}

bool PairedRows::Next() {
  if (!unrepaired_) return repaired_->Next(after_);
  if (!unrepaired_->Next(before_)) return false;
  if (!repaired_->Next(after_) || after_.index != before_.index)
    Fail(ErrorCode::kInvalid, "{}:{} is lost, and no step sets it aside", name_, before_.line);
  return true;
}

}  // namespace weir::view
