#pragma once

#include <optional>
#include <vector>

#include "base/json.h"
#include "detect/knowledge/arrival.h"
#include "detect/knowledge/change_stream.h"
#include "detect/knowledge/dependencies.h"
#include "detect/knowledge/event_types.h"
#include "detect/knowledge/identities.h"
#include "detect/knowledge/key.h"
#include "profile/profiler.h"

namespace weir::detect {

// What is known of a feed beyond each field by itself.
struct Knowledge {
  Key key;
  Arrival arrival;
  std::optional<ChangeEnvelope> envelope;
  EventTypes event_types;
  std::vector<Dependency> dependencies;
  std::vector<Identity> identities;
  FieldHistories fresh;         // Of the rows that Arrival::FreshRows gives. They have no texts.
  FieldHistories surroundings;  // Of a JSON document outside its records. They have no texts.

  // Drops what was declared before and no longer is.
  void Declare(const DeclaredKnowledge& declared);
  std::optional<Arrives> known_arrival() const;
  Arrives arrives() const { return known_arrival().value_or(Arrives::kAppends); }
  // Whether the field of a change stream tells of the change and not of the row.
  bool IsBookkeeping(const FieldPath& path) const { return envelope && envelope->IsAround(path); }
  profile::Extras ToMeasure() const;

  // `file` is false for a piece of a stream or of one long file.
  void Learn(Lesson lesson, bool file);
  // After a change to the field was accepted, its ties to others are learned anew.
  void Forget(const FieldPath& path);

  // {arrives, key, event_type, dependencies}
  Json Describe() const;
  void Transfer(profile::Serializer& serializer);

 private:
  void LearnFresh(const Lesson& lesson);

  std::optional<Arrives> declared_arrival_;
  uint64_t lessons_ = 0;  // Those large enough to study.
};

// Teaches the histories a profile without its texts, but for the fields in doubt.
void LearnWithoutTexts(FieldHistories& histories, const profile::Profile& now, const Moment& at,
                       const std::function<bool(const FieldPath&)>& in_doubt);

}  // namespace weir::detect
