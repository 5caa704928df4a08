#include "control/configurations.h"

namespace weir::control {

bool Configurations::IsAnotherInForce(const std::string& digest) {
  return !database_.Query("SELECT 1 FROM configurations WHERE in_force = 1 AND digest <> ?", {digest})
              .empty();
}

bool Configurations::WasEverInForce(const std::string& digest) {
  return !database_.Query("SELECT 1 FROM configurations WHERE digest = ?", {digest}).empty();
}

bool Configurations::PutInForce(const std::string& digest) {
  const int64_t replaced = database_.Execute(
      "UPDATE configurations SET in_force = 0 WHERE in_force = 1 AND digest <> ?", {digest});
  database_.Execute(
      "INSERT INTO configurations VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET in_force = 1", {digest});
  return replaced > 0;
}

}  // namespace weir::control
