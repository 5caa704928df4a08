#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "detect/baseline.h"
#include "repair/repair.h"

namespace weir::flow {

// Follows one of an incident's fields through a repair, to see that its information survives. A value of
// the right type and range can meet the baseline and still be wrong; these checks compare each record
// with itself instead.
class FieldFate {
 public:
  explicit FieldFate(detect::Finding finding) : finding_(std::move(finding)) {}

  // The records may be narrow, if they have the finding's fields.
  void Add(const Json& before, const Json& after, const std::function<Json()>& whole_before);
  std::vector<std::string> Problems(const repair::Repair& repair, const detect::Baseline& baseline) const;

 private:
  // Whether a field has shown one value, or more.
  struct Variety {
    std::optional<std::string> first;
    bool varied = false;

    void Add(const std::vector<const Json*>& values);
  };

  void AddRewritten(const std::function<Json()>& whole_before, const Json& source, const Json& repaired);
  bool Collapsed(const Variety& from, const Variety& to) const;
  bool BecameConstant(const repair::Repair& repair, const detect::Baseline& baseline) const;

  detect::Finding finding_;
  Variety before_;
  Variety after_;
  Variety touched_before_;  // Of the records in which the repair touched the field.
  Variety touched_after_;
  int64_t emptied_ = 0;
  int64_t rounded_ = 0;
  // The other fields whose value it was given, in every record where it did not keep its own.
  std::optional<std::set<FieldPath>> donors_;
};

}  // namespace weir::flow
