#include "deliver/fallback.h"

#include <algorithm>

#include "base/hash.h"
#include "base/spool.h"
#include "contain/splitting.h"
#include "deliver/backlog.h"
#include "deliver/record_stream.h"
#include "record/writer.h"
#include "view/message_rewriter.h"
#include "view/new_names.h"
#include "view/product_chains.h"

namespace weir::deliver {
namespace {

// One default, and the stretch of its feed that it applies to.
struct Fill {
  const Fallback::Default* with = nullptr;
  Sequence from;
  Sequence through;
  bool only_gaps = false;  // A value that is there can be trusted.
};

struct FallbackPlan {
  Sequence from = control::kEndOfLog;  // The product's hold point.
  std::vector<Fill> fills;
  std::optional<control::StoredFinding> uncovered;
};

// The parts of a changed field that the product reads, or may.
std::vector<FieldPath> FieldsInDoubt(const view::Deps& deps, const config::ProductOptions& product,
                                     const control::StoredFinding& stored) {
  std::vector<FieldPath> doubted;
  std::vector<FieldPath> changed = stored.finding.Fields();
  if (const auto renamed = view::UnderNewNames(deps, product, stored.feed, stored.finding))
    std::ranges::copy(renamed->Fields(), std::back_inserter(changed));
  for (const FieldPath& field : changed) {
    const size_t before = doubted.size();
    for (const FieldPath& declared : product.inputs.at(stored.feed).fields) {
      if (declared.Overlaps(field)) doubted.push_back(field.Covers(declared) ? declared : field);
    }
    const bool unaffected =
        deps.lineage.Assess(product.name, stored.feed, field).verdict == lineage::Verdict::kUnaffected;
    if (doubted.size() == before && !unaffected) doubted.push_back(field);
  }
  return doubted;
}

// Whether the defaults cover the change.
bool PlanFills(const view::Deps& deps, const config::ProductOptions& product, const Fallback& fallback,
               const control::StoredFinding& stored, std::vector<Fill>& fills) {
  using detect::Kind;
  const Kind kind = stored.finding.kind;
  const bool only_gaps = kind == Kind::kFieldRemoved || kind == Kind::kFieldRenamed ||
                         kind == Kind::kWentEmpty || kind == Kind::kNullRateChanged || kind == Kind::kStale;
  const std::vector<FieldPath> doubted = FieldsInDoubt(deps, product, stored);
  for (const FieldPath& field : doubted) {
    const auto found =
        std::find_if(fallback.defaults.begin(), fallback.defaults.end(), [&](const Fallback::Default& entry) {
          return entry.feed == stored.feed && entry.field.Covers(field);
        });
    if (found == fallback.defaults.end()) return false;
    // A change that has ended may return under the same finding, so gaps are filled for as long as it holds.
    const bool over = stored.over && !only_gaps;
    fills.push_back({&*found, stored.finding.sequence, over ? stored.last_seen : control::kEndOfLog,
                     only_gaps && found->field == field});
  }
  return !doubted.empty();
}

FallbackPlan PlanFallback(const view::Deps& deps, const config::ProductOptions& product,
                          const Fallback& fallback) {
  FallbackPlan plan;
  for (const control::Hold& hold : deps.tables.incidents.EnforcedHolds(product.name)) {
    plan.from = std::min(plan.from, hold.at);
    for (const control::StoredFinding& stored :
         deps.tables.findings.Of(deps.tables.incidents.Get(hold.incident))) {
      const bool holds =
          std::find(hold.findings.begin(), hold.findings.end(), stored.finding.Key()) != hold.findings.end();
      if (!holds || !product.Reads(stored.feed) || PlanFills(deps, product, fallback, stored, plan.fills))
        continue;
      if (!plan.uncovered || stored.finding.sequence < plan.uncovered->finding.sequence)
        plan.uncovered = stored;
    }
  }
  return plan;
}

// Returns whether it wrote the default anywhere.
bool FillIn(Json& value, const Fill& fill, size_t depth = 0) {
  const std::vector<FieldPath::Step>& steps = fill.with->field.steps();
  if (depth == steps.size()) {
    if (fill.only_gaps && !value.is_null() && !(value.is_string() && value.text().empty())) return false;
    value = fill.with->value;
    return true;
  }
  const FieldPath::Step& step = steps[depth];
  if (step.kind == FieldPath::Step::Kind::kKey) {
    if (!value.is_object()) value = Json::Object();
    Json* member = value.Find(step.key);
    return FillIn(member != nullptr ? *member : value.Set(step.key, nullptr), fill, depth + 1);
  }
  bool filled = false;
  for (Json& item : value.items()) filled |= FillIn(item, fill, depth + 1);
  for (Json::Member& member : value.members()) filled |= FillIn(member.value, fill, depth + 1);
  return filled;
}

void ForEachDegraded(const view::View& view, const std::vector<Fill>& fills,
                     const std::function<void(Json record, uint64_t line)>& take) {
  RecordStream records(view);
  for (Json record; records.Next(record);) {
    Json filled = Json::Array();
    for (const Fill& fill : fills) {
      const Json name = fill.with->field.str();
      if (FillIn(record, fill) &&
          std::find(filled.items().begin(), filled.items().end(), name) == filled.items().end())
        filled.Push(name);
    }
    record.Set("_degraded", true);
    record.Set("_defaulted", std::move(filled));
    take(std::move(record), records.line());
  }
}

view::View DegradedView(FileSystem& files, const config::Options& options, const control::Batch& batch,
                        view::View view, std::vector<Fill> fills) {
  std::erase_if(fills, [&](const Fill& fill) {
    return fill.with->feed != batch.feed || batch.through < fill.from || fill.through < batch.from;
  });
  record::Layout layout = view.Read()->layout();
  const auto spool = std::make_shared<Spool>(files, options.state.scratch());
  const auto open = [spool] { return spool->Open(); };
  if (view.open_messages) {
    view::MessageRewriter messages(view, layout, /*keeps_raw=*/false);
    ForEachDegraded(view, fills, [&](Json record, uint64_t line) {
      messages.Put({.line = line, .value = std::move(record)});
    });
    spool->Write(messages.Finish());
    view.SetMessages(open);
  } else {
    if (!layout.typed()) {
      record::ColumnCollector collector;
      ForEachDegraded(view, fills, [&](const Json& record, uint64_t) { collector.Add(record); });
      layout.columns = collector.columns();
    }
    const auto writer = record::OpenWriter(*spool, layout);
    ForEachDegraded(view, fills, [&](const Json& record, uint64_t) { writer->Write(record); });
    writer->Finish();
    view.open = open;
  }
  view.sha256 = Sha256Hex(*spool->Open());
  view.rewritten = true;
  return view;
}

view::Part PartKeptFrom(control::Tables& tables, const std::string& product, const control::Batch& batch) {
  const std::optional<control::SplitBatch> split = tables.splits.Find(product, batch.from);
  const bool head_waits = split && !split->head_delivered &&
                          contain::IsHeldByAnotherAt(tables, product, split->incident, batch.from);
  return head_waits ? view::Part() : view::Part::Held(split);
}

// The fallback starts where the product stopped, and starts over with it after a `replay`.
control::Product FallbackPosition(control::Tables& tables, const config::ProductOptions& product,
                                  Sequence hold_point) {
  control::Products& products = tables.products;
  const std::string name = FallbackName(product.name);
  const control::Product production = products.Get(product.name);
  if (!products.Find(name)) products.Add(name, production.added_at);
  while (products.Get(name).generation < production.generation) {
    tables.database.Transaction([&] {
      products.NextGeneration(name);
      for (const auto& [feed, use] : product.inputs) products.SetCheckpoint(name, feed, {});
    });
  }
  control::Product position = products.Get(name);
  for (const auto& [feed, use] : product.inputs) {
    position.checkpoints[feed].sequence =
        std::max({position.At(feed), production.At(feed), Sequence{hold_point.value - 1}});
    position.checkpoints[feed].lanes = production.On(feed).lanes;
  }
  return position;
}

}  // namespace

std::optional<control::StoredFinding> UncoveredFinding(const view::Deps& deps,
                                                       const config::ProductOptions& product,
                                                       const Fallback& fallback) {
  return PlanFallback(deps, product, fallback).uncovered;
}

std::vector<OutgoingBatch> NextDegraded(const Deps& deps, const config::ProductOptions& product,
                                        const Fallback& fallback, Sequence until, int64_t limit) {
  std::vector<OutgoingBatch> outgoing_batches;
  if (deps.tables.incidents.EnforcedHolds(product.name).empty()) return outgoing_batches;
  FallbackPlan plan;
  std::vector<view::Chain> chains;
  // In one transaction, so that no batch is chosen whose change the plan has yet to hear of.
  deps.tables.database.Transaction([&] {
    plan = PlanFallback(deps, product, fallback);
    if (plan.from == control::kEndOfLog) return;
    if (plan.uncovered) until = std::min(until, Sequence{plan.uncovered->finding.sequence.value - 1});
    const control::Product position = FallbackPosition(deps.tables, product, plan.from);
    view::ProductChains fitted(deps, product);
    for (control::Batch& batch : Backlog(deps.tables, product, position, until, limit)) {
      chains.push_back(fitted.For(batch));
      const view::Part held = PartKeptFrom(deps.tables, product.name, batch);
      const bool may_be_there = MayBeThere(deps.tables, batch);
      outgoing_batches.push_back({.product = FallbackName(product.name),
                                  .generation = position.generation,
                                  .batch = std::move(batch),
                                  .part = held,
                                  .may_be_there = may_be_there});
    }
  });
  for (size_t i = 0; i < outgoing_batches.size(); ++i) {
    const control::Batch& batch = outgoing_batches[i].batch;
    outgoing_batches[i].view =
        DegradedView(deps.files, deps.options, batch,
                     deps.views.Get(batch, chains[i], outgoing_batches[i].part), plan.fills);
  }
  return outgoing_batches;
}

}  // namespace weir::deliver
