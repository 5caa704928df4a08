#pragma once

#include <memory>

#include "repair/narrow.h"
#include "repair/repair.h"
#include "view/view.h"

// The steps from a batch as it landed to one that is written anew.
namespace weir::view {

// The start of every chain: the batch's records, with the unreadable ones and the strays already aside.
// The `raw` of an unreadable binary record is in Base64.
std::unique_ptr<repair::Rows> LandedRows(const View& raw, std::vector<detect::Stray> strays);

// LandedRows through `chain`, several times as fast, since values are narrow; see repair/narrow.h.
class NarrowRows final : public repair::Rows {
 public:
  // Values have `fields` and all that the chain touches. Null unless the batch is JSON and no step looks
  // at whole records.
  static std::unique_ptr<NarrowRows> Open(const View& raw, std::vector<detect::Stray> strays,
                                          const std::vector<repair::Repair>& chain,
                                          std::vector<FieldPath> fields = {});
  explicit NarrowRows(const std::vector<FieldPath>& fields) : narrower_(fields) {}

  bool Next(repair::Row& row) override { return rows_->Next(row); }
  // The whole record of the last row. The text lasts until the next call.
  std::string_view Text(const repair::Row& row);
  Json Whole(const repair::Row& row) const { return narrower_.Whole(row.value); }

 private:
  repair::Narrower narrower_;
  std::unique_ptr<repair::Rows> rows_;
  std::string text_;
};

// Sets aside as unreadable, and marks as failed, each row that `layout` cannot hold.
std::unique_ptr<repair::Rows> OnlyFitting(std::unique_ptr<repair::Rows> rows, const record::Layout& layout);

// The layout with what only the end of a batch shows, such as a document's last keys.
record::Layout WholeLayout(const View& raw);
std::vector<std::string> ColumnsOf(repair::Rows& rows);
bool AnyChanged(repair::Rows& rows);

// Whether a Record::raw of the one can be written under the other.
bool SameRecordSyntax(const record::Layout& a, const record::Layout& b);
bool SameFraming(const record::Layout& a, const record::Layout& b);

// How to read back what was written in `layout` from a batch in `landed`.
record::ReadOptions OptionsToReread(record::ReadOptions options, const record::Layout& landed,
                                    const record::Layout& layout);

}  // namespace weir::view
