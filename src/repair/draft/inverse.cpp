#include "repair/draft/inverse.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"
#include "repair/proof/widths.h"

namespace weir::repair {
namespace {

using detect::Finding;
using detect::Kind;

constexpr size_t kMostNewNames = 8;

StepText BlankStep(const HeldChange& change, const std::string& marker) {
  return SetStep(change.at, "null",
                 fmt::format("{} = {}", change.sql(), IsJsonNumber(marker) ? marker : expr::SqlText(marker)));
}

Inverse Only(StepText step) { return {.candidates = {{std::move(step)}}}; }

std::optional<StepText> MoveStep(FieldPath from, FieldPath to) {
  // When `lines[].sku` was `items[].sku`, it is the array that moved.
  while (expr::ScopeOf(from) != expr::ScopeOf(to) && from.steps().size() > 1 && to.steps().size() > 1 &&
         from.steps().back() == to.steps().back()) {
    from = from.Parent();
    to = to.Parent();
  }
  if (expr::ScopeOf(from) != expr::ScopeOf(to)) return std::nullopt;
  return StepText{fmt::format("move: {{from: {}, to: {}}}", YamlQuote(from.str()), YamlQuote(to.str()))};
}

// From the name that the finding gives, or from any other that came with the change and is still there.
Inverse InvertMove(const HeldChange& change) {
  const Finding& finding = change.finding;
  std::vector<FieldPath> names;
  if (finding.to) names.push_back(*finding.to);
  for (const Finding& other : change.request.grounds.findings) {
    if (other.kind != Kind::kFieldAdded && other.kind != Kind::kFieldRenamed) continue;
    const FieldPath& name = other.to ? *other.to : *other.field;
    const auto has_it = [&](const Json& sample) { return !ValuesAt(sample, name).empty(); };
    if (name != finding.to && names.size() < kMostNewNames && std::ranges::any_of(change.samples, has_it))
      names.push_back(name);
  }
  Inverse inverse{
      .unknown = finding.to ? "it moved into or out of an array; a `set` or `program` step can bring it back"
                            : "the values are gone, and no new field has come",
      .question = fmt::format("Where is `{}` now?", change.at.str())};
  for (const FieldPath& name : names) {
    if (const std::optional<StepText> step = MoveStep(name, change.at)) inverse.candidates.push_back({*step});
  }
  return inverse;
}

Inverse InvertNesting(const HeldChange& change) {
  const std::optional<Json::Type> expected = change.finding.detail.expected_type;
  const Json::Type observed = change.finding.detail.observed_type.value_or(Json::Type::kNull);
  const profile::FieldProfile& all = change.history().all;
  const uint64_t texts = all.count(profile::kText);
  const std::vector<Json> values = change.Values();
  const auto spells_json = [](const Json& value) {
    return value.text().starts_with('{') || value.text().starts_with('[');
  };
  if (observed == Json::Type::kString && std::ranges::any_of(values, spells_json))
    return Only(CastStep(change, "json", HasType(change, observed)));
  if (texts != 0 && all.traits[profile::kStartsSymbol].count == texts &&
      all.traits[profile::kEndsSymbol].count == texts) {
    const bool spaced = all.text_example.empty()
                            ? all.traits[profile::kHasSpace].count == texts
                            : all.text_example.find("\": ") != std::string::npos ||
                                  all.text_example.find(", ") < all.text_example.find('"', 2) + 2;
    return Only(CastStep(change, spaced ? "string, spaced: true" : "string", HasType(change, observed)));
  }
  if (expected == Json::Type::kArray) return Only(CastStep(change, "list"));
  if (observed == Json::Type::kArray) {
    return Only(CastStep(change, "item",
                         fmt::format("case when {} then json_array_length({}) = 1 end",
                                     HasType(change, observed), change.sql())));
  }
  Inverse inverse = InvertMove(change);
  inverse.unknown = "where the old value now lies is not known";
  return inverse;
}

Inverse InvertType(const HeldChange& change) {
  const detect::Detail& detail = change.finding.detail;
  const Json::Type expected = detail.expected_type.value_or(Json::Type::kNull);
  const Json::Type observed = detail.observed_type.value_or(Json::Type::kNull);
  Inverse inverse{.unknown = "no cast gives the old type",
                  .question = fmt::format("Can they send `{}` as before?", change.at.str())};
  if (!detail.observed_type ||
      (expected != Json::Type::kString && expected != Json::Type::kNumber && expected != Json::Type::kBool))
    return inverse;
  const std::string when = HasType(change, observed);
  const bool to_digits = expected == Json::Type::kString && observed == Json::Type::kNumber;
  if (const std::optional<size_t> width = to_digits ? PaddedWidth(change.history().all) : std::nullopt)
    return Only(PadStep(change, *width, when));
  // Numbers that were text stay text, as all are in CSV.
  const bool as_text =
      observed == Json::Type::kString && change.history().all.count(profile::kNumberText) != 0;
  const std::string to = to_digits && detail.decimals ? fmt::format("string, decimals: {}", *detail.decimals)
                                                      : std::string(Name(expected));
  if (!as_text) inverse.candidates.push_back({CastStep(change, to, when)});
  for (StepTexts& steps : MarkersToBlanks(change)) {
    if (!as_text) steps.push_back(CastStep(change, to, when));
    inverse.candidates.push_back(std::move(steps));
  }
  for (const std::vector<StepTexts>& more : {DatesToDayCounts(change), InvertMapping(change).candidates})
    inverse.candidates.insert(inverse.candidates.end(), more.begin(), more.end());
  return inverse;
}

Inverse InvertZeros(const HeldChange& change) {
  const std::string question = fmt::format("Can they resend the values of `{}`?", change.at.str());
  if (!change.finding.detail.were_empty.value_or(false))
    return {.unknown = "the values are gone", .question = question};
  const StepText step = SetStep(change.at, "null", change.sql() + " = 0");
  if (!change.finding.detail.had_zeros.value_or(true)) return Only(step);
  return {.unknown = "the field has true zeros too, which cannot be told from the new ones",
          .question = question,
          .ideas = {step}};
}

Inverse InvertPlaceholder(const HeldChange& change) {
  const std::string& marker = change.finding.detail.value;
  Inverse inverse{.unknown = "which value stands for none is not known",
                  .question = fmt::format("Can they resend the values of `{}`?", change.at.str())};
  inverse.candidates =
      marker.empty() ? MarkersToBlanks(change) : std::vector<StepTexts>{{BlankStep(change, marker)}};
  return inverse;
}

Inverse InvertLostPrecision(const HeldChange& change) {
  if (change.finding.subject != "point")
    return {.unknown = "what was cut off is gone",
            .question = fmt::format("Can they resend `{}` in full?", change.at.str())};
  const std::string when = change.sql() + " is not null";
  StepTexts steps = {CastStep(change, "string, decimals: 0", when)};
  if (const std::optional<size_t> width = PaddedWidth(change.history().all))
    steps.push_back(PadStep(change, *width, when));
  return {.candidates = {std::move(steps)}};
}

Inverse InvertRepeatedKeys(const HeldChange& change) {
  std::vector<std::string> key;
  for (const FieldPath& field : change.finding.Fields()) key.push_back(YamlQuote(field.str()));
  return {.unknown = "which of the records with one key is the right one is not known",
          .question = "Can they resend the data with each key once?",
          .ideas = {{fmt::format("dedupe: {{by: [{}], to: duplicates}}", Join(key, ", "))}}};
}

// A few numbers may be codes, or measures in a new unit.
Inverse InvertCodes(const HeldChange& change) {
  Inverse inverse = InvertMapping(change);
  const std::vector<StepTexts> scaled = InvertUnit(change).candidates;
  inverse.candidates.insert(inverse.candidates.begin(), scaled.begin(), scaled.end());
  return inverse;
}

Inverse InvertSwap(const Finding& finding) {
  if (!finding.detail.partner) return {.unknown = "the other field is not known"};
  const auto& [first, second] = std::minmax(*finding.field, *finding.detail.partner);
  return Only({fmt::format("swap: {{fields: [{}, {}]}}", YamlQuote(first.str()), YamlQuote(second.str()))});
}

Inverse InvertLayout(const Finding& finding) {
  // The step's options are spelt as the settings are in JSON.
  const Json expected = ToJson(finding.detail.expected_layout.value_or(detect::LayoutSettings()));
  const Json observed = ToJson(finding.detail.observed_layout.value_or(detect::LayoutSettings()));
  std::vector<std::string> options;
  for (const auto& [option, value] : expected.members()) {
    if (value != observed[option]) options.push_back(option + ": " + value.Dump());
  }
  if (options.empty()) return {.unknown = "the old layout is not known"};
  return Only({"layout: {" + Join(options, ", ") + "}"});
}

Inverse InvertDuplicates(const DraftRequest& request) {
  if (request.copies > 1)
    return Only({fmt::format("dedupe: {{copies: {}, to: duplicates}}", request.copies)});
  const StepText step{"dedupe: {to: duplicates}"};
  if (UsualShareOfCopies(request.grounds.memory) == 0) return Only(step);
  return {.unknown = "the feed has honest copies too, which cannot be told from the new ones",
          .question = "Can they resend each record once?",
          .ideas = {step}};
}

Inverse InvertWholeBatch(const HeldChange& change) {
  const Finding& finding = change.finding;
  if (finding.kind == Kind::kLayoutChanged) return InvertLayout(finding);
  if (finding.kind == Kind::kDuplicates && !finding.detail.repeats) return InvertDuplicates(change.request);
  return {.unknown = finding.kind == Kind::kUnreadable ? "a repair sees only readable records"
                                                       : "no step undoes this",
          .question = "Is the change meant, or can they resend the data?"};
}

}  // namespace

std::string StepText::Yaml(std::string_view indent) const {
  std::string text = fmt::format("{}- {}\n", indent, action);
  if (when.empty()) return text;
  // A condition reads best unquoted, and outside {} YAML allows more than YamlQuote does.
  const bool plain = when[0] >= 'a' && when[0] <= 'z' && when == Printable(when) &&
                     when.find_first_of(":#") == std::string::npos;
  return text + fmt::format("{}  when: {}\n", indent, plain ? when : YamlQuote(when));
}

StepText SetStep(const FieldPath& field, const std::string& sql, std::string when) {
  return {fmt::format("set: {{field: {}, sql: {}}}", YamlQuote(field.str()), YamlQuote(sql)),
          std::move(when)};
}

StepText CastStep(const HeldChange& change, std::string_view to, std::string when) {
  return {fmt::format("cast: {{field: {}, to: {}}}", change.yaml(), to), std::move(when)};
}

StepText PadStep(const HeldChange& change, size_t width, std::string when) {
  return {fmt::format("pad: {{field: {}, width: {}}}", change.yaml(), width), std::move(when)};
}

std::string HasType(const HeldChange& change, Json::Type type) {
  return fmt::format("type_of({}) = {}", change.sql(), expr::SqlText(Name(type)));
}

int InverseRank(const Finding& finding) {
  switch (finding.kind) {
    case Kind::kFieldRenamed:
    case Kind::kFieldRemoved:
      return 0;
    case Kind::kShapeChanged:
      return 1;
    case Kind::kFieldsSwapped:
      return 2;
    case Kind::kUnitChanged:
      return 4;
    case Kind::kTypeChanged:
      return 5;
    default:
      return finding.field ? 3 : 6;
  }
}

const detect::FieldHistory& HeldChange::history() const {
  return HistoryOf(request.grounds.memory, *finding.field);
}

std::vector<Json> HeldChange::Values() const {
  std::vector<Json> values;
  for (const Json& sample : samples) {
    for (const Json* value : ValuesAt(sample, at)) values.push_back(*value);
  }
  return values;
}

bool HeldChange::sensitive() const {
  return OverlapsAny(request.sensitive, at) || OverlapsAny(request.sensitive, *finding.field);
}

std::string HeldChange::sql() const { return expr::SqlName(at); }

std::vector<StepTexts> MarkersToBlanks(const HeldChange& change) {
  const FieldModel model(change.history(), change.request.grounds.now, false);
  if (model.history.all.missing() == 0 || model.history.all.count(profile::kText) != 0 || change.sensitive())
    return {};
  const profile::FieldProfile now = ProfileOf(change.samples, change.request.from_csv).Of(change.at);
  std::map<std::string, size_t> strangers;
  for (const Json& value : change.Values()) {
    const std::optional<double> number = NumberIn(value);
    if (number ? !model.numbers.HasHad(*number) : now.count(profile::kText) != 0 && !model.Admits(value))
      ++strangers[value.text()];
  }
  const auto commonest =
      std::ranges::max_element(strangers, {}, [](const auto& entry) { return entry.second; });
  size_t count = 0;
  for (const auto& [value, times] : strangers) count += times;
  if (commonest == strangers.end() || commonest->second * 3 < count * 2) return {};
  return {{BlankStep(change, commonest->first)}};
}

Inverse Invert(const HeldChange& change) {
  const Finding& finding = change.finding;
  if (finding.kind == Kind::kRuleViolated && !finding.detail.record_sql.empty()) {
    return {.unknown = "which field is wrong is not known",
            .question = "Can they resend the records that break the rule?",
            .ideas = {{"route: {to: broke_rule}", "not (" + finding.detail.record_sql + ")"}}};
  }
  if (!finding.field) return InvertWholeBatch(change);
  switch (finding.kind) {
    case Kind::kFieldRenamed:
    case Kind::kFieldRemoved:
      return InvertMove(change);
    case Kind::kShapeChanged:
      if (finding.detail.change == detect::ShapeChange::kNesting) return InvertNesting(change);
      [[fallthrough]];
    case Kind::kWentEmpty:
    case Kind::kNullRateChanged:
      return {.unknown = "missing values cannot be worked out",
              .question = fmt::format("Can they resend the values of `{}`?", change.at.str()),
              .ideas = {{"route: {to: incomplete}", change.sql() + " is null"}}};
    case Kind::kTypeChanged:
      return InvertType(change);
    case Kind::kUnitChanged:
      return InvertUnit(change);
    case Kind::kFormatChanged:
      return InvertFormat(change);
    case Kind::kValuesChanged:
      return InvertCodes(change);
    case Kind::kWentZero:
      return InvertZeros(change);
    case Kind::kPlaceholder:
      return InvertPlaceholder(change);
    case Kind::kPrecisionLost:
      return InvertLostPrecision(change);
    case Kind::kTimeShifted:
      return InvertTimeShift(change);
    case Kind::kDuplicates:
      return InvertRepeatedKeys(change);
    case Kind::kFieldsSwapped:
      return InvertSwap(finding);
    default:
      return InvertWholeBatch(change);
  }
}

}  // namespace weir::repair
