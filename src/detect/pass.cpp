#include "detect/pass.h"

#include "detect/thresholds.h"

namespace weir::detect {
namespace {

std::optional<profile::Profile> ProfileSurroundings(const record::Layout& layout) {
  const record::Envelope* envelope = layout.envelope.get();
  if (envelope == nullptr || envelope->wrapper.empty() || envelope->after.empty()) return std::nullopt;
  const std::unique_ptr<record::Reader> reader =
      record::OpenReader(StringSource(envelope->before + "null" + envelope->after), "",
                         {.format = record::Format::kJson, .wrapper = ""});
  return profile::ProfileRecords(*reader);
}

}  // namespace

Pass::Pass(record::Reader& reader, std::shared_ptr<const Assumptions> assumptions, double tolerate,
           bool may_be_changes)
    : measurement_{.assumed = std::move(assumptions)},
      tolerate_(tolerate),
      sound_(reader, measurement_.assumed->extras),
      odd_(reader) {
  for (const FieldPath& map : measurement_.assumed->maps) reader.fields().TreatAsMap(map);
  if (may_be_changes) changes_.emplace(reader.fields());
  if (measurement_.assumed->strays) filter_.emplace(*measurement_.assumed->strays, reader);
}

bool Pass::Add(const record::Record& record) {
  measurement_.last_line = record.line;
  if (const auto old_row = changes_ && record.readable() ? changes_->AsDeletion(record) : std::nullopt) {
    ++deletions_;
    sound_.AddCells(*old_row, record.line);
    return true;
  }
  std::string reason = filter_ && record.readable() ? filter_->Check(record) : std::string();
  if (reason.empty()) {
    sound_.Add(record);
    return record.readable();
  }
  odd_.Add(record);
  if (measurement_.strays.size() <= kMostStrays)
    measurement_.strays.push_back({record.index, record.line, std::move(reason)});
  // Records that will probably be set aside break no rule and move no metric.
  return static_cast<double>(odd_.seen()) >
         kValuesForShare + 2 * tolerate_ * static_cast<double>(sound_.seen());
}

bool Pass::TakesBlocks() { return !filter_ && !(changes_ && changes_->MayApply()); }

void Pass::Add(const record::Block& block, record::Stretch rows) {
  measurement_.last_line = block.first_line + rows.to - 1;
  sound_.Add(block, rows);
}

Measurement Pass::Finish() {
  measurement_.profile = sound_.Finish();
  measurement_.profile.deletions = deletions_;
  if (changes_) measurement_.envelope = changes_->envelope();
  measurement_.surroundings = ProfileSurroundings(measurement_.profile.layout);
  if (odd_.seen() != 0) measurement_.stray_profile = odd_.Finish();
  if (filter_) measurement_.sizes = filter_->TakeSizes();
  return std::move(measurement_);
}

}  // namespace weir::detect
