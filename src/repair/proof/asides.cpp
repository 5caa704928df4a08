#include "repair/proof/asides.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "repair/proof/values.h"

namespace weir::repair {
namespace {

constexpr size_t kCountedRecords = 200'000;

}  // namespace

void CopyCounter::Add(const Row& row, bool kept) {
  const uint64_t hash = row.raw.empty() ? Hash64(row.value.Dump()) : Hash64(row.raw);
  if (hash > limit_) return;
  Copies& copies = records_[hash];
  copies = {copies.came + 1, copies.kept + (kept ? 1 : 0)};
  if (records_.size() <= kCountedRecords) return;
  limit_ /= 2;
  std::erase_if(records_, [&](const auto& entry) { return entry.first > limit_; });
}

uint32_t CopyCounter::CommonCopies() const {
  uint32_t common = 0;
  for (const auto& [hash, copies] : records_) common = std::gcd(common, copies.came);
  return common;
}

double UsualShareOfCopies(const detect::Memory& memory) {
  double most = 0;
  for (const detect::BatchHistory& series : memory.series) {
    for (const detect::BatchSummary& batch : series.recent) most = std::max<double>(most, batch.duplicates);
  }
  return most;
}

Asides::Asides(const detect::Memory& memory, const std::vector<detect::Finding>& findings,
               const std::vector<StepOutline>& steps, Time now)
    : memory_(memory) {
  bool sets_aside = false;
  for (const StepOutline& step : steps) {
    if (step.kind != "route" && step.kind != "dedupe" && step.kind != "program") continue;
    sets_aside = true;
    dedupes_ |= step.kind == "dedupe";
    lossy_ |= step.lossy;
    if (!step.because.empty()) because_ = step.because;
  }
  for (size_t i = 0; sets_aside && i < findings.size(); ++i) {
    const detect::Finding& finding = findings[i];
    const auto known = finding.field ? memory.fields.find(*finding.field) : memory.fields.end();
    if (!finding.detail.record_sql.empty()) {
      rules_.push_back(expr::Expression::Compile(finding.detail.record_sql));
    } else if (known != memory.fields.end() && finding.kind != detect::Kind::kFieldAdded) {
      fields_.emplace_back(&finding, FieldModel(known->second, now, false));
    }
  }
}

bool Asides::ShowsChange(const Json& record) {
  if (std::ranges::any_of(rules_, [&](expr::Expression& rule) { return rule.Test(record) == false; }))
    return true;
  return std::ranges::any_of(fields_, [&](const auto& entry) {
    const auto& [finding, model] = entry;
    const std::vector<const Json*> values = ValuesAt(record, *finding->field);
    if (values.empty()) return detect::IsAboutPresence(*finding) || model.history.all.missing() == 0;
    return std::ranges::any_of(values, [&](const Json* value) {
      const bool stuck =
          finding->kind == detect::Kind::kStuck ||
          (finding->kind == detect::Kind::kPlaceholder && value->text() == finding->detail.value) ||
          (finding->kind == detect::Kind::kWentZero && NumberIn(*value) == 0.0);
      const bool emptied =
          value->is_array() && value->items().empty() && model.history.all.empty_arrays.count == 0;
      return stuck || emptied || !model.Admits(*value);
    });
  });
}

void Asides::Add(const Row& before, const Row& after, uint64_t batch) {
  if (std::exchange(batch_, batch) != batch && dedupes_) {
    earlier_copies_ = WeighCopies();
    copies_ = {};
  }
  records_ += 1;
  const bool aside = !after.aside.empty();
  count_ += aside ? 1 : 0;
  const bool spoilt = aside && ShowsChange(after.value);
  if (dedupes_ && !spoilt) copies_.Add(before, !aside);
  genuine_ += aside && !spoilt && !dedupes_ ? 1 : 0;
}

void Asides::TakeCountsOf(Asides other) {
  batch_ = other.batch_;
  copies_ = std::move(other.copies_);
  records_ = other.records_;
  count_ = other.count_;
  genuine_ = other.genuine_;
}

std::optional<Evidence> Asides::WeighCopies() const {
  const std::optional<Evidence> latest = WeighCopiesOfBatch();
  return latest && (!earlier_copies_ || latest->grade < earlier_copies_->grade) ? latest : earlier_copies_;
}

std::optional<Evidence> Asides::WeighCopiesOfBatch() const {
  if (copies_.records().empty()) return std::nullopt;
  const uint32_t common = copies_.CommonCopies();
  const CopyCounter::Copies any = copies_.records().begin()->second;
  const uint32_t times = any.came / std::max(any.kept, 1U);
  double lost = 0;
  double thinned = 0;
  bool evenly = true;
  for (const auto& [hash, copies] : copies_.records()) {
    lost += copies.kept == 0 ? 1 : 0;
    thinned += copies.kept < copies.came ? 1 : 0;
    evenly &=
        copies.came % std::max(copies.kept, 1U) == 0 && copies.came / std::max(copies.kept, 1U) == times;
  }
  if (thinned == 0) return std::nullopt;
  if (lost > 0 && !lossy_)
    return Loss(
        fmt::format("the repair sets aside every copy of {}",
                    Count(std::llround(lost), "record that looks genuine", "records that look genuine")));
  const double usual = UsualShareOfCopies(memory_);
  if (evenly) return Exact(fmt::format("every record came {} times as often as the repair keeps it", times));
  if (usual == 0 && common < 2) return Statistical("the feed never had two equal records in a batch");
  if (lossy_) return Exact("the repair keeps one of each record, as its author means it to");
  return Loss(
      usual > 0
          ? fmt::format("up to {} of the feed's records are honest copies of another, and the repair sets "
                        "those aside too",
                        detect::AsPercent(usual))
          : fmt::format("every record came {} times, and the repair also sets aside the copies beyond that",
                        common));
}

std::optional<Evidence> Asides::Weigh() const {
  if (count_ == 0) return std::nullopt;
  std::optional<Evidence> evidence = WeighCopies();
  if (genuine_ > 0) {
    const std::string reason = fmt::format("the repair sets aside {} in which history sees nothing wrong",
                                           Count(std::llround(genuine_), "record"));
    evidence = lossy_ ? Exact(reason + ", as its author means it to") : Loss(reason);
  }
  if (!evidence) evidence = Exact("each record that the repair sets aside shows the change");
  evidence->because = because_;
  return evidence;
}

}  // namespace weir::repair
