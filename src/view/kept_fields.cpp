#include "view/kept_fields.h"

#include "base/error.h"
#include "expr/place.h"

namespace weir::view {
namespace {

// Null counts, since it shows that the schema has the field.
bool HasPlaceFor(const Json& record, const FieldPath& field) {
  return !expr::ValuesAt(record, field).empty() ||
         (!field.repeats() && expr::Follow(record, field.steps()) != nullptr);
}

}  // namespace

void RequireFieldsKept(Views& views, const config::ProductOptions& product, const control::Batch& batch,
                       const Chain& chain, const View& view) {
  std::vector<FieldPath> lacking = product.inputs.at(batch.feed).fields;
  if (!view.rewritten || chain.empty() || lacking.empty()) return;
  const std::unique_ptr<record::Reader> reader = view.Read();
  if (!reader->layout().binary()) return;
  int64_t records = 0;
  for (record::Record record; !lacking.empty() && reader->Next(record);) {
    if (!record.readable()) continue;
    ++records;
    std::erase_if(lacking, [written = reader->Current()](const FieldPath& field) {
      return HasPlaceFor(written, field);
    });
  }
  if (lacking.empty() || records == 0) return;

  const std::shared_lock reading = views.PutOffErasure(batch.feed);
  const std::unique_ptr<repair::Rows> rows = views.Rows(batch, chain);
  for (repair::Row row; rows->Next(row);) {
    for (const FieldPath& field : lacking) {
      if (!row.aside.empty() || expr::ValuesAt(row.value, field).empty()) continue;
      Fail(ErrorCode::kInvalid,
           "{} reads `{}`, which {} has and the schema for repaired records lacks. Name a schema that has it "
           "under "
           "the feed's `read`, as `schema` or `schema_id`",
           product.name, field.str(), batch.name);
    }
  }
}

}  // namespace weir::view
