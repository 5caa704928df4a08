#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "detect/contract/declared_checks.h"
#include "schema/avro.h"
#include "schema/change.h"
#include "schema/protobuf.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxKnownSchemas = 200;

// Nothing for a change that the detectors judge better, from the values.
std::optional<std::pair<Kind, Severity>> FindingKindFor(const schema::Change& change) {
  using enum schema::Change::Kind;
  switch (change.kind) {
    case kFieldRemoved:
      return {{Kind::kFieldRemoved, Severity::kBreaking}};
    case kFieldRenamed:
    case kRenameHidden:
      return {{Kind::kFieldRenamed, Severity::kBreaking}};
    case kUnitChanged:
      return {{Kind::kUnitChanged, Severity::kBreaking}};
    case kTypeChanged:
      return {{Kind::kTypeChanged, Severity::kBreaking}};
    case kNumberWidened:
    case kNumberNarrowed:
    case kPrecisionLost:
      return {{Kind::kTypeChanged, Severity::kWarning}};
    case kMeaningChanged:
      return {{Kind::kFormatChanged, Severity::kWarning}};
    case kPresenceLost:
      return {{Kind::kShapeChanged, Severity::kWarning}};
    default:
      return std::nullopt;
  }
}

// What a repair is drafted from. Times since 1970 show by their size which unit they are in.
Detail TimeUnitDetail(const schema::Change& change, const schema::Outline& outline) {
  const std::map<std::string, double> per_second = {
      {"seconds", 1}, {"milliseconds", 1e3}, {"microseconds", 1e6}, {"nanoseconds", 1e9}};
  if (!per_second.contains(change.before) || !per_second.contains(change.after)) return {};
  const double before = per_second.at(change.before);
  const double after = per_second.at(change.after);
  Detail detail{
      .decimals = 0, .factor = after / before, .expected_unit = change.before, .observed_unit = change.after};
  for (const schema::Outline* field : outline.Flatten()) {
    if (field->path != change.path || field->logical.find("timestamp") == std::string::npos) continue;
    detail.threshold = 1e11 * std::min(before, after);
    detail.changed = after > before ? ThresholdSide::kAbove : ThresholdSide::kBelow;
  }
  return detail;
}

std::optional<Finding> ZeroIsUnsetNote(const schema::Outline& outline) {
  std::vector<std::string> names;
  for (const schema::Outline* field : outline.Flatten()) {
    if (field->zero_is_unset) names.push_back("`" + field->path.str() + "`");
  }
  if (names.empty()) return std::nullopt;
  return Finding{
      .kind = Kind::kCheckFailed,
      .subject = "presence in " + outline.type,
      .message = fmt::format(
          "Zero and unset can't be told apart in proto3 fields without presence, so Weir watches the "
          "zero rate of {}. Declare a field `optional` to tell them apart.",
          Shorten(ListInWords(names), 400))};
}

// The schemas that a batch was written under, in the order of their first records.
struct WriterSchemas : Observation {
  struct Met {
    std::string label;
    uint64_t line = 0;
    schema::Outline outline;
    std::string fingerprint;
    std::string error;  // Why it has no outline.
  };

  size_t Bytes() const override { return bytes; }

  std::vector<Met> met;
  size_t bytes = 0;
};

class WriterSchemaObserver final : public Observer {
 public:
  void Begin(record::Reader& reader) override {
    reader_ = &reader;
    writers_.clear();
    schemas_ = {};
  }

  bool needs_records() const override { return !reader_->layout().columnar(); }

  void Observe(const record::Record& record) override {
    const record::WriterSchema* writer = reader_->schema();
    if (writer == nullptr || (writer->avro == nullptr && writer->proto == nullptr) ||
        std::ranges::count(writers_, writer) > 0)
      return;
    writers_.push_back(writer);
    WriterSchemas::Met& met = schemas_.met.emplace_back(WriterSchemas::Met{writer->label, record.line});
    try {
      met.outline =
          writer->avro != nullptr ? schema::OutlineOf(*writer->avro) : schema::OutlineOf(*writer->proto);
      met.fingerprint = Sha256Hex(ToJson(met.outline).Dump()).substr(0, 16);
      schemas_.bytes += met.outline.Flatten().size() * sizeof(schema::Outline);
    } catch (const Error& error) {
      met.error = error.what();
    }
  }

  std::unique_ptr<Observation> Finish() override {
    return std::make_unique<WriterSchemas>(std::move(schemas_));
  }

 private:
  record::Reader* reader_ = nullptr;
  std::vector<const record::WriterSchema*> writers_;
  WriterSchemas schemas_;
};

class WriterSchemaCheck final : public Check {
 public:
  std::string_view name() const override { return "writer_schemas"; }
  std::vector<FieldPath> fields() const override { return {}; }

  std::unique_ptr<Observer> MakeObserver() const override { return std::make_unique<WriterSchemaObserver>(); }

  void Take(const BatchRef& batch, Observation& observation) override {
    sightings_.clear();
    for (const WriterSchemas::Met& met : dynamic_cast<WriterSchemas&>(observation).met) {
      Known sighting;
      try {
        sighting = met.error.empty() ? Recognise(met) : NotCompared(met.label, met.error);
      } catch (const Error& error) {
        sighting = NotCompared(met.label, error.what());
      }
      for (Finding& finding : sighting.findings) {
        finding.batch = batch.name;
        finding.sequence = batch.sequence;
        finding.line = met.line;
      }
      sightings_.push_back(std::move(sighting));
    }
  }

