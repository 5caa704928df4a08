#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "repair/draft/draft.h"

namespace weir::repair {

// A step as it stands in a repair file.
struct StepText {
  std::string action;  // "move: {from: a, to: b}"
  std::string when;    // SQL, or empty.

  bool operator==(const StepText&) const = default;
  std::string Yaml(std::string_view indent) const;
};

using StepTexts = std::vector<StepText>;

// What may undo one finding.
struct Inverse {
  std::vector<StepTexts> candidates;  // The likeliest first. The evidence chooses.
  std::string unknown;                // Why there are none.
  std::string question;               // For the producer, if there are none.
  StepTexts ideas;                    // Steps that only a person can choose.
};

// One change, as the steps drafted so far leave it.
struct HeldChange {
  const DraftRequest& request;
  const detect::Finding& finding;
  const std::vector<Json>& samples;
  FieldPath at;  // Where its values are in the samples. The root for a whole batch.

  const detect::FieldHistory& history() const;
  std::vector<Json> Values() const;
  bool sensitive() const;
  std::string yaml() const { return YamlQuote(at.str()); }
  std::string sql() const;
};

Inverse Invert(const HeldChange& change);

// Lower goes first: fields return to their places, then values to their meaning, then to their spelling.
int InverseRank(const detect::Finding& finding);

// For the files that implement Invert.
Inverse InvertFormat(const HeldChange& change);
Inverse InvertMapping(const HeldChange& change);
Inverse InvertTimeShift(const HeldChange& change);
Inverse InvertUnit(const HeldChange& change);
std::vector<StepTexts> DatesToDayCounts(const HeldChange& change);
// A step that empties the one value which the field never had, if there is just one.
std::vector<StepTexts> MarkersToBlanks(const HeldChange& change);
StepText SetStep(const FieldPath& field, const std::string& sql, std::string when);
StepText CastStep(const HeldChange& change, std::string_view to, std::string when = {});
StepText PadStep(const HeldChange& change, size_t width, std::string when);
std::string HasType(const HeldChange& change, Json::Type type);  // As SQL.

}  // namespace weir::repair
