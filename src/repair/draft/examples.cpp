#include "repair/draft/examples.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "expr/place.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

constexpr size_t kMaxExampleBytes = 600;
constexpr size_t kSamplesForExamples = 200;

// The part of a record that the repair reads, without anything sensitive.
Json Excerpt(const Json& record, const std::vector<FieldPath>& fields,
             const std::vector<FieldPath>& sensitive) {
  Json excerpt = Json::Object();
  for (FieldPath field : fields) {
    while (!expr::ScopeOf(field).is_root()) field = field.Parent();
    const Json* value = expr::Follow(record, field.steps());
    if (value != nullptr && !OverlapsAny(sensitive, field) && CanPut(excerpt, field.steps())) {
      PutValue(excerpt, field.steps(), *value);
    }
  }
  return excerpt;
}

}  // namespace

std::vector<Row> RunOn(const Repair& repair, const std::vector<Json>& records, bool from_csv) {
  std::vector<Row> rows;
  const std::unique_ptr<Rows> applied = repair.Apply(RowsOf(records, from_csv), {});
  for (Row row; applied->Next(row);) rows.push_back(std::move(row));
  return rows;
}

std::string DraftExamples(const Repair& repair, const DraftRequest& request) {
  std::vector<FieldPath> fields = repair.Reads();
  for (const FieldPath& field : repair.Writes()) fields.push_back(field);
  std::string changed;
  std::string untouched;
  for (const Json& sample :
       std::span(request.samples).first(std::min(request.samples.size(), kSamplesForExamples))) {
    const Json in = Excerpt(sample, fields, request.sensitive);
    if (in.members().empty() || in.Dump().size() > kMaxExampleBytes) continue;
    const Row row = RunOn(repair, {in}, false).front();
    std::string& slot = row.value == in ? untouched : changed;
    if (row.failed || !slot.empty()) continue;
    slot = fmt::format("  - in: {}\n    out: {}\n", in.Dump(), row.value.Dump());
    if (slot != fmt::format("  - in: {}\n    out: {}\n", Printable(in.Dump()), Printable(row.value.Dump()))) {
      slot.clear();  // YAML cannot hold every character that JSON can.
    }
  }
  if (changed.empty()) return "";
  return "\n# `weir repair test` runs these first.\nexamples:\n" + changed + untouched;
}

}  // namespace weir::repair
