#pragma once

#include "view/deps.h"
#include "view/rewrite.h"
#include "view/views.h"

namespace weir::view {

// Each record of a batch before and after some repairs. The batch is read once, and narrowly, where that
// can be.
class PairedRows {
 public:
  // `applied` come first, on both sides. Rows have `fields` and all that the repairs touch.
  PairedRows(const Deps& deps, const control::Batch& batch, const Chain& applied, const Chain& repairs,
             std::vector<FieldPath> fields);
  PairedRows(const PairedRows&) = delete;
  PairedRows& operator=(const PairedRows&) = delete;

  // Throws Error(kInvalid) if a record is lost on the way.
  bool Next();
  const repair::Row& before() const { return before_; }
  const repair::Row& after() const { return after_; }
  Json WholeBefore() const { return narrow_ != nullptr ? narrow_->Whole(before_) : before_.value; }
  Json WholeAfter() const { return narrow_ != nullptr ? narrow_->Whole(after_) : after_.value; }

 private:
  std::string name_;
  repair::Row before_;
  repair::Row after_;
  std::unique_ptr<repair::Rows> unrepaired_;  // Only if it is read a second time.
  std::unique_ptr<repair::Rows> repaired_;
  const NarrowRows* narrow_ = nullptr;
};

}  // namespace weir::view
