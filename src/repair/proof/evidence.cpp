#include "repair/proof/evidence.h"

#include <fmt/core.h>

#include <array>

namespace weir::repair {

std::string_view Name(Grade grade) {
  static constexpr std::array<std::string_view, 4> kNames = {"against", "none", "statistical", "exact"};
  return kNames[static_cast<size_t>(grade)];
}

std::string Evidence::Problem() const {
  if (loss) return reason + ". If that is meant, give the step `lossy: true`";
  if (grade == Grade::kAgainst) return reason;
  return fmt::format("{}. Ask the producer: {} Then give the step their answer, as `because: TEXT`", reason,
                     question);
}

Evidence Exact(std::string reason) { return {.grade = Grade::kExact, .reason = std::move(reason)}; }

Evidence Statistical(std::string reason) {
  return {.grade = Grade::kStatistical, .reason = std::move(reason)};
}

Evidence Unproved(std::string reason, std::string question) {
  return {.grade = Grade::kNone, .reason = std::move(reason), .question = std::move(question)};
}

Evidence Against(std::string reason) { return {.grade = Grade::kAgainst, .reason = std::move(reason)}; }

Evidence Loss(std::string reason) {
  return {.grade = Grade::kAgainst, .reason = std::move(reason), .loss = true};
}

Json ToJson(const Evidence& evidence) {
  Json json = Json::Object({{"field", evidence.field ? Json(evidence.field->str()) : Json()},
                            {"grade", Name(evidence.grade)},
                            {"reason", evidence.reason}});
  if (!evidence.because.empty()) json.Set("because", evidence.because);
  if (evidence.rounds) json.Set("rounds", true);
  return json;
}

void FromJson(const Json& json, Evidence& evidence) {
  for (const Grade grade : {Grade::kAgainst, Grade::kNone, Grade::kStatistical, Grade::kExact}) {
    if (json["grade"].text() == Name(grade)) evidence.grade = grade;
  }
  if (json["field"].is_string()) evidence.field = FieldPath::Parse(json["field"].text());
  evidence.reason = json["reason"].text();
  evidence.because = json["because"].text();
  evidence.rounds = json["rounds"].BoolOr(false);
}

}  // namespace weir::repair
