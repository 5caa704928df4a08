#include "control/lanes.h"

namespace weir::control {

std::map<Lane, LaneClaim> Lanes::Of(const std::string& product) {
  std::map<Lane, LaneClaim> claims;
  for (const store::Row& row : database_.Query(
           "SELECT feed, part, place, writer, turn, failing FROM lanes WHERE product = ?", {product})) {
    claims[{row[0].text(), static_cast<int32_t>(row[1].integer())}] = {
        row[2].text(), row[3].text(), row[4].integer(), row[5].integer() != 0};
  }
  return claims;
}

void Lanes::Claim(const std::string& product, const Lane& lane, const LaneClaim& claim) {
  database_.Execute(
      "INSERT INTO lanes VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (product, feed, part) DO UPDATE SET "
      "place = excluded.place, writer = excluded.writer, turn = excluded.turn",
      {product, lane.feed, lane.partition, claim.place, claim.writer, claim.turn});
}

void Lanes::SetTurn(const std::string& product, const Lane& lane, int64_t turn) {
  database_.Execute("UPDATE lanes SET turn = ? WHERE product = ? AND feed = ? AND part = ?",
                    {turn, product, lane.feed, lane.partition});
}

void Lanes::GiveUp(const std::string& product, const Lane& lane, int64_t turn) {
  database_.Execute("UPDATE lanes SET writer = '' WHERE product = ? AND feed = ? AND part = ? AND turn = ?",
                    {product, lane.feed, lane.partition, turn});
}

void Lanes::SetFailing(const std::string& product, const Lane& lane, bool failing) {
  database_.Execute(
      "INSERT INTO lanes VALUES (?, ?, ?, '', '', 0, ?) ON CONFLICT (product, feed, part) DO UPDATE SET "
      "failing = excluded.failing",
      {product, lane.feed, lane.partition, failing});
}

void Lanes::Disconnect(const std::string& place, const std::string& feed) {
  database_.Execute(
      "UPDATE lanes SET place = '' WHERE place = ? AND product IN "
      "(SELECT product FROM checkpoints WHERE feed = ?)",
      {place, feed});
}

}  // namespace weir::control
