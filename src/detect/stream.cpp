#include "detect/stream.h"

#include <algorithm>

#include "profile/serializer.h"

namespace weir::detect {
namespace {

void AddUnlessFieldHasOne(std::vector<Finding>& found, Finding finding) {
  std::erase_if(found, [&](const Finding& one) {
    return one.field == finding.field && one.kind == finding.kind && one.severity < finding.severity;
  });
  const bool has = std::any_of(found.begin(), found.end(), [&](const Finding& one) {
    return one.field == finding.field && one.severity >= finding.severity;
  });
  if (!has) found.push_back(std::move(finding));
}

}  // namespace

// A young stream learns sooner, so that its structure is checked from the second piece on. One with suspect
// values learns later, so that they do not come to look ordinary.
bool Stream::Full(const Memory& memory) const {
  return window_.records >=
         (suspects.AnyIsStrong() ? 2 : 1) * std::clamp<uint64_t>(memory.records / 2, 1, kWindowRecords);
}

Detection Stream::Judge(const ChangeTracker& tracker, const profile::Profile& piece, uint64_t last_line,
                        const InspectionTask& task, Duration period) {
  pieces_.push_back({task.batch.sequence, task.batch.name, lines_});
  lines_ = std::max(lines_, last_line);
  latest_ = task.context.at;
  Detection detection = JudgeFields(tracker.memory, tracker.changes, piece, task.context);
  detection.series = kWindowSeries;
  for (Finding& finding : detection.found) Locate(finding, pieces_.back());
  for (Finding& shift : trackers_.Update(tracker.memory.fields, detection.view(), task.batch))
    AddUnlessFieldHasOne(detection.found, std::move(shift));
  std::vector<Finding> proved;
  if (!task.learning)
    suspects.Follow(tracker, detection.view(), {pieces_.back().lines_before, lines_}, task, proved);
  for (Finding& finding : proved) AddUnlessFieldHasOne(detection.found, std::move(finding));

  const uint64_t before = window_.records;
  window_.Merge(piece);
  const bool glance = before != 0 && piece.records < kGlanceRecords &&
                      before / kGlanceRecords != window_.records / kGlanceRecords;
  JudgeVolume(tracker.memory, task, period, detection);
  if (Full(tracker.memory) || glance) JudgeWindow(tracker, task.context, detection);
  DropObjectsLeftBehind(tracker.memory.fields, detection.found);
  suspects.Conclude(detection.found);
  period_records_ += piece.records + piece.deletions;
  if (piece.records == 0) pieces_.pop_back();
  std::erase_if(detection.found, [&](const Finding& one) { return IsNoNews(tracker.memory.knowledge, one); });
  return detection;
}

void Stream::JudgeWindow(const ChangeTracker& tracker, Context context, Detection& detection) {
  const bool statistics = Full(tracker.memory) && window_.records >= kValuesForRule;
  if (!statistics && pieces_.size() == 1) return;
  if (statistics) context.extent = Extent::kWindow;
  std::vector<Finding> found = JudgeFields(tracker.memory, tracker.changes, window_, context).found;
  if (statistics && !detection.batch) {
    const BatchHistory& past = tracker.memory.series[kWindowSeries];
    detection.batch = Summarize(window_, "", latest_, past);
    for (Finding& finding : JudgeBatch({past, *detection.batch, kWindowSeries, context}))
      found.push_back(std::move(finding));
  }
  for (Finding& finding : found) {
    // What single records show was told when they came.
    const Kind kind = finding.kind;
    if (kind == Kind::kFieldAdded || kind == Kind::kFieldRenamed || kind == Kind::kTypeChanged ||
        kind == Kind::kShapeChanged)
      continue;
    Locate(finding, pieces_.front());
    AddUnlessFieldHasOne(detection.found, std::move(finding));
  }
}

void Stream::JudgeVolume(const Memory& memory, const InspectionTask& task, Duration period,
                         Detection& detection) {
  const Time start = FromMillis(ToMillis(task.batch.arrived) / period.count() * period.count());
  if (period_start_ && start + period < *period_start_) {  // The clock has gone back.
    period_start_.reset();
    whole_period_ = false;
  }
  if (period_start_ && start <= *period_start_) return;
  if (whole_period_) {
    const BatchHistory& past = memory.series[kHourSeries];
    detection.series = kHourSeries;
    detection.batch = BatchSummary{.at = {.time = *period_start_, .dated = true}, .records = period_records_};
    const bool learned = past.recent.size() >= kPeriodsToLearn || period >= std::chrono::days(1);
    for (Finding& finding :
         learned ? JudgeBatch({past, *detection.batch, kHourSeries, task.context}) : std::vector<Finding>()) {
      finding.message +=
          fmt::format(", in the {} from {}", FormatDuration(period), FormatTime(*period_start_));
      detection.found.push_back(std::move(finding));
    }
  }
  whole_period_ = period_start_.has_value();
  period_start_ = start;
  period_records_ = 0;
}

void Stream::Locate(Finding& finding, const Piece& fallback) const {
  const auto at = std::find_if(pieces_.rbegin(), pieces_.rend(),
                               [&](const Piece& one) { return one.lines_before < finding.line; });
  const Piece& piece = at != pieces_.rend() ? *at : fallback;
  finding.line = at != pieces_.rend() ? finding.line - piece.lines_before : 0;
  finding.sequence = piece.sequence;
  finding.batch = piece.name;
}

std::vector<Finding> Stream::Learn(ChangeTracker& tracker, const Detection& detection,
                                   const std::vector<Finding>& reported, const InspectionTask& task) {
  for (const TrackedChange& change : tracker.changes) {
    const std::string key = change.shown ? change.first.Key() : "";
    if (change.shown && std::find(shown_.begin(), shown_.end(), key) == shown_.end()) shown_.push_back(key);
  }
  if (detection.batch) {
    const profile::Profile nothing;
    tracker.Learn({.raw = &nothing, .batch = detection.batch, .series = detection.series}, task);
  }
  // The window has a changed field as it was and as it is, and may have some of the change unnoticed.
  // Only the piece shows what the field has become.
  const auto loud = [](const Finding& one) { return one.severity != Severity::kInfo; };
  if (std::any_of(reported.begin(), reported.end(), loud)) window_ = *detection.raw;
  return !reported.empty() || Full(tracker.memory) ? LearnWindow(tracker, &task) : std::vector<Finding>();
}

std::vector<Finding> Stream::LearnWindow(ChangeTracker& tracker, const InspectionTask* adopting) {
  for (TrackedChange& change : tracker.changes)
    change.shown =
        !change.ended && std::find(shown_.begin(), shown_.end(), change.first.Key()) != shown_.end();
  const BatchRef batch{
      .sequence = latest_.sequence, .name = adopting != nullptr ? adopting->batch.name : "", .stream = true};
  const InspectionTask task{.batch = batch,
                            .context = {.at = latest_, .extent = Extent::kWindow, .excused = excused_},
                            .learning = adopting != nullptr && adopting->learning,
                            .near_end = adopting != nullptr && adopting->near_end};
  tracker.Learn(RestoreOpenRenames(tracker.changes, window_), task);
  std::vector<Finding> notices = adopting != nullptr ? tracker.AdoptLasting(task) : std::vector<Finding>();
  tracker.memory.records += window_.records;
  if (window_.records >= kValuesForRule) trackers_.Retune(tracker.memory.fields);
  window_ = {};
  pieces_.clear();
  shown_.clear();
  return notices;
}

void Stream::Flush(ChangeTracker& tracker) {
  if (window_.records != 0) LearnWindow(tracker, nullptr);
}

void Stream::Restart(const ChangeTracker& tracker, const std::vector<Finding>& settled) {
  for (const Finding& finding : settled) {
    if (!finding.field) continue;
    trackers_.Reset(*finding.field);
    suspects.Forget(*finding.field);
  }
  if (lines_ != 0) trackers_.Retune(tracker.memory.fields);
}

void Stream::Piece::Transfer(profile::Serializer& serializer) {
  serializer(1, sequence.value);
  serializer(2, name);
  serializer(3, lines_before);
}

void Stream::Transfer(profile::Serializer& serializer) {
  serializer(1, window_);
  serializer(2, pieces_);
  serializer(3, latest_);
  serializer(4, lines_);
  serializer(5, shown_);
  serializer(6, trackers_);
  serializer(7, period_start_);
  serializer(8, whole_period_);
  serializer(9, period_records_);
  serializer(10, suspects);
}

}  // namespace weir::detect
