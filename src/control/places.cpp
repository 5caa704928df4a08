#include "control/places.h"

namespace weir::control {

PlaceClaim Places::ClaimOn(std::string_view place) {
  const auto rows = database_.Query("SELECT worker, description, mark FROM places WHERE place = ?", {place});
  return rows.empty() ? PlaceClaim() : PlaceClaim{rows[0][0].text(), rows[0][1].text(), rows[0][2].text()};
}

void Places::ClaimIfFree(std::string_view place, const PlaceClaim& claim) {
  database_.Execute("INSERT INTO places VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    {place, claim.worker, claim.description, claim.mark});
}

}  // namespace weir::control
