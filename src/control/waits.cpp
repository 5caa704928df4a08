#include "control/waits.h"

namespace weir::control {

void Waits::Set(const std::string& feed, const std::vector<Wait>& waits) {
  database_.Execute("DELETE FROM waits WHERE feed = ?", {feed});
  for (const Wait& wait : waits)
    database_.Execute("INSERT INTO waits VALUES (?, ?, ?, ?)", {wait.product, feed, wait.at, wait.reason});
}

bool Waits::AnyOn(const std::string& feed) {
  return !database_.Query("SELECT 1 FROM waits WHERE feed = ? LIMIT 1", {feed}).empty();
}

std::vector<Wait> Waits::Of(const std::string& product) {
  std::vector<Wait> waits;
  for (const store::Row& row :
       database_.Query("SELECT feed, at, reason FROM waits WHERE product = ?", {product}))
    waits.push_back({product, row[0].text(), {row[1].integer()}, row[2].text()});
  return waits;
}

}  // namespace weir::control
