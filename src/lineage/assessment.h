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

  Result For(const std::string& product, const Use* use, const Failing& failing) const;

  Json PathTo(const Hop* hop) const;
  Json ReachedAssets() const;

 private:
  const Hop* NearestHop(const std::string& product, bool certain) const;
  std::optional<Doubt> DoubtOfSources(const std::string& product, const Failing& failing) const;
  std::optional<Doubt> DoubtOfBinding(const std::string& product) const;
  std::string DescribeUse(const Hop& hop) const;

  std::shared_ptr<const MergedGraph> graph_;
  const Options& options_;
  std::string feed_;
  FieldPath field_;
  Trace trace_;
  std::set<std::string> downstream_;  // Of the feed, by any column.
};

}  // namespace weir::lineage
