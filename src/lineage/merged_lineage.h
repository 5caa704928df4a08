#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "lineage/lineage.h"
#include "lineage/options.h"
#include "lineage/snapshots.h"
#include "lineage/sources.h"

namespace weir::lineage {

class MergedGraph;
class Assessment;
struct Doubt;

// Declarations, catalogs and events together. Questions are answered from the snapshot in the database;
// only Refresh reaches outside. Any thread may call it, and may ask it inside a transaction.
class MergedLineage final : public Lineage {
 public:
  MergedLineage(Options options, Declarations declarations, Snapshots& snapshots, const Clock& clock);

  Impact Assess(const std::string& product, const std::string& feed, const FieldPath& field) const override;
  std::vector<std::string> Owners(const std::string& product) const override;
  std::vector<std::string> Parents(const std::string& product) const override;
  std::string Basis() const override;
  Impact AssessAsOf(Time found, const std::string& product, const std::string& feed,
                    const FieldPath& field) const override;

  // The verdict for every reader of the feed, with paths and owners; docs/lineage.md shows it.
  Json Explain(const std::string& feed, const FieldPath& field) const;
  std::set<std::string> Reached(const std::string& feed,
                                const FieldPath& field) const;  // Assets, also perhaps.
  std::vector<Owner> OwnersOfAssets(const std::vector<std::string>& assets) const;

  // Reads the sources that are due, or all of them, and says whether it read any. A source that fails is
  // recorded as unreachable; that is no error here.
  bool Refresh(bool all, const std::atomic<bool>* stop = nullptr);
  Json Sources() const;  // [{source, state, read_at, problem}]

  // Keeps what an OpenLineage event says, durably. Throws Error(kInvalid).
  void Record(const Json& event);
  bool Forget(const std::string& job);  // What a retired job posted. False if it posted nothing.

  const Options& options() const { return options_; }

 private:
  std::shared_ptr<const MergedGraph> Current() const;
  std::shared_ptr<const Assessment> AssessmentOf(const std::string& feed, const FieldPath& field) const;
  std::map<std::string, Doubt> FailingSources(Time as_of) const;

  Options options_;
  Declarations declarations_;
  Snapshots& snapshots_;
  const Clock& clock_;
  std::vector<GraphSource> sources_;

  std::mutex refreshing_;
  mutable std::mutex mutex_;  // Guards those below. Never held while the database is called.
  mutable std::shared_ptr<const MergedGraph> graph_;
  mutable int64_t revision_ = 0;
  // Of `graph_`, by feed and field, since each product is asked about in turn. Links age, so these do.
  mutable std::map<std::pair<std::string, FieldPath>, std::shared_ptr<const Assessment>> assessments_;
  mutable Time assessed_at_;
};

}  // namespace weir::lineage
