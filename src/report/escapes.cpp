#include "report/escapes.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "detect/changed_records.h"

namespace weir::report {
namespace {

using control::Batch;
using control::HoldEnd;
using control::Incident;

constexpr int64_t kBytesToGlanceAt = 8 << 20;
constexpr int64_t kBatchesPerPage = 500;

using EachRecord = std::function<void(const Batch&, uint64_t line)>;

// Reads an incident's batches as products got them: without the repairs and resends that came of it, or
// later.
class EscapeSearch {
 public:
  EscapeSearch(const view::Deps& deps, const Incident& incident, int64_t most_bytes)
      : deps_(deps), incident_(incident), most_bytes_(most_bytes) {}

  Escapes Within(const control::Checkpoint& checkpoint, const EachRecord& each = {}) {
    escapes_ = {};
    const Sequence last = std::min(checkpoint.Furthest(), incident_.last_seen);
    if (last < incident_.began) return escapes_;
    findings_ = Plain(deps_.tables.findings.Of(incident_));
    control::Batches& batches = deps_.tables.batches;
    int64_t bytes = 0;
    for (Sequence after{incident_.began.value - 1}; after < last;) {
      const std::vector<Batch> page = batches.After(incident_.feed, after, last, kBatchesPerPage);
      if (page.empty()) break;
      for (const Batch& found : page) {
        for (const Batch& batch : AsDelivered(found)) {
          if (!checkpoint.Has(batch) || batch.from > last || batch.through < incident_.began) continue;
          bytes += std::max<int64_t>(batch.bytes, 4096);
          if (bytes <= most_bytes_ && Read(batch, each)) continue;
          escapes_ = {escapes_.records + batch.records, false};
        }
      }
      after = page.back().through;
      if (bytes > most_bytes_ && after < last)
        return {escapes_.records + batches.Records(incident_.feed, after, last), false};
    }
    return escapes_;
  }

 private:
  std::vector<Batch> AsDelivered(const Batch& batch) const {
    if (batch.role == Batch::Role::kOrdinary || batch.arrived < incident_.opened_at) return {batch};
    std::vector<Batch> originals = deps_.tables.batches.After(batch.feed, batch.from, batch.through);
    originals.insert(originals.begin(), deps_.tables.batches.Get(batch.from));
    return originals;
  }

  view::Chain ChainThen(const Batch& batch) const {
    view::Chain chain = deps_.views.ChainFor(batch);
    for (const control::ApprovedRepair& approved : deps_.tables.repairs.Of(batch.feed)) {
      if (approved.approved_at < incident_.opened_at) continue;
      std::erase_if(chain,
                    [&](const repair::Repair& one) { return deps_.tables.repairs.IsFrom(one, approved); });
    }
    return chain;
  }

  // False if the batch is gone, or out of reach.
  bool Read(const Batch& batch, const EachRecord& each) {
    if (!batch.readable()) return false;
    std::vector<uint64_t> lines;
    bool exact = true;
    try {
      const std::shared_lock reading = deps_.views.PutOffErasure(batch.feed);
      const std::unique_ptr<repair::Rows> rows = deps_.views.Rows(batch, ChainThen(batch));
      for (repair::Row row; rows->Next(row);) {
        detect::Changed changed = detect::Changed::kNo;
        for (const detect::Finding& finding : findings_) {
          const bool before =
              batch.from < finding.sequence || (batch.from == finding.sequence && row.line < finding.line);
          if (!before && row.aside.empty()) changed = std::max(changed, HasChange(row.value, finding));
        }
        if (changed != detect::Changed::kNo) lines.push_back(row.line);
        exact &= changed != detect::Changed::kPerhaps;
      }
    } catch (const Error&) {
      return false;
    }
    escapes_ = {escapes_.records + std::ssize(lines), escapes_.exact && exact};
    for (size_t i = 0; each && i < lines.size(); ++i) each(batch, lines[i]);
    return true;
  }

