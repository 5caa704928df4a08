#include "detect/knowledge/arrival.h"

#include <algorithm>
#include <cmath>

#include "profile/profiler.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

// The share of `before` that `now` has too, among the hashes that both would have kept.
double ShareKept(const std::vector<uint32_t>& before, const std::vector<uint32_t>& now, uint32_t now_limit) {
  Rate kept;
  for (const uint32_t hash : before) {
    if (hash <= now_limit)
      kept = {kept.hits + (std::ranges::binary_search(now, hash) ? 1 : 0), kept.total + 1};
  }
  return kept.share();
}

// A clock whose whole range moves on from batch to batch, by less than its length.
std::optional<FieldPath> FindSlidingClock(const Lesson& lesson) {
  std::optional<FieldPath> best;
  std::pair<uint8_t, double> best_fit;
  for (const auto& [path, history] : lesson.fields) {
    if (history.recent.size() < 2 || path.repeats() || history.all.missing() != 0) continue;
    const std::optional<ClockSummary>& now = history.recent.back().clock;
    const std::optional<ClockSummary>& before = history.recent[history.recent.size() - 2].clock;
    if (!now || !before || now->first <= before->first || now->last <= before->last) continue;
    const double step = now->last - before->last;
    // A table of what is current loses its old rows at random, and a window by the calendar.
    if (now->first > before->last || std::fabs(now->first - before->first - step) > kHalf * step) continue;
    const std::pair fit(now->resolution, now->last - now->first);
    if (!best || fit > best_fit) std::tie(best, best_fit) = std::pair(path, fit);
  }
  return best;
}

}  // namespace

std::optional<Arrives> Arrival::learned() const {
  const auto count = [&](Arrives one) { return std::ranges::count(votes_, static_cast<uint8_t>(one)); };
  if (votes_.size() < 2) return std::nullopt;
  if (count(Arrives::kAppends) * 2 >= std::ssize(votes_)) return Arrives::kAppends;
  return count(Arrives::kWindows) > count(Arrives::kSnapshots) ? Arrives::kWindows : Arrives::kSnapshots;
}

std::optional<std::vector<size_t>> Arrival::FreshRows(Arrives arrives, const RowTable& rows) const {
  std::vector<size_t> fresh;
  size_t compared = 0;
  if (arrives == Arrives::kWindows && day_) {
    const profile::FieldProfile* field = rows.batch().Find(*day_);
    const std::optional<ClockSummary> clock = field != nullptr ? SummarizeClock(*field) : std::nullopt;
    if (!clock) return std::nullopt;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!rows.drawn(i)) continue;
      double time = profile::Identify(rows.Text(*day_, i)).number;
      time /= std::pow(10.0, field->numbers() != 0 ? profile::EpochExponent(time).value_or(0) : 0);
      ++compared;
      if (time > clock->last - kResolutions[kByDay]) fresh.push_back(i);
    }
  } else if (RepeatsRows(arrives)) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto hash = static_cast<uint32_t>(rows.row(i).hash >> 32);
      if (!rows.drawn(i) || hash > row_limit_) continue;
      ++compared;
      if (!std::ranges::binary_search(rows_, hash)) fresh.push_back(i);
    }
  }
  if (fresh.empty() || Ratio(fresh.size(), compared) > kHalf) return std::nullopt;
  return fresh;
}

std::optional<double> Arrival::CountChanged(const profile::Profile& batch) const {
  if (rows_.empty() || !batch.sample) return std::nullopt;
  Rate changed;
  for (const profile::RowSample::Row& row : batch.sample->rows()) {
    const auto hash = static_cast<uint32_t>(row.hash >> 32);
    if (row.hash <= batch.sample->limit() && hash <= row_limit_)
      changed = {changed.hits + (std::ranges::binary_search(rows_, hash) ? 0 : 1), changed.total + 1};
  }
  return changed.share() * static_cast<double>(batch.records);
}

void Arrival::Learn(const Lesson& lesson, bool by_key) {
  const profile::Profile& batch = lesson.rows.batch();
  std::vector<uint32_t> rows;
  for (size_t i = 0; i < lesson.rows.size(); ++i) {
    if (lesson.rows.drawn(i)) rows.push_back(lesson.rows.row(i).hash >> 32);
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  const auto limit = static_cast<uint32_t>(batch.sample->limit() >> 32);
  const std::vector<uint32_t> keys = by_key ? batch.key.smallest : std::vector<uint32_t>();
  const double shared =
      std::max(ShareKept(rows_, rows, limit),
               ShareKept(keys_, keys, keys.size() == profile::kMaxKeyHashes ? keys.back() : UINT32_MAX));
  // Rows that are equal by luck come twice within a batch as well.
  const bool repeats = shared >= kSharedByWindows && batch.DuplicateShare() < kSome;
  const std::optional<FieldPath> day = repeats ? FindSlidingClock(lesson) : std::nullopt;
  if (day) day_ = day;
  const Arrives vote =
      day ? Arrives::kWindows : (repeats && shared >= kHalf ? Arrives::kSnapshots : Arrives::kAppends);
  if (!rows_.empty()) votes_.push_back(static_cast<uint8_t>(vote));
  if (votes_.size() > kVotesOnArrival) votes_.erase(votes_.begin());
  rows_ = std::move(rows);
  row_limit_ = limit;
  keys_ = keys;
}

void Arrival::Transfer(profile::Serializer& serializer) {
  serializer(1, votes_);
  serializer(2, day_);
  serializer(3, rows_);
  serializer(4, row_limit_);
  serializer(5, keys_);
}

}  // namespace weir::detect
