#include "repair/proof/values.h"

#include <algorithm>
#include <bit>

#include "base/decimal.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/profiler.h"
#include "record/csv_values.h"
#include "repair/proof/figure.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

constexpr size_t kSampledRecords = 4000;
constexpr size_t kSampledValues = 150'000;

bool IsContainer(const Json& value) { return value.is_array() || value.is_object(); }

bool SpellsInJson(const Json& text, const Json& container) {
  try {
    return SameContent(Json::Parse(text.text()), container);
  } catch (const Error&) {
    return false;
  }
}

bool SpellsTruth(const Json& value, bool truth) {
  const std::string word = ToLower(Trim(value.text()));
  const auto words = truth ? std::to_array<std::string_view>({"true", "t", "yes", "y", "1", "1.0"})
                           : std::to_array<std::string_view>({"false", "f", "no", "n", "0", "0.0"});
  return std::ranges::find(words, word) != words.end();
}

bool SameAmount(const Json& a, const Json& b) {
  const std::optional<double> left = NumberIn(a);
  const std::optional<double> right = NumberIn(b);
  if (!left || !right || !SameNumber(*left, *right)) return false;
  // Long whole numbers are ids, in which every digit counts.
  if (std::abs(*left) < 1e13) return true;
  const std::optional<Decimal> exact_left = Decimal::Parse(Trim(a.text()));
  const std::optional<Decimal> exact_right = Decimal::Parse(Trim(b.text()));
  return exact_left && exact_right && exact_left->Trimmed().str() == exact_right->Trimmed().str();
}

size_t CountValues(const Json& value) {
  size_t count = 1 + value.text().size() / sizeof(Json);
  for (const Json& item : value.items()) count += CountValues(item);
  for (const Json::Member& member : value.members()) count += CountValues(member.value);
  return count;
}

uint64_t DrawOf(uint64_t index) { return Hash64({reinterpret_cast<const char*>(&index), sizeof index}); }

}  // namespace

bool SameValue(const Json& a, const Json& b) {
  if (IsContainer(b) && !IsContainer(a)) return SameValue(b, a);
  if (IsContainer(a)) {
    if (SameContent(a, b) || (b.is_string() && SpellsInJson(b, a))) return true;
    if (a.is_array() == b.is_array()) return false;
    const Json& list = a.is_array() ? a : b;
    return list.items().size() == 1 && SameValue(list.At(0), a.is_array() ? b : a);
  }
  if (a.text() == b.text()) return true;
  if (a.is_bool() || b.is_bool())
    return a.is_bool() ? SpellsTruth(b, a.AsBool()) : SpellsTruth(a, b.AsBool());
  return SameAmount(a, b);
}

profile::Profile ProfileOf(const std::vector<Json>& records, bool from_csv) {
  std::string lines;
  for (Json record : records) {
    for (size_t i = 0; from_csv && i < record.members().size(); ++i) {
      Json& cell = record.members()[i].value;
      const record::NullSpelling null = record::SpellingOfNull(cell.text());
      if (null == record::NullSpelling::kAlways || null == record::NullSpelling::kUnlessCode) cell = Json();
    }
    record.AppendTo(lines);
    lines += '\n';
  }
  record::ReadOptions options;
  options.format = record::Format::kJsonLines;
  return profile::ProfileRecords(
      *record::OpenReader(StringSource(std::move(lines)), "sample.jsonl", options));
}

bool RecordSampler::Wants() {
  const uint64_t index = seen_++;
  // The first record always stays, so that the sample is never empty.
  const uint64_t draw = index == 0 ? 0 : DrawOf(index);
  if (static_cast<uint64_t>(std::countl_zero(draw)) < halvings_) return false;
  draws_.push_back(draw);
  return true;
}

void RecordSampler::Added(const std::vector<std::vector<Json>*>& lists) {
  size_ += sizes_.emplace_back(CountValues(lists.front()->back()));
  while (draws_.size() > 1 && (draws_.size() > kSampledRecords || size_ > kSampledValues)) {
    ++halvings_;
    size_t kept = 0;
    size_ = 0;
    for (size_t i = 0; i < draws_.size(); ++i) {
      if (static_cast<uint64_t>(std::countl_zero(draws_[i])) < halvings_) continue;
      for (std::vector<Json>* list : lists) std::swap((*list)[kept], (*list)[i]);
      draws_[kept] = draws_[i];
      size_ += sizes_[kept++] = sizes_[i];
    }
    for (std::vector<Json>* list : lists) list->resize(kept);
    draws_.resize(kept);
    sizes_.resize(kept);
  }
}

}  // namespace weir::repair
