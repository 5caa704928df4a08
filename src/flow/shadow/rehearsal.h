#pragma once

#include <optional>

#include "flow/engine.h"

namespace weir::flow {

// A way to settle an incident: a repair, or the resends that are on offer.
struct Candidate {
  std::string sha256;
  std::optional<repair::Repair> repair;
  std::vector<control::Batch> resends;
  std::optional<Sequence> through;  // The repair's last batch, if the change has ended already.

  std::string kind() const { return repair ? "repair" : "resend"; }
};

// An incident's backlog up to a pinned end of the log, as it would be with a candidate in force.
// Shadow and approval both go through it, so that what is approved is what was proved.
class Rehearsal {
 public:
  Rehearsal(Engine& engine, control::Incident incident, Candidate candidate, Sequence pin);

  void EndAt(std::optional<Sequence> through) { candidate_.through = through; }

  const control::Incident& incident() const { return incident_; }
  const Candidate& candidate() const { return candidate_; }
  const std::vector<detect::Finding>& findings() const { return findings_; }
  const std::vector<control::Batch>& batches() const { return batches_; }  // Of the incident's feed.
  detect::Scope scope() const;
  std::string HoldsDigest() const;

  bool Repairs(const control::Batch& batch) const;  // Whether the candidate is a repair that covers it.
  View ViewOf(const control::Batch& batch) const;

  struct Judgement {
    std::vector<detect::Finding> wrong;   // Each fails the candidate.
    std::vector<std::string> unrepaired;  // The keys of the incident's other findings that still show.
  };

  // Judges the backlog afresh, teaching `baseline` what is sound.
  // `gone` are the fields that the repair takes out of records.
  Judgement Judge(detect::Baseline& baseline, const std::vector<FieldPath>& gone) const;

  // Each delivery that the incident's held products are owed.
  std::vector<control::Owed> Owed() const;

 private:
  bool StandsInTheWay(const detect::Finding& finding, const control::Batch& batch) const;

  Engine& engine_;
  control::Incident incident_;
  Candidate candidate_;
  Sequence pin_;
  std::vector<control::Hold> holds_;
  std::vector<detect::Finding> findings_;
  std::vector<detect::Finding> required_;  // Those that hold a product. With no product held, all.
  std::vector<std::string> other_incidents_changes_;
  std::vector<control::Batch> batches_;
};

int64_t RecordsIn(const std::vector<control::Owed>& owed);

// The part of a feed that these findings put in doubt.
detect::Scope ScopeOf(const std::vector<detect::Finding>& findings);

}  // namespace weir::flow
