#pragma once

#include <map>
#include <string>

#include "store/database.h"

namespace weir::control {

// What one writer delivers in order: a partition of a feed, or all of a product's other batches.
struct Lane {
  std::string feed;  // Empty for those other batches.
  int32_t partition = -1;

  auto operator<=>(const Lane&) const = default;
};

struct LaneClaim {
  std::string place;   // Where the lane leads.
  std::string writer;  // The transactional id that may write to it. Empty if it was given up in good order.
  // Drawn at random by each new writer, and raised by each transaction that the checkpoint has taken in.
  int64_t turn = 0;
  bool failing = false;
};

// Who writes each lane of the products that deliver to Kafka.
class Lanes {
 public:
  explicit Lanes(store::Database& database) : database_(database) {}

  std::map<Lane, LaneClaim> Of(const std::string& product);
  void Claim(const std::string& product, const Lane& lane, const LaneClaim& claim);  // Leaves `failing`.
  void SetTurn(const std::string& product, const Lane& lane, int64_t turn);
  void GiveUp(const std::string& product, const Lane& lane, int64_t turn);  // Unless its turn is another.
  void SetFailing(const std::string& product, const Lane& lane, bool failing);
  // For every product's lanes of the feed: they no longer lead to `place`.
  void Disconnect(const std::string& place, const std::string& feed);

 private:
  store::Database& database_;
};

}  // namespace weir::control
