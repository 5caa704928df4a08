#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "lineage/lineage.h"
#include "lineage/trace.h"

namespace weir::lineage {

// What a change of one field means for each product.
class Assessment {
 public:
  struct Result {
    Impact impact;
    std::optional<Doubt::Kind> doubt;
    const Hop* hop = nullptr;  // Where the change reaches the product, or may.
  };

  // By name, the sources whose snapshots cannot be trusted.
  using Failing = std::map<std::string, Doubt>;

  Assessment(std::shared_ptr<const MergedGraph> graph, const Options& options, std::string feed,
             FieldPath field, Time now);

  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;

  Result For(const std::string& product, const Use* use, const Failing& failing) const;

  Json PathTo(const Hop* hop) const;
  Json ReachedAssets() const;
  std::set<std::string> ReachedIds() const;

 private:
  // The nearest hops at which the change reaches one product.
  struct Reach {
    const Hop* used = nullptr;
    const Hop* passed = nullptr;  // Only for a model that may pass a change on.
    const Hop* perhaps = nullptr;
  };

  std::vector<std::string> OtherNames() const;
  std::optional<Impact> ForLoader(const std::string& product, const Use& use) const;
  std::optional<Doubt> DoubtOfSources(const std::string& product, const Failing& failing) const;
  std::optional<Doubt> DoubtOfBinding(const std::string& product) const;
  std::string DescribeUse(const Hop& hop) const;

  std::shared_ptr<const MergedGraph> graph_;
  const Options& options_;
  std::string feed_;
  FieldPath field_;
  Trace trace_;
  std::set<std::string> downstream_;      // Of the feed, by any column.
  std::map<std::string, Reach> reaches_;  // By product, for all that are downstream.
};

}  // namespace weir::lineage
