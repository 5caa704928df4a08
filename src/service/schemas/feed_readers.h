#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "lineage/lineage.h"
#include "schema/declared.h"

namespace weir::service {

// A feed, as those who would be hit by a change to it see it.
struct FeedReaders {
  struct Product {
    std::string name;
    std::string owner;
    lineage::Use use;
  };

  std::string feed;
  schema::Declared declared;
  std::vector<Product> products;
  std::shared_ptr<const lineage::Lineage> lineage;

  // [{name, owner, certain, reason}] for each product that uses one of `fields`, or may. The path of
  // the whole record hits them all.
  Json Users(const std::vector<FieldPath>& fields) const;
};

}  // namespace weir::service
