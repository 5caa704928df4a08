#include "detect/origin.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

bool Foretold(const TrackedChange& warning, const Finding& certain, const Detection& detection) {
  const Finding& first = warning.first;
  if (warning.ended || first.severity >= certain.severity) return false;
  if (warning.latest.Key() == certain.Key()) return true;
  if (warning.from_check || !certain.field || warning.latest.field != certain.field) return false;
  if (IsAboutEmptiness(first)) return IsAboutEmptiness(certain);
  if (IsAboutPresence(first)) return IsAboutPresence(certain);
  if (certain.kind != Kind::kUnitChanged && certain.kind != Kind::kWentZero) return false;
  // A few values may suggest the wrong power of ten.
  if (first.kind == certain.kind) return (first.detail.factor > 1) == (certain.detail.factor > 1);
  // Or it has had the same values all along, and too few to name the change.
  const auto candidate = warning.candidate.find(*certain.field);
  const profile::FieldProfile* now = detection.view().Find(*certain.field);
  return warning.quiet == 0 && candidate != warning.candidate.end() && now != nullptr &&
         Unlikeness(candidate->second, *now) < kUnlikeItself;
}

uint64_t SignsIn(const FieldSummary& summary, const Finding& finding) {
  if (finding.kind == Kind::kWentZero) return summary.zeros;
  if ((finding.kind == Kind::kPlaceholder || finding.kind == Kind::kStuck) && !finding.detail.value.empty())
    return summary.CountOf(profile::Identify(finding.detail.value).hash);
  if (finding.detail.format == FormatChange::kGarbled) return summary.garbled;
  if (finding.subject == "sign") return summary.negatives;
  return IsAboutEmptiness(finding) ? summary.missing() : 0;
}

// The last batch or window before the finding's kind of value came, if a clean past is followed by a run that
// has it.
std::optional<Sequence> LastClean(const FieldHistory& history, const Finding& finding) {
  constexpr size_t kLongestGap = 2;
  size_t clean = 0;
  double values = 0;
  for (; clean < history.recent.size() && SignsIn(history.recent[clean], finding) == 0; ++clean)
    values += static_cast<double>(history.recent[clean].slots);
  if (clean < kBatchesToLearn || clean == history.recent.size()) return {};
  size_t gap = 0;
  double signs = 0;
  for (size_t i = clean; i < history.recent.size(); ++i) {
    const uint64_t count = SignsIn(history.recent[i], finding);
    signs += static_cast<double>(count);
    gap = count == 0 ? gap + 1 : 0;
    if (gap > kLongestGap) return {};
  }
  return ChanceOfRun(values, signs) < kChanceToHold ? std::optional(history.recent[clean - 1].at.sequence)
                                                    : std::nullopt;
}

}  // namespace

void TraceBack(Finding& finding, const ChangeTracker& tracker, const Detection& detection) {
  if (finding.severity != Severity::kBreaking) return;
  for (const TrackedChange& earlier : tracker.changes) {
    if (earlier.first.sequence && earlier.first.sequence < finding.sequence &&
        Foretold(earlier, finding, detection)) {
      std::tie(finding.batch, finding.sequence, finding.line) =
          std::tie(earlier.first.batch, earlier.first.sequence, earlier.first.line);
    }
  }
  const auto history =
      finding.field ? tracker.memory.fields.find(*finding.field) : tracker.memory.fields.end();
  const std::optional<Sequence> clean =
      history != tracker.memory.fields.end() ? LastClean(history->second, finding) : std::nullopt;
  if (!clean || clean->value + 1 >= finding.sequence.value) return;
  finding.batch.clear();
  finding.sequence = {clean->value + 1};
  finding.line = 0;
}

}  // namespace weir::detect
