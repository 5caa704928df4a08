#include "contain/splitting.h"

#include <algorithm>
#include <optional>

#include "expr/place.h"

namespace weir::contain {
namespace {

using detect::Finding;
using detect::Kind;

// Each record shows by itself whether it has such a change. That is not so for a date whose day and month
// may be swapped, or for an amount whose sizes in the two units overlap.
bool BeginsAtItsLine(const Finding& finding) {
  if (finding.ended || finding.severity != detect::Severity::kBreaking || !finding.field || finding.line <= 1)
    return false;
  if (finding.kind == Kind::kUnitChanged) return !finding.detail.expected_unit.empty();
  if (finding.kind == Kind::kShapeChanged) return finding.detail.change == detect::ShapeChange::kAbsent;
  return finding.kind == Kind::kTypeChanged || finding.kind == Kind::kFieldRenamed ||
         finding.kind == Kind::kFieldRemoved;
}

// The record on the finding's line, or an earlier one that has no value in its field, since that cannot show
// that it is sound. Nothing if it is the first.
std::optional<uint64_t> FirstChanged(view::Views& views, const control::Batch& batch,
                                     const view::Chain& chain, const Finding& finding) {
  // The finding's line is the view's, which lacks what repairs set aside.
  size_t before = 0;
  const std::unique_ptr<record::Reader> reader = views.Get(batch, chain).Read();
  for (record::Record record; reader->Next(record) && record.line < finding.line;)
    before += record.readable() ? 1 : 0;

  size_t sound = 0;
  const std::unique_ptr<repair::Rows> rows = views.Rows(batch, chain);
  for (repair::Row row; rows->Next(row);) {
    if (!row.aside.empty()) continue;
    if (sound == before || expr::ValuesAt(row.value, finding.field.value()).empty())
      return sound == 0 ? std::nullopt : std::optional(view::RecordNumber(batch, row));
    ++sound;
  }
  return std::nullopt;
}

}  // namespace

FirstChangedRecords FindFirstChanged(view::Views& views, const control::Batch& batch,
                                     const view::Chain& chain, const detect::Inspection& inspection) {
  FirstChangedRecords first_changed;
  if (!batch.stream || batch.recheck) return first_changed;
  for (const Finding& finding : inspection.findings) {
    if (finding.sequence != batch.from || !BeginsAtItsLine(finding)) continue;
    if (const std::optional<uint64_t> record = FirstChanged(views, batch, chain, finding))
      first_changed[finding.Key()] = *record;
  }
  return first_changed;
}

void SplitAtChange(const config::Options& options, control::Tables& tables, const control::Batch& batch,
                   const FirstChangedRecords& first_changed) {
  if (first_changed.empty()) return;
  for (const control::Incident& incident : tables.incidents.Open(batch.feed)) {
    if (incident.began != batch.from) continue;
    std::optional<uint64_t> first;
    for (const Finding& finding : Plain(tables.findings.Of(incident))) {
      const auto found = first_changed.find(finding.Key());
      if (found == first_changed.end()) return;
      first = std::min(first.value_or(found->second), found->second);
    }
    if (!first) continue;
    for (const control::Hold& hold : tables.incidents.Holds(incident.id)) {
      const config::ProductOptions* product = options.FindProduct(hold.product);
      if (product != nullptr && product->Loads(batch.feed))
        continue;  // Its rows are corrected batch by batch.
      // A product that is held from earlier on would get the head only with the tail.
      if (hold.enforced && hold.at == batch.from &&
          !IsHeldByAnotherAt(tables, hold.product, incident.id, batch.from))
        tables.splits.Add({hold.product, batch.feed, batch.from, *first, incident.id, incident.episode});
    }
    return;
  }
}

bool IsHeldByAnotherAt(control::Tables& tables, const std::string& product, IncidentId incident,
                       Sequence place) {
  return std::ranges::any_of(tables.incidents.EnforcedHolds(product), [&](const control::Hold& hold) {
    return hold.incident != incident && hold.at <= place;
  });
}

}  // namespace weir::contain
