#include "contain/aftermath.h"

#include <fmt/core.h>

#include <algorithm>

#include "contain/impact.h"
#include "incident/holds.h"

namespace weir::contain {
namespace {

bool AnyEnforced(const std::vector<control::Hold>& holds) {
  return std::ranges::any_of(holds, &control::Hold::enforced);
}

std::vector<const config::ProductOptions*> ModelsThatKeepRows(const config::Options& options,
                                                              const std::string& feed) {
  std::vector<const config::ProductOptions*> models = options.Readers(feed);
  std::erase_if(models,
                [](const auto* product) { return !product->model || !product->model->node.keeps_rows(); });
  return models;
}

// The last batch that the model can have read.
Sequence ReadThrough(const Deps& deps, const config::ProductOptions& model, const std::string& feed) {
  const std::vector<const config::ProductOptions*> fillers = deps.options.Fillers(feed);
  Sequence filled = fillers.empty() ? control::kEndOfLog : Sequence();
  for (const config::ProductOptions* filler : fillers)
    filled = std::max(filled, deps.tables.products.Get(filler->name).At(feed));
  return std::min(filled, deps.tables.products.Get(model.name).At(feed));
}

bool SpansADay(control::Tables& tables, const control::Incident& incident) {
  const std::optional<control::Batch> first = tables.batches.FirstFrom(incident.began);
  const std::vector<control::Batch> last = tables.batches.Latest(incident.feed, 1);
  return first && !last.empty() && last.front().time - first->time >= std::chrono::days(1);
}

// `rows_change` if what the models' source holds for the incident's batches is about to.
void NoteRebuilds(const Deps& deps, const incident::Situation& before, bool rows_change, bool settled) {
  const control::Incident& incident = before.incident;
  for (const config::ProductOptions* product : ModelsThatKeepRows(deps.options, incident.feed)) {
    const Sequence reached = ReadThrough(deps, *product, incident.feed);
    const control::Hold* hold = incident::HoldOn(before.holds, product->name);
    control::Rebuild rebuild{incident.id, product->name, incident.feed, true, "", deps.clock.Now()};
    for (const control::StoredFinding& stored : before.findings) {
      if (!rows_change || reached < stored.finding.sequence) continue;
      const lineage::Impact impact = ImpactOn(deps, *product, incident.feed, stored.finding, stored.at);
      if (impact.verdict == lineage::Verdict::kUnaffected) continue;
      rebuild.passes &= impact.passes;
      rebuild.reason = fmt::format("it may have stored rows while {} was wrong or left empty",
                                   stored.finding.field ? stored.finding.field->str() : "the feed");
    }
    if (rebuild.reason.empty() && settled && hold != nullptr && hold->enforced &&
        !product->model.value().node.catches_up && SpansADay(deps.tables, incident)) {
      rebuild.passes = false;
      rebuild.reason = "its runs do not go back to the days on which it was held";
    }
    if (!rebuild.reason.empty()) deps.tables.corrections.AddRebuild(rebuild);
  }
}

}  // namespace

void AskForCorrections(const Deps& deps, const std::string& feed, Sequence from) {
  for (const control::Batch& resend : deps.tables.batches.Resends(feed, control::Batch::Role::kResend)) {
    if (resend.from < from && from <= resend.through) from = resend.from;
  }
  for (const config::ProductOptions* loader : deps.options.Loaders(feed))
    deps.tables.corrections.Ask({loader->name, feed, from, deps.tables.batches.End().sequence});
}

void NoteAftermath(const Deps& deps, const incident::Situation& before, const incident::Decision& decision) {
  if (deps.options.models.empty()) return;
  const control::Incident& after = decision.incident;
  const bool settled = IsOpen(before.incident.state) && !IsOpen(after.state);
  const bool approved = settled && IsApproved(after.resolution);
  // Only a rollback or a failed replay reopens what was approved, or moves the start of what is open.
  const bool undone = before.incident.episode > 0 &&
                      (after.episode != before.incident.episode || after.began != before.incident.began);
  if (approved || undone || AnyEnforced(decision.holds.saved) || AnyEnforced(decision.holds.lifted))
    AskForCorrections(deps, after.feed, after.began);

  const bool released =
      AnyEnforced(before.holds) && !AnyEnforced(incident::HoldsAfter(before.holds, decision.holds));
  const bool restores = released && !deps.options.Loaders(after.feed).empty();
  if (approved || released) NoteRebuilds(deps, before, approved || restores, settled);
}

void NoteOtherRows(const Deps& deps, const control::Incident& incident) {
  for (const config::ProductOptions* product : ModelsThatKeepRows(deps.options, incident.feed)) {
    if (ReadThrough(deps, *product, incident.feed) < incident.began) continue;
    deps.tables.corrections.AddRebuild({incident.id, product->name, incident.feed, false,
                                        "it may have stored rows that the approval replaces",
                                        deps.clock.Now()});
  }
}

}  // namespace weir::contain
