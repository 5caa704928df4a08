#include "repair/proof/effects.h"

#include "repair/proof/proof.h"

namespace weir::repair {
namespace {

const detect::Memory& EmptyMemory() {
  static const detect::Memory kEmpty;
  return kEmpty;
}

}  // namespace

Effects::Effects(const std::vector<detect::Finding>& findings, const std::vector<Repair>& repairs)
    : Effects(findings, StepsOf(repairs)) {}

Effects::Effects(const std::vector<detect::Finding>& findings, const std::vector<StepOutline>& steps)
    : asides_(EmptyMemory(), {}, steps, Time()) {
  for (FieldPath& field : FieldsToFollow(findings, steps, [](const FieldPath&) { return true; }))
    subjects_.emplace_back(std::move(field), EmptyMemory(), findings, steps);
}

std::vector<FieldPath> Effects::Fields() const { return FieldsOf(subjects_, asides_); }

void Effects::Add(const Row& before, const Row& after, uint64_t batch) {
  asides_.Add(before, after, batch);
  if (!after.aside.empty()) return;
  for (Subject& subject : subjects_) subject.Add(before, after);
}

size_t Effects::Bytes() const {
  constexpr size_t kBytesPerEntry = 48;  // Of a hash table.
  size_t bytes = asides_.sampled_records() * kBytesPerEntry;
  for (const Subject& subject : subjects_) {
    bytes += sizeof subject + subject.findings.size() * sizeof(detect::Finding);
    for (const Edit& edit : subject.edits) {
      bytes += sizeof edit + kBytesPerEntry;
      for (const Json* value : {&edit.stood, &edit.source, &edit.result})
        bytes += value->is_array() || value->is_object() ? 4 * value->Dump().size() : value->text().size();
    }
  }
  return bytes;
}

}  // namespace weir::repair
