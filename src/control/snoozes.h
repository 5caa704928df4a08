#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "store/database.h"

namespace weir::control {

// A person's word that a feed's findings, or one field's, are only to be recorded for a while.
struct Snooze {
  int64_t id = 0;
  std::string feed;
  std::optional<FieldPath> field;
  std::string reason;
  std::string by;
  Time since;
  Time until;
  bool ended = false;  // What it hid has been reported.

  bool InForce(Time now) const { return !ended && now < until; }
  std::string subject() const { return field ? "`" + field->str() + "` in " + feed : feed; }
};

class Snoozes {
 public:
  explicit Snoozes(store::Database& database) : database_(database) {}

  void Save(Snooze& snooze);  // In a transaction. It gives a new one its id.
  // Oldest first. An empty `feed` means all.
  std::vector<Snooze> Of(const std::string& feed);
  std::vector<Snooze> Unended(const std::string& feed);

 private:
  std::vector<Snooze> Select(std::string_view condition, const std::string& feed);

  store::Database& database_;
};

}  // namespace weir::control
