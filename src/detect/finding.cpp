#include "detect/finding.h"

#include <array>

#include "base/error.h"

namespace weir::detect {
namespace {

constexpr std::array<std::string_view, 30> kKindNames = {
    "field_added",    "field_removed",     "field_renamed",        "type_changed",
    "shape_changed",  "format_changed",    "unit_changed",         "went_empty",
    "went_zero",      "null_rate_changed", "placeholder",          "precision_lost",
    "time_shifted",   "values_changed",    "distribution_changed", "cardinality_changed",
    "stuck",          "fields_swapped",    "volume_changed",       "duplicates",
    "stale",          "segment_missing",   "rule_violated",        "size_changed",
    "layout_changed", "unreadable",        "source_failed",        "backlog_expiring",
    "repair_ended",   "check_failed"};
static_assert(kKindNames.size() == static_cast<size_t>(Kind::kCheckFailed) + 1);

constexpr std::array<std::string_view, 3> kSeverityNames = {"info", "warning", "breaking"};

std::optional<FieldPath> PathFromJson(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return FieldPath::Parse(json.AsString());
}

Severity SeverityFromSetting(const Setting& setting) {
  return *ParseSeverity(setting.AsChoice({kSeverityNames.begin(), kSeverityNames.end()}));
}

}  // namespace

std::string_view Name(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }
std::string_view Name(Severity severity) { return kSeverityNames[static_cast<size_t>(severity)]; }

std::optional<Kind> ParseKind(std::string_view name) {
  for (size_t i = 0; i < kKindNames.size(); ++i) {
    if (kKindNames[i] == name) return static_cast<Kind>(i);
  }
  return std::nullopt;
}

std::optional<Severity> ParseSeverity(std::string_view name) {
  for (size_t i = 0; i < kSeverityNames.size(); ++i) {
    if (kSeverityNames[i] == name) return static_cast<Severity>(i);
  }
  return std::nullopt;
}

std::string Finding::Key() const {
  return fmt::format("{}|{}|{}", Name(kind), field ? field->str() : "", subject);
}

std::vector<FieldPath> Finding::Fields() const {
  std::vector<FieldPath> fields;
  if (field) fields.push_back(*field);
  fields.insert(fields.end(), related.begin(), related.end());
  return fields;
}

Json ToJson(const Finding& finding) {
  Json json = Json::Object({{"batch", finding.batch},
                            {"field", finding.field ? Json(finding.field->str()) : Json()},
                            {"kind", Name(finding.kind)},
                            {"severity", Name(finding.severity)},
                            {"message", finding.message},
                            {"expected", finding.expected},
                            {"observed", finding.observed}});
  if (finding.to) json.Set("to", finding.to->str());
  if (!finding.related.empty()) {
    Json& related = json.Set("related", Json::Array());
    for (const FieldPath& path : finding.related) related.Push(path.str());
  }
  if (!finding.subject.empty()) json.Set("subject", finding.subject);
  if (finding.sequence) json.Set("sequence", finding.sequence.value);
  if (finding.line != 0) json.Set("line", finding.line);
  if (finding.ended) json.Set("ended", true);
  if (Json detail = ToJson(finding.detail); !detail.is_null()) json.Set("detail", std::move(detail));
  return json;
}

Finding FindingFromJson(const Json& json) {
  const std::optional<Kind> kind = ParseKind(json["kind"].text());
  const std::optional<Severity> severity = ParseSeverity(json["severity"].text());
  if (!kind || !severity) {
    Fail(ErrorCode::kCorrupt,
         "a stored finding has the unknown kind or severity '{} {}'; a newer Weir may have written it",
         json["severity"].text(), json["kind"].text());
  }
  Finding finding{.kind = *kind,
                  .severity = *severity,
                  .field = PathFromJson(json["field"]),
                  .to = PathFromJson(json["to"]),
                  .subject = json["subject"].text(),
                  .batch = json["batch"].text(),
                  .sequence = {json["sequence"].IntOr(0)},
                  .line = static_cast<uint64_t>(json["line"].IntOr(0)),
                  .message = json["message"].text(),
                  .expected = json["expected"].text(),
                  .observed = json["observed"].text(),
                  .ended = json["ended"].BoolOr(false),
                  .detail = DetailFromJson(json["detail"])};
  for (const Json& path : json["related"].items())
    finding.related.push_back(FieldPath::Parse(path.AsString()));
  return finding;
}

SeverityOverrides SeverityOverrides::Parse(const Setting& severity) {
  SeverityOverrides overrides;
  for (const Setting& item : severity.Items()) {
    if (item.is_scalar()) {
      overrides.entries_.push_back({.severity = SeverityFromSetting(item)});
      continue;
    }
    item.AllowKeys({"field", "kind", "severity"});
    Entry entry{.severity = SeverityFromSetting(item.Require("severity"))};
    if (item["field"]) entry.field = item["field"].AsField();
    if (item["kind"]) entry.kind = ParseKind(item["kind"].AsChoice({kKindNames.begin(), kKindNames.end()}));
    overrides.entries_.push_back(std::move(entry));
  }
  return overrides;
}

Severity SeverityOverrides::For(const Finding& finding) const {
  if (finding.ended) return Severity::kInfo;
  Severity severity = finding.severity;
  if (finding.detail.adopted || finding.detail.excused) return severity;
  for (const Entry& entry : entries_) {
    if (entry.kind && *entry.kind != finding.kind) continue;
    if (entry.field && !(finding.field && entry.field->Covers(*finding.field))) continue;
    severity = entry.severity;
  }
  return severity;
}

}  // namespace weir::detect
