#include <array>

#include "base/error.h"
#include "base/text.h"
#include "schema/change.h"

namespace weir::schema {
namespace {

std::string Subject(const Change& change) {
  if (change.path.is_root()) return change.within.empty() ? "the record" : "message " + change.within;
  return fmt::format("`{}`{}", change.path.str(), change.within.empty() ? "" : " of " + change.within);
}

std::string LastKey(const FieldPath& path) { return path.is_root() ? "" : path.steps().back().key; }

std::string OrNone(const std::string& text) { return text.empty() ? "none" : text; }

std::string ValuesClause(const Change& change) {
  if (change.direction) {
    return fmt::format("{} {} {}", Subject(change),
                       change.direction == Direction::kBackward ? "lost" : "gained", change.detail);
  }
  std::vector<std::string> parts;
  if (!change.before.empty()) parts.push_back("lost " + change.before);
  if (!change.after.empty()) parts.push_back("gained " + change.after);
  return fmt::format("{} {}", Subject(change), Join(parts, ", and "));
}

// Completes "readers can't read the data: ...".
std::string WhyReadingFails(const Change& change, Language language) {
  using enum Change::Kind;
  if (language == Language::kJsonSchema) {
    return change.example ? "they refuse " + Shorten(change.example->Dump(), 300) : change.detail;
  }
  const bool avro = language == Language::kAvro;
  switch (change.kind) {
    case kFieldAdded:
    case kFieldRemoved:
    case kFieldRenamed:
      return avro ? "the data lacks the field that they ask for, and it has no default"
                  : "the data lacks a field that they require";
    case kNameChanged:
      return avro ? "Avro matches named types by name" : "they take it for another type, whatever its fields";
    case kValuesChanged:
      return "their enum has no such symbol, and no default";
    case kAliasAmbiguous:
      return "they can't tell which of the two to read";
    case kNumberChanged:
      return "they look for the value under another number, and lose it or misread it without an error";
    case kOneofChanged:
      return fmt::format("where the data sets both it and `{}`, they keep only one", change.detail);
    case kMessageMissing:
      return "they have no such message";
    case kRequiredChanged:
      return "they require a field that the data may lack";
    default:
      return avro ? "they have no type that takes " + change.detail
                  : "the two are written differently, so the value is lost or misread";
  }
}

std::string WhyItHurts(const Change& change, Language language) {
  using enum Change::Kind;
  const bool protobuf = language == Language::kProtobuf;
  const std::string_view filler =
      protobuf ? "zero or empty" : (language == Language::kAvro ? "its default" : "nothing");
  switch (change.kind) {
    case kFieldRemoved:
      return fmt::format("Readers on the old schema get {} for it, with no error.", filler);
    case kRenameHidden:
      return fmt::format(
          "Nothing fails, and nothing connects the two: readers on the old schema get {} for the old "
          "name, and readers on the new one never see its old values.",
          filler);
    case kFieldRenamed:
      return "Whoever reads records by field name, in SQL, JSON or a sink's columns, no longer finds it.";
    case kNumberWidened:
      return protobuf ? "Readers on the old schema cut large values short, with no error."
                      : "Readers on the old schema can't read it, and a column of the old type may not hold "
                        "its values.";
    case kNumberNarrowed:
      return "Values that the other type can't hold come out as different numbers, with no error.";
    case kPrecisionLost:
      return "Floating point rounds what it can't hold exactly, so ids, amounts and sums can come out "
             "different.";
    case kUnitChanged:
      return "The bytes still decode, so whoever assumes the old unit gets wrong times, with no error.";
    case kMeaningChanged:
      return "The bytes still decode, but the same bytes now stand for something else.";
    case kBecameNullable:
      return "Readers on the old schema fail at the first null, and so does whatever counts on a value.";
    case kValuesChanged:
      return "Readers that don't know a value get a default or a bare number, and code that lists the values "
             "misses it.";
    case kDefaultChanged:
      return "The same data now reads differently on the two schemas wherever it lacks the field.";
    case kPresenceLost:
      return "Zero and unset can no longer be told apart, so a missing value reads as zero.";
    case kDeprecatedInUse:
      return "A deprecated field may go only when no product uses it.";
    case kSubjectUnchecked:
      return "The registry accepts any schema there, so nothing stops a change that skips this check.";
    case kHazardsUnchecked:
      return "The verdict stands, but no hazard or use of a deprecated field could be looked for.";
    default:
      return "Whoever expects the old type may get values that it can't handle.";
  }
}

std::string SafeRename(const Change& change, Language language) {
  const std::string both = fmt::format(
      "send `{}` and `{}` side by side, the new one {}, until nobody reads the old one", change.path.str(),
      change.to->str(), language == Language::kAvro ? "with a default" : "as an optional field");
  const bool alias_helps = language == Language::kAvro && change.detail != "declared" &&
                           change.direction != Direction::kForward &&
                           change.path.Parent() == change.to->Parent();
  if (!alias_helps) return fmt::format("Keep both names: {}.", both);
  return fmt::format(
      "Give `{}` \"aliases\": [{}], so that new readers find the old data. If old readers must go on, leave "
      "the alias out and {}.",
      change.to->str(), Json(LastKey(change.path)).Dump(), both);
}

std::string SafeAddition(const Change& change, Language language) {
  if (language == Language::kAvro)
    return "Give it a default; for an optional field, the type [\"null\", ...] with \"default\": null.";
  if (language == Language::kProtobuf) return "Make it optional.";
  if (change.direction == Direction::kForward)
    return "Declare it as optional in the readers' schema first, and send it once they have that.";
  if (!change.was_open) return "Leave it out of \"required\".";
  return "The old schema lets it hold any value, so any rule for it may refuse old data. Declare it as {} "
         "and leave it out "
         "of \"required\". If no old data has it, keep its type instead, and add \"additionalProperties\": "
         "false to "
         "the old schema or check the mode FORWARD.";
}

std::string SafeRemoval(const Change& change, Language language) {
  if (language == Language::kProtobuf && !change.direction) {
    return fmt::format(
        "Mark it [deprecated = true] until nobody reads it; then remove it, with `reserved {};` so that "
        "its number is never used again.",
        change.number);
  }
  if (!change.direction) return "Deprecate it, and remove it once nobody reads it.";
  if (language == Language::kJsonSchema && change.direction == Direction::kBackward) {
    return "Keep it declared, as optional and \"deprecated\": true, for as long as old data is read.";
  }
  if (language == Language::kAvro)
    return "First give it a default and let readers upgrade; remove it in a later version.";
  if (!change.was_open)
    return "Keep it until it is optional in the readers' schema, and compare with that one.";
  return "Keep it declared as it is, with \"deprecated\": true. Undeclared, it could hold any value.";
}

}  // namespace

std::string_view Name(Change::Kind kind) {
  static constexpr std::array kNames = {
      "field_added",          "field_removed",    "field_renamed",    "type_changed",
      "name_changed",         "values_changed",   "alias_ambiguous",  "number_changed",
      "oneof_changed",        "message_missing",  "required_changed", "constraint_changed",
      "extra_fields_changed", "rename_hidden",    "number_widened",   "number_narrowed",
      "precision_lost",       "unit_changed",     "meaning_changed",  "became_nullable",
      "default_changed",      "presence_lost",    "field_deprecated", "deprecated_in_use",
      "subject_unchecked",    "hazards_unchecked"};
  static_assert(kNames.size() == static_cast<size_t>(Change::Kind::kHazardsUnchecked) + 1);
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view Name(Change::Rating verdict) {
  return std::array{"safe", "hazard", "undecided", "incompatible"}.at(static_cast<size_t>(verdict));
}

std::string_view Name(Direction direction) {
  return direction == Direction::kBackward ? "backward" : "forward";
}

std::string WhatChanged(const Change& change) {
  using enum Change::Kind;
  const std::string subject = Subject(change);
  const std::string from_to = fmt::format("from {} to {}", OrNone(change.before), OrNone(change.after));
  switch (change.kind) {
    case kFieldAdded:
      return fmt::format("{} was added ({})", subject, change.after);
    case kFieldRemoved:
      return fmt::format("{} was removed", subject);
    case kFieldRenamed:
    case kRenameHidden:
      return fmt::format("{} {} renamed to `{}`", subject,
                         change.detail == "declared" ? "was" : "seems to have been", change.to->str());
    case kNameChanged:
      return fmt::format("the type of {} was renamed {}", subject, from_to);
    case kValuesChanged:
      return ValuesClause(change);
    case kAliasAmbiguous:
      return fmt::format("{} and its aliases match both {}", subject, change.detail);
    case kNumberChanged:
      return fmt::format("the number of {} went {}", subject, from_to);
    case kMessageMissing:
      return change.after.empty() ? fmt::format("message {} was removed", change.before)
                                  : fmt::format("message {} was added", change.after);
    case kConstraintChanged:
      return change.before == change.after ? fmt::format("the rules for {} differ", subject)
                                           : fmt::format("the rules for {} went {}", subject, from_to);
    case kExtraFieldsChanged:
      return fmt::format("what {} allows besides its declared properties changed", subject);
    case kDefaultChanged:
      return fmt::format("the default of {} went {}", subject, from_to);
    case kBecameNullable:
      return fmt::format("{} may now be null", subject);
    case kPresenceLost:
      return fmt::format("{} lost its presence", subject);
    case kDeprecated:
      return fmt::format("{} is now deprecated", subject);
    case kDeprecatedInUse:
      return fmt::format("{} is deprecated and still in use, and the new schema drops it", subject);
    case kSubjectUnchecked:
      return fmt::format("subject {} has the compatibility level NONE", change.detail);
    case kHazardsUnchecked:
      return change.detail;
    default:
      return fmt::format("{} went {}", subject, from_to);
  }
}

std::string Consequence(const Change& change, Language language) {
  if (change.verdict == Change::Rating::kSafe) return {};
  if (!change.direction) return WhyItHurts(change, language);
  const bool backward = change.direction == Direction::kBackward;
  const std::string_view readers = backward ? "on the new schema" : "on the old schema";
  const std::string_view data = backward ? "data written with the old one" : "data written with the new one";
  const std::string why = WhyReadingFails(change, language);
  if (change.verdict == Change::Rating::kUndecided) {
    return fmt::format("Weir can neither prove nor disprove that readers {} accept all {}: {}.", readers,
                       data, why);
  }
  return fmt::format(
      "{} {} can't read {}: {}.",
      change.verdict == Change::Rating::kHazard ? "This mode allows it, but readers" : "Readers", readers,
      data, why);
}

std::string SafeWay(const Change& change, Language language) {
  using enum Change::Kind;
  if (change.verdict == Change::Rating::kSafe) return {};
  if (change.verdict == Change::Rating::kUndecided) return "Check this rule yourself, or leave it as it was.";
  const bool backward = change.direction == Direction::kBackward;
  switch (change.kind) {
    case kFieldAdded:
      return SafeAddition(change, language);
    case kFieldRemoved:
      return SafeRemoval(change, language);
    case kFieldRenamed:
    case kRenameHidden:
      return SafeRename(change, language);
    case kNameChanged:
      if (language != Language::kAvro || !backward) return "Keep the old name, or publish to a new topic.";
      return fmt::format("Keep the old name, or give the type \"aliases\": [{}].",
                         Json(change.before).Dump());
    case kValuesChanged:
      if (backward)
        return language == Language::kAvro ? "Keep the symbol, or give the enum a default."
                                           : "Keep the value.";
      return language == Language::kAvro
                 ? "Give the enum a default and let readers upgrade before a new symbol is sent."
                 : "Let readers upgrade before a new value is sent, and keep the old ones.";
    case kAliasAmbiguous:
      return "Remove the alias, or one of the two fields.";
    case kNumberChanged:
      return "Keep the old number.";
    case kOneofChanged:
      return "Leave the fields where they were, and put new fields in a new oneof.";
    case kMessageMissing:
      return backward ? "Keep the message while its data is read, or publish to a new topic."
                      : "Let readers upgrade before the message is sent. If it never is, name the one that "
                        "is with --message.";
    case kRequiredChanged:
    case kConstraintChanged:
    case kExtraFieldsChanged:
    case kBecameNullable:
      return backward ? "Keep the looser rule while old data is read, or publish to a new topic."
                      : "Let readers upgrade before any data uses the looser rule.";
    case kNumberWidened:
      return "Upgrade readers and their columns first, and the producer last.";
    case kDefaultChanged:
      return "Keep the default, and have the producer send the new value.";
    case kPresenceLost:
      return "Keep the field `optional`.";
    case kDeprecatedInUse:
      return "Keep the field until these products have stopped using it.";
    case kSubjectUnchecked:
      return "Set a level on the subject. FORWARD or FULL protects the consumers that are running.";
    case kHazardsUnchecked:
      return "Read the change yourself for renames, removals and units.";
    default:
      return "Keep the old field and add an optional one beside it under another name, or publish to a new "
             "topic.";
  }
}

}  // namespace weir::schema
