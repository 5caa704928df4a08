#pragma once

#include <string>
#include <vector>

#include "detect/inspection.h"

namespace weir::profile {
class Serializer;
struct FieldProfile;
struct Profile;
}  // namespace weir::profile

namespace weir::inspect {

// The values of a field that are written one way.
struct FormCount {
  std::string form;  // "number", "text", "time %Y-%m-%d" and so on.
  uint64_t count = 0;

  void Transfer(profile::Serializer& serializer);
};

std::vector<FormCount> FormsOf(const profile::FieldProfile& field);

struct Trouble {
  bool begins = false;  // A warning or a breaking change was found here.
  bool breaks = false;  // A breaking change shows here, so this is not what is usual.

  void Merge(const Trouble& other);
};

// What one field held. Counts are exact.
struct FieldPoint {
  std::string path;
  uint64_t slots = 0;  // How often it could have been there.
  uint64_t nulls = 0;
  uint64_t empties = 0;
  uint64_t zeros = 0;
  uint64_t numbers = 0;   // That `median` stands for. Zero for a sensitive field.
  float median = 0;       // Of several batches, the weighted mean of their medians.
  uint64_t distinct = 0;  // A lower bound. Of several batches, the highest.
  std::vector<FormCount> forms;
  Trouble trouble;

  uint64_t filled() const;
  uint64_t CountOf(std::string_view form) const;
  std::string_view MainForm() const;  // Empty without values.
  void Transfer(profile::Serializer& serializer);
};

// What a feed held in one file, in one minute of a stream, or in one day.
struct FeedPoint {
  std::string name;  // Of its first batch.
  Time time;
  Time arrived;
  Sequence first;  // Zero for history that is not in the log.
  Sequence last;
  bool stream = false;
  uint64_t batches = 0;
  uint64_t records = 0;
  uint64_t unreadable = 0;
  Trouble trouble;                 // Of the batch as a whole.
  std::vector<FieldPoint> fields;  // By path.

  const FieldPoint* Find(std::string_view path) const;
  bool HasNews() const;  // Whether any change begins here.
  void Merge(const FeedPoint& later);
  void Transfer(profile::Serializer& serializer);
};

FeedPoint PointOf(const detect::BatchRef& batch, const detect::Inspection& inspection,
                  const profile::Profile& profile);

}  // namespace weir::inspect
