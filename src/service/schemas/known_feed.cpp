#include "service/schemas/known_feed.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace weir::service {
namespace {

using LogicalType = schema::ContractField::Type;

void SetTemporalType(const std::string& content, const std::string& format, schema::KnownField& field) {
  const bool rfc_3339 = content == "timestamp" &&
                        (format.starts_with("%Y-%m-%dT%H:%M") || format.starts_with("%Y-%m-%d %H:%M")) &&
                        format.find(' ', 9) == std::string::npos;
  const auto pattern = rfc_3339 ? "" : ToJavaPattern(format);
  if (!format.empty()) field.description = "Written as " + format;
  if (format.empty() || !pattern) return;
  field.type = content == "date" ? LogicalType::kDate : LogicalType::kTimestamp;
  field.date_pattern = *pattern;
}

void SetKnownTypes(const Json& learned, bool typed, schema::KnownField& field) {
  const std::string& content = learned["content"].text();
  field.json_types = learned["types"].AsStrings();
  if (!typed) field.json_types = {content == "integer" || content == "number" ? "number" : "string"};
  if (content == "integer")
    std::ranges::replace(field.json_types, std::string("number"), std::string("integer"));
  if (!typed && content.empty()) field.json_types.clear();
  if (field.json_types.size() != 1) return;
  for (int i = 1; i <= static_cast<int>(LogicalType::kArray); ++i) {
    if (Name(static_cast<LogicalType>(i)) == field.json_types[0]) field.type = static_cast<LogicalType>(i);
  }
  const std::string& format = learned["format"].text();
  const bool has_empty_text = typed && learned["empty"].IntOr(0) > 0;
  if ((content == "date" || content == "timestamp") && !has_empty_text)
    SetTemporalType(content, format, field);
  if (format.starts_with("epoch_"))
    field.description = fmt::format("Looks like a time in {} since 1970", format.substr(6));
  if (field.type != LogicalType::kString || content != "text") return;
  field.values = learned["values"].AsStrings();
  if (has_empty_text && !field.values.empty()) field.values.emplace_back();
}

void AddUnseenField(const FieldPath& path, LogicalType type, schema::KnownFeed& feed) {
  const auto covers = [&](const schema::KnownField& known) { return path.Covers(known.path); };
  if (path.is_root() || std::ranges::any_of(feed.fields, covers)) return;
  const bool item = path.steps().back().kind == FieldPath::Step::Kind::kItems;
  AddUnseenField(path.Parent(), item ? LogicalType::kArray : LogicalType::kObject, feed);
  feed.fields.push_back({.path = path, .type = type, .description = "Not seen in the feed so far"});
}

}  // namespace

schema::KnownFeed KnownFeedOf(const config::FeedOptions& feed, const Json& baseline) {
  const bool typed = baseline["typed"].BoolOr(true);
  schema::KnownFeed known{
      .name = feed.name,
      .description = fmt::format(
          "Learned from {} in {}.{}", Count(baseline["records"].IntOr(0), "record"),
          Count(baseline["batches"].IntOr(0), "batch", "batches"),
          typed ? "" : " The feed is CSV: a type is what the text spells, and an empty cell is null."),
      .every = ParseDuration(baseline["every"].text())};
  for (const Json& learned : baseline["fields"].items()) {
    schema::KnownField field{
        .path = FieldPath::Parse(learned["path"].text()),
        .always_present = learned["absent"].IntOr(0) == 0,
        .nullable = learned["null"].IntOr(0) > 0 || (!typed && learned["empty"].IntOr(0) > 0),
        .sensitive = learned["sensitive"].BoolOr(false)};
    field.deprecated =
        std::ranges::count(feed.detect.declared.deprecated, field.path, &schema::Deprecation::field) > 0;
    SetKnownTypes(learned, typed, field);
    known.fields.push_back(std::move(field));
  }
  return known;
}

void NarrowToProduct(const config::ProductOptions& product, const lineage::Lineage& lineage,
                     schema::KnownFeed& feed) {
  bool unsure = false;
  std::erase_if(feed.fields, [&](const schema::KnownField& field) {
    const lineage::Verdict verdict = lineage.Assess(product.name, feed.name, field.path).verdict;
    unsure = unsure || verdict == lineage::Verdict::kUnknown;
    return verdict == lineage::Verdict::kUnaffected;
  });
  if (unsure)
    feed.description +=
        fmt::format(" Which fields {} uses is not known, so all that it may use are listed.", product.name);
  for (const FieldPath& path : product.inputs.at(feed.name).fields)
    AddUnseenField(path, LogicalType::kAny, feed);
}

}  // namespace weir::service
