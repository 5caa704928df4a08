#pragma once

#include <string>

#include "base/file_system.h"
#include "time/time.h"

namespace weir::service {

// The reference incident: weir.yaml, a month to learn from in history/orders and history/customers, and
// these files, in the order that they arrive. Their paths start at `path`.
struct DemoFolder {
  std::string path;
  std::string normal_orders;
  std::string moved_orders;  // Three, with `category_code` moved to `category.code`.
  std::string customer;
  std::string later_orders;
  std::string numeric_orders;  // A second change, left for the user: `amount` becomes a number.
};

// Writes into `folder` if that is missing or empty, or with no `folder` into the first free one of
// weir-demo, weir-demo-2 and so on. The field moves on `day_of_change`.
DemoFolder WriteDemoFolder(FileSystem& files, std::string folder, Time day_of_change);

}  // namespace weir::service