  std::vector<Finding> Judge(Time /*time*/, const std::vector<Finding>& found) override {
    std::vector<Finding> findings;
    for (const Known& sighting : sightings_) {
      for (const Finding& finding : sighting.findings) {
        const auto says_it = [&](const Finding& other) {
          const bool covers = other.field && finding.field && other.field->Overlaps(*finding.field);
          return other.Key() == finding.Key() ||
                 (covers && other.severity == Severity::kBreaking && !other.ended);
        };
        const auto outranks = [&](const Finding& other) {
          return says_it(other) && other.severity >= finding.severity;
        };
        if (std::ranges::none_of(found, outranks) && std::ranges::none_of(findings, says_it))
          findings.push_back(finding);
      }
    }
    return findings;
  }

  void Learn(const std::vector<Finding>& /*open*/) override {
    for (Known& sighting : sightings_) {
      if (sighting.outline.is_null() || Find(known_, sighting.fingerprint) != nullptr) continue;
      if (known_.size() == kMaxKnownSchemas) known_.erase(known_.begin());
      Settle(known_.emplace_back(sighting));
    }
  }

  void Accept(const std::vector<Finding>& findings) override {
    for (Known& known : known_) {
      std::erase_if(known.findings, [&](const Finding& own) {
        return own.field && std::ranges::any_of(findings, [&](const Finding& accepted) {
                 return accepted.field && accepted.field->Overlaps(*own.field) &&
                        accepted.severity >= own.severity;
               });
      });
      Settle(known);
    }
  }

  Json Save() const override {
    Json known = Json::Array();
    for (const Known& entry : known_) {
      Json findings = Json::Array();
      for (const Finding& finding : entry.findings) findings.Push(ToJson(finding));
      known.Push(Json::Object({{"fingerprint", entry.fingerprint},
                               {"type", entry.type},
                               {"outline", entry.outline},
                               {"findings", findings}}));
    }
    return Json::Object({{"known", known}, {"references", references_}});
  }

  void Load(const Json& saved) override {
    references_ = saved["references"];
    for (const Json& entry : saved["known"].items()) {
      Known& known =
          known_.emplace_back(Known{entry["fingerprint"].text(), entry["type"].text(), entry["outline"]});
      for (const Json& finding : entry["findings"].items())
        known.findings.push_back(FindingFromJson(finding));
    }
  }

 private:
  struct Known {
    std::string fingerprint;
    std::string type;  // Of the record. A topic may carry several, and each has versions of its own.
    Json outline;      // Kept only while a breaking change keeps it from becoming the reference.
    std::vector<Finding> findings;
  };

  static const Known* Find(const std::vector<Known>& schemas, const std::string& fingerprint) {
    const auto found = std::ranges::find(schemas, fingerprint, &Known::fingerprint);
    return found == schemas.end() ? nullptr : &*found;
  }

  static bool Breaks(const Known& known) {
    return std::ranges::count(known.findings, Severity::kBreaking, &Finding::severity) > 0;
  }

  void Settle(Known& known) {
    if (!known.outline.is_null() && !Breaks(known))
      references_.Set(known.type, std::exchange(known.outline, Json()));
  }

  static Known NotCompared(const std::string& label, std::string_view why) {
    return {
        .findings = {{.kind = Kind::kCheckFailed,
                      .severity = Severity::kWarning,
                      .subject = label,
                      .message = fmt::format("{} was not compared with the one before: {}.", label, why)}}};
  }

  Known Recognise(const WriterSchemas::Met& writer) const {
    if (const Known* known = Find(known_, writer.fingerprint)) return *known;
    const schema::Outline& outline = writer.outline;
    Known sighting{.fingerprint = writer.fingerprint, .type = outline.type, .outline = ToJson(outline)};
    if (auto note = ZeroIsUnsetNote(outline)) sighting.findings.push_back(std::move(*note));
    const Json* reference = references_.Find(outline.type);
    const bool first_batch = reference == nullptr;
    for (const Known& earlier : sightings_) {
      if (reference == nullptr && earlier.type == outline.type && !earlier.outline.is_null())
        reference = &earlier.outline;
    }
    if (reference == nullptr) return sighting;
    for (const schema::Change& change : CompareOutlines(schema::OutlineFromJson(*reference), outline)) {
      const auto kind = FindingKindFor(change);
      // Of two schemas that a feed starts with, the one that lacks a field may well be the older.
      if (!kind || change.path.is_root() || (first_batch && kind->first == Kind::kFieldRemoved)) continue;
      sighting.findings.push_back({.kind = kind->first,
                                   .severity = kind->second,
                                   .field = change.path,
                                   .to = change.to,
                                   .message = fmt::format("In {}, {}.", writer.label, WhatChanged(change)),
                                   .expected = change.before,
                                   .observed = change.after.empty() ? "absent" : change.after});
      if (kind->first == Kind::kUnitChanged)
        sighting.findings.back().detail = TimeUnitDetail(change, outline);
    }
    return sighting;
  }

  std::vector<Known> known_;
  Json references_;  // By record type, the outline of the last schema that broke nothing or was accepted.

  std::vector<Known> sightings_;  // Of the batch in hand.
};

}  // namespace

std::unique_ptr<Check> MakeWriterSchemaCheck() { return std::make_unique<WriterSchemaCheck>(); }

}  // namespace weir::detect
