#pragma once

#include <string>

#include "base/file_system.h"

namespace weir::service {

// Writes the reference incident's configuration and files into a new folder, and returns its path:
// `folder` if that is missing or empty, or with no `folder` the first free one of weir-demo, weir-demo-2...
//
//   history/orders, history/customers     a month to learn from
//   incoming/orders-2026-02-01.jsonl      a normal day
//   incoming/orders-2026-02-02.jsonl      three orders with `category_code` moved to `category.code`
//   incoming/customers-2026-02-02.jsonl   one customer
//   incoming/orders-2026-02-03.jsonl      later orders, in the new shape
//   incoming/orders-2026-02-04.jsonl      a second change, left for the user: `amount` becomes a number
std::string WriteDemoFolder(FileSystem& files, std::string folder);

}  // namespace weir::service
