#include "recover/shadow/resends.h"

#include <algorithm>

#include "contain/apply.h"
#include "inspect/inspection.h"

namespace weir::recover {
namespace {

using control::Batch;

bool PlacesOverlap(const Batch& a, const Batch& b) { return a.from <= b.through && b.from <= a.through; }

}  // namespace

bool Answers(const Batch& resend, const control::Incident& incident) {
  return resend.from <= incident.last_seen && incident.began <= resend.through;
}

std::optional<Candidate> FindResend(control::Tables& tables, const control::Incident& incident,
                                    const std::string& sha256) {
  std::vector<Batch> offered = tables.batches.Resends(incident.feed, Batch::Role::kOffered);
  std::reverse(offered.begin(), offered.end());
  const auto has_digest = [&](const Batch& batch) { return batch.sha256 == sha256; };
  Candidate candidate{.sha256 = sha256};
  if (const auto named = std::find_if(offered.begin(), offered.end(), has_digest); named != offered.end()) {
    candidate.resends.push_back(*named);
  } else {
    // One that was approved for another incident may settle this one too.
    const std::vector<Batch> approved = tables.batches.Resends(incident.feed, Batch::Role::kResend);
    if (std::none_of(approved.begin(), approved.end(), has_digest)) return {};
  }
  for (const Batch& other : offered) {
    const auto overlaps = [&](const Batch& chosen) { return PlacesOverlap(chosen, other); };
    if (Answers(other, incident) &&
        std::none_of(candidate.resends.begin(), candidate.resends.end(), overlaps)) {
      candidate.resends.push_back(other);
    }
  }
  return candidate;
}

std::optional<Batch> ResendCovering(control::Tables& tables, const control::Incident& incident) {
  std::optional<Batch> covering;
  for (const Batch& resend : tables.batches.Resends(incident.feed, Batch::Role::kResend)) {
    const bool came_after = resend.arrived >= incident.opened_at;
    if (came_after && resend.from <= incident.began && incident.last_seen <= resend.through)
      covering = resend;
  }
  return covering;
}

control::Incident IncidentForResend(const inspect::Deps& deps, const Batch& resend,
                                    const std::string& actor) {
  const std::unique_lock lock = inspect::InspectAndLock(deps, resend.feed);
  inspect::RequireNotStalled(deps.tables, resend.feed);
  for (const control::Incident& incident : deps.tables.incidents.Open(resend.feed)) {
    if (Answers(resend, incident)) return incident;
  }
  return contain::ApplyToNew(deps, resend.feed,
                             incident::OpenForResend{resend.name, resend.from, resend.through}, actor)
      .incident;
}

std::vector<std::string> AlreadyPassed(const config::Options& options, control::Tables& tables,
                                       const std::vector<Batch>& resends) {
  std::vector<std::string> passed;
  for (const config::ProductOptions& product : options.products) {
    const control::Product position = tables.products.Get(product.name);
    const auto has_original = [&](const Batch& resend) {
      return product.Reads(resend.feed) && !product.Loads(resend.feed) && !product.model &&
             position.On(resend.feed).Furthest() >= resend.from;
    };
    if (std::any_of(resends.begin(), resends.end(), has_original)) passed.push_back(product.name);
  }
  return passed;
}

}  // namespace weir::recover
