#pragma once

#include <map>
#include <string>
#include <vector>

#include "detect/inspection.h"
#include "detect/memory.h"

namespace weir::detect {

// Cumulative-sum tests on a stream's rates of empties, zeros and common categories. They find a shift
// in far fewer records than a window holds, and know where it began.
class RateTrackers {
 public:
  // Takes the rates to expect from what the fields have learned, and keeps the sums.
  void Retune(const FieldHistories& fields);
  // The shifts that have been established by the end of this piece.
  std::vector<Finding> Update(const FieldHistories& fields, const profile::Profile& piece,
                              const BatchRef& batch);
  void Reset(const FieldPath& path);
  void Transfer(profile::Serializer& serializer);

 private:
  enum Subject : uint8_t { kEmpties, kZeros, kCategory };

  // Whether one rate has moved one way.
  struct Test {
    uint8_t subject = kEmpties;
    uint32_t value = 0;  // A category's hash.
    bool rising = true;
    float usual = 0;
    float hit = 0;  // What a record with the trait adds to the sum, and one without.
    float miss = 0;
    double sum = 0;
    Rate since;  // The records since the sum was last zero, and the piece that they began in.
    Sequence start;
    std::string start_name;

    void Transfer(profile::Serializer& serializer);
  };

  static void AddTests(std::vector<Test>& tests, Subject subject, uint32_t value, const RateBand& band,
                       size_t batches);
  static std::optional<Finding> Describe(const FieldPath& path, const FieldHistory& history,
                                         const Test& test);

  std::map<FieldPath, std::vector<Test>> tests_;
};

}  // namespace weir::detect
