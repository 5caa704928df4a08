#include "repair/proof/proof.h"

#include <algorithm>

#include "repair/proof/identities.h"

namespace weir::repair {
namespace {

Evidence WeighField(const FieldTrial& trial, const RecordSample& sample) {
  const Testimony testimony = HearWitnesses(trial, sample);
  const bool witnessed = testimony.evidence && testimony.evidence->proved();
  std::vector<Evidence> heard;
  const auto hear = [&](MaybeEvidence evidence, bool settled_by_witness) {
    if (evidence && !(settled_by_witness && witnessed)) heard.push_back(std::move(*evidence));
  };
  // The worst counts. Among equals the first is given as the reason, unless `lossy` would lift it.
  hear(WeighVariety(trial), false);
  hear(WeighDisplaced(trial), false);
  hear(WeighEmptied(trial), false);
  hear(testimony.evidence && !witnessed ? testimony.evidence : std::nullopt, false);
  hear(WeighNumbers(trial, sample, testimony), false);
  hear(WeighPairing(trial, sample), true);
  hear(WeighTimes(trial), true);
  hear(WeighWords(trial, sample), true);
  hear(WeighFilled(trial), testimony.on_each_row);
  hear(WeighNeed(trial), testimony.on_each_row);
  hear(witnessed ? testimony.evidence : std::nullopt, false);
  hear(WeighKept(trial), false);
  if (heard.empty()) return Exact(trial.name() + " only trades its blanks with another field");
  return *std::ranges::min_element(heard, {},
                                   [](const Evidence& one) { return std::pair(one.grade, one.loss); });
}

}  // namespace

std::vector<FieldPath> FieldsOf(const std::vector<Subject>& subjects, const Asides& asides) {
  if (asides.dedupes()) return {FieldPath()};
  std::vector<FieldPath> fields;
  for (const Subject& subject : subjects) {
    fields.insert(fields.end(), {subject.field, subject.source, subject.alias.value_or(subject.field)});
  }
  return fields;
}

Proof::Proof(Grounds grounds, const Repair& repair, const std::optional<FieldPath>& only)
    : grounds_(std::move(grounds)),
      subjects_(SubjectsOf(grounds_.memory, grounds_.findings, repair.Outline())),
      asides_(grounds_.memory, grounds_.findings, repair.Outline(), grounds_.now) {
  if (only) std::erase_if(subjects_, [&](const Subject& subject) { return subject.field != *only; });
}

std::vector<FieldPath> Proof::Fields() const { return FieldsOf(subjects_, asides_); }

void Proof::Add(const Row& before, const Row& after, uint64_t batch, const WholeRecord& whole_before,
                const WholeRecord& whole_after) {
  asides_.Add(before, after, batch);
  if (!after.aside.empty() || subjects_.empty()) return;
  for (Subject& subject : subjects_) subject.Add(before, after);
  from_csv_ = before.from_csv;
  if (!sampler_.Wants()) return;
  sample_.before.push_back(whole_before());
  sample_.after.push_back(whole_after());
  sampler_.Added({&sample_.before, &sample_.after});
}

std::vector<Evidence> Proof::Weigh() {
  sample_.before_profile = ProfileOf(sample_.before, from_csv_);
  sample_.after_profile = ProfileOf(sample_.after, from_csv_);
  sample_.sound = SoundFields(grounds_.memory, grounds_.findings);
  std::vector<Evidence> all;
  for (const Subject& subject : subjects_) {
    if (!subject.touched()) continue;
    Evidence& evidence = all.emplace_back(WeighField({subject, grounds_}, sample_));
    evidence.field = subject.field;
    evidence.because = subject.because;
  }
  if (std::optional<Evidence> asides = asides_.Weigh()) all.push_back(std::move(*asides));
  return all;
}

}  // namespace weir::repair
