#include "incident/holds.h"

#include <algorithm>

#include "base/hash.h"
#include "control/event_details.h"

namespace weir::incident {
namespace {

// Stops the product where it is if it has already passed the start of the change.
control::Hold Begun(const control::Incident& incident, const ProductImpact& impact) {
  control::Hold hold = impact.wanted.value();
  if (incident.change_ended && impact.reached >= incident.last_seen)
    hold.enforced = false;  // It has all of it already.
  if (hold.enforced) hold.at = std::max(hold.at, impact.earliest_stop);
  return hold;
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

HoldChanges PlaceHolds(const Situation& situation) {
  HoldChanges changes;
  for (const Product& product : situation.products) {
    if (!product.reads_feed) continue;
    const ProductImpact& impact = product.impact;
    const control::Hold* present = HoldOn(situation.holds, product.name);
    const bool held = present != nullptr && present->enforced;
    if (!impact.wanted) {
      const bool cleared = held && present->unknown && present->declared == impact.declared;
      if (cleared || (present != nullptr && !held)) changes.lifted.push_back(*present);
      continue;
    }
    control::Hold hold = held ? Strengthened(*present, *impact.wanted) : Begun(situation.incident, impact);
    if (present == nullptr || !SameHold(*present, hold)) changes.saved.push_back(std::move(hold));
  }
  return changes;
}

std::vector<control::Hold> HoldsAfter(std::vector<control::Hold> holds, const HoldChanges& changes) {
  std::erase_if(holds, [&](const control::Hold& hold) {
    return HoldOn(changes.saved, hold.product) != nullptr || HoldOn(changes.lifted, hold.product) != nullptr;
  });
  holds.insert(holds.end(), changes.saved.begin(), changes.saved.end());
  std::ranges::sort(holds, {}, &control::Hold::product);
  return holds;
}

const control::Hold* HoldOn(const std::vector<control::Hold>& holds, const std::string& product) {
  const auto found = std::ranges::find(holds, product, &control::Hold::product);
  return found == holds.end() ? nullptr : &*found;
}

control::details::WhoIsHeld WhoIsHeld(const std::vector<control::Hold>& holds,
                                      const std::vector<Product>& products) {
  std::vector<std::string> held;
  std::vector<std::string> would_hold;
  std::vector<std::string> running;
  for (const Product& product : products) {
    const control::Hold* hold = HoldOn(holds, product.name);
    const bool stopped = hold != nullptr && hold->enforced;
    if (hold != nullptr) (stopped ? held : would_hold).push_back(product.name);
    if (product.reads_feed && !stopped && !product.held_by_others) running.push_back(product.name);
  }
  return {held, would_hold, running};
}

std::string HoldsDigest(const std::vector<control::Hold>& holds) {
  Json held = Json::Array();
  for (const control::Hold& hold : holds)
    held.Push(Json::Array({hold.product, hold.enforced, hold.findings}));
  return Sha256Hex(held.Dump());
}

}  // namespace weir::incident
