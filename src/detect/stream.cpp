#include "detect/stream.h"

#include <algorithm>

#include "profile/archive.h"

namespace weir::detect {
namespace {

constexpr uint64_t kWindowRecords = 500;
// A window in the making is looked at this often, for a unit or a value that small pieces are too small to
// show.
constexpr uint64_t kGlanceRecords = 25;
constexpr size_t kPeriodsToLearn = 24;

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

// A young stream learns sooner, so that its structure is checked from the second piece on.
bool Stream::Full(const Memory& memory) const {
  return window_.records >= std::clamp<uint64_t>(memory.records / 2, 1, kWindowRecords);
}

Verdict Stream::Judge(const Ledger& ledger, const profile::Profile& piece, uint64_t last_line,
                      const Occasion& occasion, Duration period) {
  pieces_.push_back({occasion.batch.sequence, occasion.batch.name, lines_});
  lines_ = std::max(lines_, last_line);
  latest_ = occasion.context.at;
  Verdict verdict = JudgeFields(ledger.memory, ledger.changes, piece, occasion.context);
  verdict.series = kWindowSeries;
  for (Finding& finding : verdict.found) Locate(finding, pieces_.back());
  for (Finding& shift : trackers_.Update(ledger.memory.fields, verdict.view(), occasion.batch))
    AddUnlessFieldHasOne(verdict.found, std::move(shift));

  const uint64_t before = window_.records;
  window_.Merge(piece);
  const bool glance = before != 0 && piece.records < kGlanceRecords &&
                      before / kGlanceRecords != window_.records / kGlanceRecords;
  JudgeVolume(ledger.memory, occasion, period, verdict);
  if (Full(ledger.memory) || glance) JudgeWindow(ledger, occasion.context, verdict);
  period_records_ += piece.records;
  if (piece.records == 0) pieces_.pop_back();
  return verdict;
}

void Stream::JudgeWindow(const Ledger& ledger, Context context, Verdict& verdict) {
  const bool statistics = Full(ledger.memory) && window_.records >= kWindowRecords / 5;
  if (!statistics && pieces_.size() == 1) return;
  if (statistics) context.extent = Extent::kWindow;
  std::vector<Finding> found = JudgeFields(ledger.memory, ledger.changes, window_, context).found;
  if (statistics && !verdict.batch) {
    const BatchHistory& past = ledger.memory.series[kWindowSeries];
    verdict.batch = Summarize(window_, "", latest_, past);
    for (Finding& finding : JudgeBatch({past, *verdict.batch, kWindowSeries}))
      found.push_back(std::move(finding));
  }
  for (Finding& finding : found) {
    // What single records show was told when they came.
    const Kind kind = finding.kind;
    if (kind == Kind::kFieldAdded || kind == Kind::kFieldRenamed || kind == Kind::kTypeChanged ||
        kind == Kind::kShapeChanged)
      continue;
    Locate(finding, pieces_.front());
    AddUnlessFieldHasOne(verdict.found, std::move(finding));
  }
}

void Stream::JudgeVolume(const Memory& memory, const Occasion& occasion, Duration period, Verdict& verdict) {
  const Time start = FromMillis(ToMillis(occasion.batch.arrived) / period.count() * period.count());
  if (period_start_ && start + period < *period_start_) {  // The clock has gone back.
    period_start_.reset();
    whole_period_ = false;
  }
  if (period_start_ && start <= *period_start_) return;
  if (whole_period_) {
    const BatchHistory& past = memory.series[kHourSeries];
    verdict.series = kHourSeries;
    verdict.batch = BatchSnapshot{.at = {.time = *period_start_, .dated = period >= std::chrono::days(1)},
                                  .records = period_records_};
    const bool learned = past.recent.size() >= kPeriodsToLearn || period >= std::chrono::days(1);
    for (Finding& finding :
         learned ? JudgeBatch({past, *verdict.batch, kHourSeries}) : std::vector<Finding>()) {
      finding.message +=
          fmt::format(", in the {} from {}", FormatDuration(period), FormatTime(*period_start_));
      verdict.found.push_back(std::move(finding));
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

void Stream::Learn(Ledger& ledger, const Verdict& verdict, const std::vector<Finding>& reported,
                   const Occasion& occasion) {
  for (const Change& change : ledger.changes) {
    const std::string key = change.shown ? change.first.Key() : "";
    if (change.shown && std::find(shown_.begin(), shown_.end(), key) == shown_.end()) shown_.push_back(key);
  }
  if (verdict.batch) {
    const profile::Profile nothing;
    ledger.Learn({.raw = &nothing, .batch = verdict.batch, .series = verdict.series}, occasion);
  }
  // The window has a changed field as it was and as it is, and may have some of the change unnoticed.
  // Only the piece shows what the field has become.
  const auto loud = [](const Finding& one) { return one.severity != Severity::kInfo; };
  if (std::any_of(reported.begin(), reported.end(), loud)) window_ = *verdict.raw;
  if (!reported.empty() || Full(ledger.memory)) LearnWindow(ledger, occasion.learning);
}

void Stream::LearnWindow(Ledger& ledger, bool learning) {
  for (Change& change : ledger.changes)
    change.shown =
        !change.ended && std::find(shown_.begin(), shown_.end(), change.first.Key()) != shown_.end();
  const BatchRef batch{.sequence = latest_.sequence, .stream = true};
  const Occasion occasion{batch, {.at = latest_, .extent = Extent::kWindow}, learning};
  ledger.Learn(RestoreOpenRenames(ledger.changes, window_), occasion);
  ledger.AdoptLasting(occasion);
  ledger.memory.records += window_.records;
  if (window_.records >= kWindowRecords / 5) trackers_.Retune(ledger.memory.fields);
  window_ = {};
  pieces_.clear();
  shown_.clear();
}

void Stream::Flush(Ledger& ledger) {
  if (window_.records != 0) LearnWindow(ledger, false);
}

void Stream::Restart(const Ledger& ledger, const std::vector<Finding>& settled) {
  for (const Finding& finding : settled) {
    if (finding.field) trackers_.Reset(*finding.field);
  }
  if (lines_ != 0) trackers_.Retune(ledger.memory.fields);
}

void Stream::Piece::Transfer(profile::Archive& archive) {
  archive(1, sequence.value);
  archive(2, name);
  archive(3, lines_before);
}

void Stream::Transfer(profile::Archive& archive) {
  archive(1, window_);
  archive(2, pieces_);
  archive(3, latest_);
  archive(4, lines_);
  archive(5, shown_);
  archive(6, trackers_);
  archive(7, period_start_);
  archive(8, whole_period_);
  archive(9, period_records_);
}

}  // namespace weir::detect