  const view::Deps& deps_;
  const Incident& incident_;
  int64_t most_bytes_;
  std::vector<detect::Finding> findings_;
  Escapes escapes_;
};

// Where each product stands that the incident holds or would hold, or stood when that ended.
std::vector<HoldEnd> Reached(control::Tables& tables, const Incident& incident) {
  std::vector<HoldEnd> reached = tables.hold_ends.Of(incident.id);
  std::erase_if(reached, [&](const HoldEnd& end) { return end.incident.episode != incident.episode; });
  for (const control::Hold& hold : tables.incidents.Holds(incident.id))
    reached.push_back({incident, hold.product, tables.products.Get(hold.product).On(incident.feed)});
  return reached;
}

void AddProduct(const view::Deps& deps, const HoldEnd& end, Escapes escapes, Json& products) {
  if (escapes.records == 0) return;
  const std::string next = CorrectingCommand(deps, end);
  products.Push(Json::Object({{"product", end.product},
                              {"records", escapes.records},
                              {"exact", escapes.exact},
                              {"next", next.empty() ? Json() : Json(next)}}));
}

}  // namespace

Escapes Escapes::From(const Json& product) { return {product["records"].AsInt(), product["exact"].AsBool()}; }

std::string Escapes::InWords() const { return (exact ? "" : "at most ") + Count(records, "changed record"); }

bool NeedsCorrection(control::Tables& tables, const HoldEnd& end) {
  const Incident& incident = end.incident;
  if (IsApproved(incident.resolution)) return true;
  if (incident.episode == 1 || !IsAccepted(incident.resolution)) return false;
  return std::ranges::any_of(tables.repairs.Of(incident.feed), [&](const control::ApprovedRepair& approved) {
    return approved.rolled_back && approved.incident == incident.id && approved.from >= incident.began &&
           approved.approved_at <= incident.opened_at;
  });
}

std::string CorrectingCommand(const view::Deps& deps, const HoldEnd& end) {
  const config::ProductOptions* product = deps.options.FindProduct(end.product);
  if (product == nullptr || !product->sink || product->Loads(end.incident.feed) || end.replayed ||
      end.dismissed || !NeedsCorrection(deps.tables, end))
    return "";
  const std::vector<Batch> first =
      deps.tables.batches.After(end.incident.feed, {end.incident.began.value - 1}, control::kEndOfLog, 1);
  if (first.empty()) return "";
  return fmt::format("weir replay {} --from {}", ShellQuote(end.product), ShellQuote(first.front().name));
}

Escapes EscapesOf(const view::Deps& deps, const HoldEnd& end) {
  return EscapeSearch(deps, end.incident, kBytesToGlanceAt).Within(end.checkpoint);
}

Escapes EscapesOf(const view::Deps& deps, const control::Hold& hold) {
  const Incident incident = deps.tables.incidents.Get(hold.incident);
  return EscapeSearch(deps, incident, kBytesToGlanceAt)
      .Within(deps.tables.products.Get(hold.product).On(incident.feed));
}

Json EscapesByProduct(const view::Deps& deps, const Incident& incident) {
  Json products = Json::Array();
  EscapeSearch search(deps, incident, kBytesToGlanceAt);
  for (const HoldEnd& end : Reached(deps.tables, incident))
    AddProduct(deps, end, search.Within(end.checkpoint), products);
  return products;
}

Json EscapedRecords(const view::Deps& deps, const Incident& incident, int64_t limit) {
  Json products = Json::Array();
  Json records = Json::Array();
  int64_t total = 0;
  EscapeSearch search(deps, incident, INT64_MAX);
  for (const HoldEnd& end : Reached(deps.tables, incident)) {
    const Escapes escapes = search.Within(end.checkpoint, [&](const Batch& batch, uint64_t line) {
      if (std::ssize(records.items()) < limit)
        records.Push(Json::Object({{"product", end.product}, {"batch", batch.name}, {"line", line}}));
    });
    total += escapes.records;
    AddProduct(deps, end, escapes, products);
  }
  const bool complete = total == std::ssize(records.items());
  return Json::Object(
      {{"products", std::move(products)}, {"records", std::move(records)}, {"complete", complete}});
}

}  // namespace weir::report
