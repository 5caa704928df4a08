#include "contain/situation.h"

#include <algorithm>

#include "config/sharing.h"
#include "contain/impact.h"
#include "incident/holds.h"

namespace weir::contain {
namespace {

// All that the configuration contributes to a product's lineage. A hold for unknown lineage clears
// itself only while this is what it was when the hold began.
std::string DeclaredUse(const view::Deps& deps, const config::ProductOptions& product,
                        const std::string& feed) {
  const lineage::Use& use = product.inputs.at(feed);
  Json declared = Json::Array({deps.lineage.Basis(), static_cast<int>(use.kind)});
  for (const FieldPath& field : use.fields) declared.Push(field.str());
  for (const config::ProductOptions* other : config::Sharers(deps.options, product)) {
    if (other == &product) continue;
    Json& theirs = declared.Push(Json::Array({other->name, static_cast<int>(other->inputs.at(feed).kind)}));
    for (const FieldPath& field : other->inputs.at(feed).fields) theirs.Push(field.str());
  }
  return declared.Dump();
}

// The hold that the incident's findings call for now, if any.
std::optional<control::Hold> WantedHold(const view::Deps& deps, const control::Incident& incident,
                                        const config::ProductOptions& product,
                                        const std::vector<control::StoredFinding>& findings,
                                        const std::string& declared) {
  control::Hold hold{.incident = incident.id,
                     .product = product.name,
                     .at = control::kEndOfLog,
                     .enforced = !product.Observes(deps.options.Feed(incident.feed)),
                     .unknown = true,
                     .declared = declared};
  for (const control::StoredFinding& stored : findings) {
    const lineage::Impact impact = TriageOf(deps, incident.feed, stored.at).ImpactOn(product, stored.finding);
    if (!impact.holds()) continue;
    if (hold.reason.empty() || (hold.unknown && impact.verdict == lineage::Verdict::kAffected))
      hold.reason = impact.reason;
    hold.unknown &= impact.verdict == lineage::Verdict::kUnknown;
    hold.at = std::min(hold.at, stored.finding.sequence);
    hold.findings.push_back(stored.finding.Key());
  }
  if (hold.findings.empty()) return {};
  return hold;
}

}  // namespace

incident::Situation SituationOf(const config::Options& options, control::Tables& tables,
                                control::Incident incident) {
  incident::Situation situation{.holds = tables.incidents.Holds(incident.id)};
  const std::vector<std::string> held = tables.incidents.HeldByOthers(incident.id);
  for (const config::ProductOptions& product : options.products) {
    const bool reads = product.Reads(incident.feed);
    if (reads || incident::HoldOn(situation.holds, product.name) != nullptr)
      situation.products.push_back({product.name, reads, std::ranges::count(held, product.name) != 0});
  }
  situation.incident = std::move(incident);
  return situation;
}

void AddImpacts(const view::Deps& deps, const std::vector<control::StoredFinding>& findings,
                incident::Situation& situation) {
  const std::string& feed = situation.incident.feed;
  for (incident::Product& reader : situation.products) {
    if (!reader.reads_feed) continue;
    const config::ProductOptions& product = deps.options.Product(reader.name);
    incident::ProductImpact& impact = reader.impact;
    impact.declared = DeclaredUse(deps, product, feed);
    impact.wanted = WantedHold(deps, situation.incident, product, findings, impact.declared);
    const control::Hold* present = incident::HoldOn(situation.holds, product.name);
    if (!impact.wanted || !impact.wanted->enforced || (present != nullptr && present->enforced)) continue;

    const control::Product position = deps.tables.products.Get(product.name);
    impact.reached = position.At(feed);
    // Lanes go at their own pace, so another input may be past changed batches that a lane has yet to reach.
    const bool has_lanes = config::HasLanes(deps.options, product, deps.tables.database.shared());
    for (const auto& [input, checkpoint] : position.checkpoints) {
      if (!has_lanes || input == feed)
        impact.earliest_stop = std::max(impact.earliest_stop, Sequence{checkpoint.sequence.value + 1});
    }
  }
}

control::details::WhoIsHeld WhoIsHeld(const config::Options& options, control::Tables& tables,
                                      const control::Incident& incident) {
  const incident::Situation situation = SituationOf(options, tables, incident);
  return incident::WhoIsHeld(situation.holds, situation.products);
}

}  // namespace weir::contain
