#include "flow/holds.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "flow/backlog.h"
#include "flow/kafka/lanes.h"
#include "flow/new_names.h"
#include "flow/sharing.h"

namespace weir::flow {
namespace {

using lineage::Verdict;

detect::Severity SeverityFor(const ProductOptions& product, const std::string& feed,
                             const detect::Finding& finding) {
  const bool stops_at_additions =
      product.added_fields == ProductOptions::AddedFields::kHold && product.TakesEveryField(feed);
  if (finding.kind == detect::Kind::kFieldAdded && stops_at_additions) return detect::Severity::kBreaking;
  return product.severity.For(finding);
}

// What stops a topic stops every product that reads it.
lineage::Impact ImpactWithSharers(Engine& engine, const ProductOptions& product, const std::string& feed,
                                  const control::StoredFinding& stored) {
  lineage::Impact worst = ImpactOn(engine, product, feed, stored.finding, stored.at);
  for (const ProductOptions* other : Sharers(engine.options, product)) {
    if (other == &product || worst.verdict == Verdict::kAffected) continue;
    const lineage::Impact impact = ImpactOn(engine, *other, feed, stored.finding, stored.at);
    if (impact.verdict == Verdict::kUnaffected || impact.verdict == worst.verdict) continue;
    worst = {impact.verdict, fmt::format("it shares its topic with {}, which is held because {}", other->name,
                                         impact.reason)};
  }
  return worst;
}

// The hold that the incident's findings call for now, if any.
std::optional<control::Hold> WantedHold(Engine& engine, const control::Incident& incident,
                                        const ProductOptions& product,
                                        const std::vector<control::StoredFinding>& findings) {
  control::Hold hold{.incident = incident.id,
                     .product = product.name,
                     .at = control::kEndOfLog,
                     .enforced = !product.Observes(engine.options.Feed(incident.feed)),
                     .unknown = true,
                     .declared = DeclaredUse(engine, product, incident.feed)};
  for (const control::StoredFinding& stored : findings) {
    const lineage::Impact impact = ImpactWithSharers(engine, product, incident.feed, stored);
    if (impact.verdict == Verdict::kUnaffected) continue;
    if (hold.reason.empty() || (hold.unknown && impact.verdict == Verdict::kAffected))
      hold.reason = impact.reason;
    hold.unknown &= impact.verdict == Verdict::kUnknown;
    hold.at = std::min(hold.at, stored.finding.sequence);
    hold.findings.push_back(stored.finding.Key());
  }
  if (hold.findings.empty()) return {};
  return hold;
}

// Stops the product where it is if it has already passed the start of the change.
void BeginHold(Engine& engine, const control::Incident& incident, control::Hold& hold) {
  const control::Product product = engine.ledger.products.Get(hold.product);
  const Sequence reached = product.At(incident.feed);
  if (incident.change_ended && reached >= incident.last_seen)
    hold.enforced = false;  // It has all of it already.
  if (!hold.enforced) return;
  hold.escaped =
      RecordsHad(engine.ledger.batches, incident.feed, product.On(incident.feed), {hold.at.value - 1});
  // Lanes go at their own pace, so another input may be past changed batches that a lane has yet to reach.
  const bool has_lanes = HasLanes(engine, engine.options.Product(hold.product));
  for (const auto& [feed, checkpoint] : product.checkpoints) {
    if (!has_lanes || feed == incident.feed)
      hold.at = std::max(hold.at, Sequence{checkpoint.sequence.value + 1});
  }
}

// A hold only ever gains reasons, so that no edit of the configuration makes a release easier.
control::Hold Strengthened(control::Hold hold, const control::Hold& wanted) {
  if (hold.unknown && hold.declared == wanted.declared) {
    hold.unknown = wanted.unknown;
    hold.reason = wanted.reason;
    hold.findings.clear();
  }
  for (const std::string& key : wanted.findings) {
    if (std::find(hold.findings.begin(), hold.findings.end(), key) == hold.findings.end())
      hold.findings.push_back(key);
  }
  return hold;
}

bool SameHold(const control::Hold& a, const control::Hold& b) {
  return a.enforced == b.enforced && a.unknown == b.unknown && a.reason == b.reason &&
         a.findings == b.findings;
}

}  // namespace

std::string DeclaredUse(Engine& engine, const ProductOptions& product, const std::string& feed) {
  const lineage::Use& use = product.inputs.at(feed);
  Json declared = Json::Array({engine.lineage->Basis(), static_cast<int>(use.kind)});
  for (const FieldPath& field : use.fields) declared.Push(field.str());
  for (const ProductOptions* other : Sharers(engine.options, product)) {
    if (other == &product) continue;
    Json& theirs = declared.Push(Json::Array({other->name, static_cast<int>(other->inputs.at(feed).kind)}));
    for (const FieldPath& field : other->inputs.at(feed).fields) theirs.Push(field.str());
  }
  return declared.Dump();
}

lineage::Impact ImpactOn(const lineage::Lineage& lineage, const ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding, std::optional<Time> found) {
  lineage::Impact worst{Verdict::kUnaffected, ""};
  if (finding.ended || SeverityFor(product, feed, finding) != detect::Severity::kBreaking) return worst;
  const std::vector<std::string>& only = finding.detail.products;
  if (finding.kind == detect::Kind::kFieldRemoved && !only.empty() &&
      std::ranges::count(only, product.name) == 0)
    return worst;
  const std::vector<FieldPath> fields = finding.Fields();
  if (fields.empty()) return {Verdict::kAffected, "the change concerns the whole batch"};
  for (const FieldPath& field : fields) {
    lineage::Impact impact = found ? lineage.AssessAsOf(*found, product.name, feed, field)
                                   : lineage.Assess(product.name, feed, field);
    if (impact.verdict == Verdict::kAffected) return impact;
    if (impact.verdict == Verdict::kUnknown) worst = std::move(impact);
  }
  return worst;
}

lineage::Impact ImpactOn(Engine& engine, const ProductOptions& product, const std::string& feed,
                         const detect::Finding& finding, std::optional<Time> found) {
  lineage::Impact direct = ImpactOn(*engine.lineage, product, feed, finding, found);
  if (direct.verdict == Verdict::kAffected || finding.ended || !finding.field) return direct;
  // A warning holds only those who raise its severity.
  if (finding.severity != detect::Severity::kBreaking && !product.setting["severity"]) return direct;
  const std::optional<detect::Finding> renamed = UnderNewNames(engine, product, feed, finding);
  if (!renamed) return direct;
  lineage::Impact impact = ImpactOn(*engine.lineage, product, feed, *renamed, found);
  if (impact.verdict == Verdict::kUnaffected) return direct;
  impact.reason += fmt::format(", which is the new name of {}", finding.field->str());
  return impact;
}

bool HoldsAnyReader(Engine& engine, const std::string& feed, const detect::Finding& finding) {
  const std::vector<const ProductOptions*> readers = engine.options.Readers(feed);
  return std::any_of(readers.begin(), readers.end(), [&](const ProductOptions* product) {
    return ImpactOn(engine, *product, feed, finding).verdict != Verdict::kUnaffected;
  });
}

HoldChanges PlaceHolds(Engine& engine, const control::Incident& incident) {
  control::Incidents& incidents = engine.ledger.incidents;
  const std::vector<control::StoredFinding> findings = engine.ledger.findings.Of(incident);
  std::map<std::string, control::Hold> holds;
  for (const control::Hold& hold : incidents.Holds(incident.id)) holds[hold.product] = hold;

  HoldChanges changes;
  for (const ProductOptions* product : engine.options.Readers(incident.feed)) {
    std::optional<control::Hold> wanted = WantedHold(engine, incident, *product, findings);
    const auto found = holds.find(product->name);
    const control::Hold* present = found == holds.end() ? nullptr : &found->second;
    const bool held = present != nullptr && present->enforced;
    if (!wanted) {
      const bool cleared =
          held && present->unknown && present->declared == DeclaredUse(engine, *product, incident.feed);
      if (cleared || (present != nullptr && !held)) incidents.RemoveHold(*present);
      if (cleared) changes.cleared.push_back(product->name);
      continue;
    }
    if (held) {
      wanted = Strengthened(*present, *wanted);
    } else {
      BeginHold(engine, incident, *wanted);
    }
    if (present == nullptr || !SameHold(*present, *wanted)) incidents.SaveHold(*wanted);
    if (!held && wanted->enforced) changes.held.push_back(product->name);
  }
  return changes;
}

void ReviewHolds(Engine& engine) {
  const std::scoped_lock lock(engine.mutex);
  for (const control::Incident& incident : engine.ledger.incidents.Unresolved()) {
    if (!IsOpen(incident.state)) continue;
    engine.ledger.database.Transaction([&] {
      const HoldChanges changes = PlaceHolds(engine, incident);
      const auto record = [&](const char* type, const std::vector<std::string>& products,
                              std::string_view lead) {
        if (products.empty()) return;
        engine.Record({.feed = incident.feed,
                       .incident = incident.id,
                       .type = type,
                       .message = fmt::format("{} {}", lead, ListInWords(products)),
                       .detail = Json::Object({{"products", products}})});
      };
      record("held", changes.held, "Now also holding");
      record("cleared", changes.cleared, "Lineage is known again, and clears");
    });
  }
}

HeldProducts WhoIsHeld(Engine& engine, const control::Incident& incident) {
  std::map<std::string, bool> enforced;
  for (const control::Hold& hold : engine.ledger.incidents.Holds(incident.id))
    enforced[hold.product] = hold.enforced;
  std::set<std::string> stopped;
  for (const control::Incident& any : engine.ledger.incidents.Unresolved()) {
    for (const control::Hold& hold : engine.ledger.incidents.Holds(any.id)) {
      if (hold.enforced) stopped.insert(hold.product);
    }
  }
  HeldProducts products;
  for (const ProductOptions& product : engine.options.products) {
    const auto hold = enforced.find(product.name);
    if (hold != enforced.end()) (hold->second ? products.held : products.would_hold).push_back(product.name);
    if (product.Reads(incident.feed) && !stopped.contains(product.name)) {
      products.running.push_back(product.name);
    }
  }
  return products;
}

Json ToJson(const HeldProducts& products) {
  return Json::Object(
      {{"held", products.held}, {"would_hold", products.would_hold}, {"running", products.running}});
}

}  // namespace weir::flow
