#pragma once

#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// Keeps a stream's suspect records, and all after them, from one product until more records tell. Unlike a
// hold it needs nobody, and does not last.
struct Wait {
  std::string product;
  std::string feed;
  Sequence at;  // The first batch that the product does not get.
  std::string reason;
};

class Waits {
 public:
  explicit Waits(store::Database& database) : database_(database) {}

  void Set(const std::string& feed, const std::vector<Wait>& waits);  // In place of the feed's earlier ones.
  bool AnyOn(const std::string& feed);
  std::vector<Wait> Of(const std::string& product);

 private:
  store::Database& database_;
};

}  // namespace weir::control
