#include "deliver/loading.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "deliver/unfit.h"

namespace weir::deliver {
namespace {

using control::Batch;

constexpr int64_t kBatchesToCompareAtOnce = 200;

class Corrector {
 public:
  Corrector(const Deps& deps, const config::ProductOptions& loader, Sink& sink,
            control::Correction correction)
      : deps_(deps), loader_(loader), sink_(sink), correction_(std::move(correction)) {}

  // False if more was asked for meanwhile.
  bool Run(const std::atomic<bool>* stop) {
    const std::string& feed = correction_.feed;
    const Sequence has = deps_.tables.products.Get(loader_.name).At(feed);
    const DueForms due(deps_, feed);
    while (true) {
      const std::vector<Batch> page = deps_.tables.batches.After(
          feed, {correction_.from.value - 1}, std::max(correction_.through, has), kBatchesToCompareAtOnce);
      if (page.empty()) return deps_.tables.corrections.Finish(correction_, deps_.clock.Now());
      const auto is_ready = [&](const Batch& batch) { return batch.through <= has && batch.inspected; };
      const std::span ready(page.begin(), std::ranges::find_if_not(page, is_ready));
      if (ready.empty()) return true;
      const std::vector<Form> forms = sink_.FormsOf(loader_.name, ready);
      for (size_t i = 0; i < ready.size(); ++i) {
        if (stop != nullptr && *stop) return true;
        if (!CorrectBatch(ready[i], forms.at(i), due.Of(ready[i]))) return false;
        correction_.from = {ready[i].through.value + 1};
      }
      if (!deps_.tables.corrections.Advance(correction_)) return false;
    }
  }

 private:
  bool CorrectBatch(const Batch& batch, const Form& form, const Form& due) {
    const bool rewrites = form != due || correction_.rewriting;
    if (!rewrites && !deps_.tables.evidence.LastPromisedTo(loader_.name)) return true;
    if (rewrites) {
      correction_.rewriting = !loader_.sink.value().TableFor(batch.feed)->key.empty();
      if (!deps_.tables.corrections.Advance(correction_)) return false;
    }
    const OutgoingBatch outgoing = InForm(batch, due);
    if (rewrites) {
      deps_.locks.RequireInForce();
      const Unfit unfit =
          sink_.Replace(form == due ? std::vector<OutgoingBatch>() : Loaded(batch, form), outgoing);
      if (unfit.records > 0) NoteUnfit(deps_, outgoing, unfit);
    }
    // An approval that came meanwhile has promised another form.
    const std::string sha256 = outgoing.view.MeasureSha256();
    bool current = false;
    deps_.tables.database.Transaction([&] {
      current = deps_.tables.corrections.Advance(correction_);
      if (current)
        deps_.tables.evidence.MarkDelivered(loader_.name, batch.sequence, outgoing.view.records, sha256);
    });
    return current;
  }

  OutgoingBatch InForm(const Batch& batch, const Form& form) const {
    view::Chain chain;
    for (const std::string& sha256 : form.repairs) chain.push_back(deps_.tables.repairs.Load(sha256));
    return {.product = loader_.name, .batch = batch, .view = deps_.views.Get(batch, chain), .form = form};
  }

  // What stands in the table for this batch: itself, or else what it is a resend of.
  std::vector<OutgoingBatch> Loaded(const Batch& batch, const Form& form) const {
    if (batch.role == Batch::Role::kOrdinary || form.resend) return {InForm(batch, form)};
    std::vector<Batch> earlier = deps_.tables.batches.Resends(batch.feed, Batch::Role::kResend);
    std::erase_if(earlier,
                  [&](const Batch& one) { return one.from < batch.from || one.through > batch.through; });
    AppendOriginals(batch, earlier);
    const std::vector<Form> forms = sink_.FormsOf(loader_.name, earlier);
    std::vector<OutgoingBatch> loaded;
    for (size_t i = 0; i < earlier.size(); ++i) {
      const auto covers = [&](const OutgoingBatch& one) {
        return one.batch.from <= earlier[i].from && earlier[i].through <= one.batch.through;
      };
      if (earlier[i].role == Batch::Role::kOrdinary ? std::ranges::none_of(loaded, covers)
                                                    : forms.at(i).resend)
        loaded.push_back(InForm(earlier[i], forms.at(i)));
    }
    return loaded;
  }

  void AppendOriginals(const Batch& batch, std::vector<Batch>& originals) const {
    if (batch.role == Batch::Role::kOrdinary) return originals.push_back(batch);
    originals.push_back(deps_.tables.batches.Get(batch.from));
    for (const Batch& next : deps_.tables.batches.After(batch.feed, batch.from, batch.through))
      AppendOriginals(next, originals);
  }

  const Deps& deps_;
  const config::ProductOptions& loader_;
  Sink& sink_;
  control::Correction correction_;
};

}  // namespace

std::vector<control::StoredFinding> FindingsThatHoldModels(const view::Deps& deps, const std::string& feed) {
  std::vector<control::StoredFinding> holding;
  for (const control::Incident& incident : deps.tables.incidents.Open(feed)) {
    std::set<std::string> keys;
    for (const control::Hold& hold : deps.tables.incidents.Holds(incident.id)) {
      const config::ProductOptions* product = deps.options.FindProduct(hold.product);
      if (hold.enforced && product != nullptr && product->model)
        keys.insert(hold.findings.begin(), hold.findings.end());
    }
    for (control::StoredFinding& stored : deps.tables.findings.Of(incident)) {
      if (keys.contains(stored.finding.Key())) holding.push_back(std::move(stored));
    }
  }
  return holding;
}

DueForms::DueForms(const view::Deps& deps, const std::string& feed)
    : repairs_(deps.tables.repairs.Of(feed)), holding_(FindingsThatHoldModels(deps, feed)) {}

Form DueForms::Of(const Batch& batch) const {
  Form form{.resend = batch.role != Batch::Role::kOrdinary};
  for (const control::ApprovedRepair& approved : repairs_) {
    if (approved.Covers(batch.from)) form.repairs.push_back(approved.sha256);
  }
  std::set<std::string> withheld;
  for (const control::StoredFinding& stored : holding_) {
    if (batch.through < stored.finding.sequence || (stored.over && batch.from > stored.last_seen)) continue;
    for (const FieldPath& field : stored.finding.Fields()) withheld.insert(field.str());
  }
  form.withheld = {withheld.begin(), withheld.end()};
  return form;
}

void Correct(const Deps& deps, const config::ProductOptions& loader, Sink& sink,
             const std::atomic<bool>* stop) {
  for (bool again = true; std::exchange(again, false);) {
    for (control::Correction& correction : deps.tables.corrections.Of(loader.name)) {
      if (loader.sink.value().TableFor(correction.feed) != nullptr)
        again |= !Corrector(deps, loader, sink, std::move(correction)).Run(stop);
    }
  }
}

}  // namespace weir::deliver
