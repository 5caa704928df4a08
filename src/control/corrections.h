#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// Batches that a loader may have in its table otherwise than it would get them now.
struct Correction {
  std::string product;
  std::string feed;
  Sequence from;
  Sequence through;
  int64_t turn = 0;        // Rises each time that more is asked for.
  bool rewriting = false;  // A table with a key has taken an old batch again, so it needs all later ones too.
};

// A dbt model whose stored rows an incident has left wrong or incomplete.
struct Rebuild {
  IncidentId incident;
  std::string product;
  std::string feed;
  bool passes = false;  // It only passes the field on, so it may run meanwhile.
  std::string reason;
  Time since;  // An earlier rebuild does not count.
};

class Corrections {
 public:
  explicit Corrections(store::Database& database) : database_(database) {}

  void Ask(const Correction& correction);  // Widens what is asked for already.
  std::vector<Correction> Of(const std::string& product);
  // Each does nothing, and gives false, if more has been asked for since.
  bool Advance(const Correction& correction);
  bool Finish(const Correction& correction, Time now);
  void Drop(const std::string& product, const std::string& feed);

  void NoteCorrected(const std::string& feed, Time now);  // Only a later rebuild counts.
  void AddRebuild(const Rebuild& rebuild);
  std::vector<Rebuild> Rebuilds();
  void RemoveRebuild(IncidentId incident, const std::string& product);

 private:
  store::Database& database_;
};

}  // namespace weir::control
