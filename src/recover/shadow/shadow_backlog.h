#pragma once

#include <optional>

#include "detect/baseline.h"
#include "view/deps.h"

namespace weir::recover {

// A way to settle an incident: a repair, or the resends that are on offer.
struct Candidate {
  std::string sha256;
  std::optional<repair::Repair> repair;
  std::vector<control::Batch> resends;
  std::optional<Sequence> through;  // The repair's last batch, if the change has ended already.

  control::Resolution kind() const {
    return repair ? control::Resolution::kRepair : control::Resolution::kResend;
  }
};

// An incident's backlog up to a pinned end of the log, as it would be with a candidate in force.
// Shadow and approval both go through it, so that what is approved is what was proved.
class ShadowBacklog {
 public:
  ShadowBacklog(const view::Deps& deps, control::Incident incident, Candidate candidate, Sequence pin);

  void EndAt(std::optional<Sequence> through) { candidate_.through = through; }

  const control::Incident& incident() const { return incident_; }
  const Candidate& candidate() const { return candidate_; }
  const std::vector<detect::Finding>& findings() const { return findings_; }
  const std::vector<control::Batch>& batches() const { return batches_; }  // Of the incident's feed.
  detect::Scope scope() const;
  const std::vector<control::Hold>& holds() const { return holds_; }

  bool Repairs(const control::Batch& batch) const;  // Whether the candidate is a repair that covers it.
  view::View ViewOf(const control::Batch& batch) const;

  struct Judgement {
    std::vector<detect::Finding> wrong;   // Each fails the candidate.
    std::vector<std::string> unrepaired;  // The keys of the incident's other findings that still show.
    std::vector<detect::Finding> ends;    // Of changes outside any incident, such as lateness.
  };

  // Judges the backlog afresh, teaching `baseline` what is sound.
  // `gone` are the fields that the repair takes out of records.
  Judgement Judge(detect::Baseline& baseline, const std::vector<FieldPath>& gone) const;

  // Each delivery that the incident's held products are promised.
  std::vector<control::PromisedBatch> PromisedBatch() const;

 private:
  bool StandsInTheWay(const detect::Finding& finding, const control::Batch& batch) const;

  const view::Deps& deps_;
  control::Incident incident_;
  Candidate candidate_;
  Sequence pin_;
  std::vector<control::Hold> holds_;
  std::vector<detect::Finding> findings_;
  std::vector<detect::Finding> required_;  // Those that hold a product. With no product held, all.
  std::vector<std::string> other_incidents_changes_;
  std::vector<control::Batch> batches_;
};

int64_t RecordsIn(const std::vector<control::PromisedBatch>& promised);

// The part of a feed that these findings put in doubt.
detect::Scope ScopeOf(const std::vector<detect::Finding>& findings);

}  // namespace weir::recover
