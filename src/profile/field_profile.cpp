#include "profile/field_profile.h"

#include <algorithm>
#include <cmath>

#include "profile/serializer.h"
#include "profile/thinning.h"

namespace weir::profile {
namespace {

uint64_t EarlierLine(uint64_t a, uint64_t b) { return a == 0 || (b != 0 && b < a) ? b : a; }

void MergeMagnitudes(std::vector<Magnitude>& into, const std::vector<Magnitude>& from) {
  auto at = into.begin();
  for (const Magnitude& magnitude : from) {
    while (at != into.end() &&
           std::pair(at->decade, at->digits) < std::pair(magnitude.decade, magnitude.digits))
      ++at;
    if (at == into.end() || at->decade != magnitude.decade || at->digits != magnitude.digits) {
      at = into.insert(at, magnitude);
      continue;
    }
    at->occurrences.Merge(magnitude.occurrences);
    at->low = std::min(at->low, magnitude.low);
    at->high = std::max(at->high, magnitude.high);
  }
}

void MergeTimes(std::vector<SeenTimeFormat>& into, const std::vector<SeenTimeFormat>& from) {
  for (const SeenTimeFormat& format : from) {
    const auto same =
        std::find_if(into.begin(), into.end(), [&](const auto& f) { return f.pattern == format.pattern; });
    if (same != into.end()) {
      same->occurrences.Merge(format.occurrences);
      same->style.Merge(format.style);
    } else if (into.size() < kMaxTimeFormats) {
      into.push_back(format);
    }
  }
}

// False if there are too many.
bool MergeValues(std::vector<Value>& into, const std::vector<Value>& from) {
  const auto by_hash = [](const Value& a, const Value& b) { return a.hash < b.hash; };
  const auto known = static_cast<ptrdiff_t>(into.size());
  for (const Value& value : from) {
    const auto at = std::lower_bound(into.begin(), into.begin() + known, value, by_hash);
    if (at != into.begin() + known && at->hash == value.hash) {
      at->occurrences.Merge(value.occurrences);
      if (at->text.empty()) at->text = value.text;
    } else {
      into.push_back(value);
    }
  }
  if (into.size() > kMaxMergedValues) return false;
  std::inplace_merge(into.begin(), into.begin() + known, into.end(), by_hash);
  return true;
}

// Keeps the commonest.
void MergeNoted(std::vector<Value>& into, const std::vector<Value>& from) {
  for (const Value& value : from) {
    const auto same = std::ranges::find(into, value.hash, &Value::hash);
    if (same != into.end()) {
      same->occurrences.Merge(value.occurrences);
    } else if (into.size() < kMaxNotedValues) {
      into.push_back(value);
    } else if (Value& rarest =
                   *std::ranges::min_element(into, {}, [](const Value& v) { return v.occurrences.count; });
               rarest.occurrences.count < value.occurrences.count) {
      rarest = value;
    }
  }
}

void MergeExtreme(Extreme& into, const Extreme& from, bool further) {
  if (further) {
    into = from;
  } else if (from.number == into.number) {
    into.occurrences.Merge(from.occurrences);
  }
}

// A stored profile may lack its extremes. These lie beyond all of its numbers.
void BoundExtremes(FieldProfile& field) {
  double smallest = field.zeros.count != 0 ? 0 : std::numeric_limits<double>::max();
  double largest = 0;
  for (const Magnitude& one : field.magnitudes) {
    smallest = std::min(smallest, one.low);
    largest = std::max(largest, one.high);
  }
  field.lowest.number = field.negatives.count != 0 ? -largest : smallest;
  field.highest.number = largest;
}

// A run at the end of `later` goes on from an earlier one only if it is all of `later`.
void MergeTail(Occurrences& tail, const Occurrences& later, bool whole) {
  if (whole) {
    tail.Merge(later);
  } else {
    tail = later;
  }
}

}  // namespace

void Range::Merge(const Range& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

uint64_t FieldProfile::FirstLine() const {
  uint64_t line = 0;
  for (const Occurrences& occurrences : classes) line = EarlierLine(line, occurrences.line);
  return line;
}

uint64_t FieldProfile::FirstMissingLine() const {
  return EarlierLine(absent() != 0 ? absent_line : 0, EarlierLine(classes[kNull].line, classes[kEmpty].line));
}

Class FieldProfile::MainClass() const {
  const auto* const most =
      std::max_element(classes.begin() + kBool, classes.end(),
                       [](const Occurrences& a, const Occurrences& b) { return a.count < b.count; });
  return most->count == 0 ? kNull : static_cast<Class>(most - classes.begin());
}

const Value* FieldProfile::FindValue(uint32_t hash) const {
  const auto at = std::lower_bound(values.begin(), values.end(), hash,
                                   [](const Value& value, uint32_t wanted) { return value.hash < wanted; });
  return at != values.end() && at->hash == hash ? &*at : nullptr;
}

size_t FieldProfile::Distinct() const { return many_values ? kMaxValues + 1 : values.size(); }

const std::vector<double>& FieldProfile::SortedNumbers() const {
  if (sorted) return *sorted;
  sorted.emplace().reserve(sample.size());
  for (const Sample& one : sample) {
    if (!std::isnan(one.number)) sorted->push_back(one.number);
  }
  std::sort(sorted->begin(), sorted->end());
  return *sorted;
}

void FieldProfile::Merge(const FieldProfile& later) {
  const uint64_t before = scalars();
  sorted.reset();
  std::vector<Sample> added = later.sample;
  if (sample.size() + added.size() > kMaxSample) {
    const size_t kept = kMaxSample * before / std::max<uint64_t>(before + later.scalars(), 1);
    Thin(sample, kept);
    Thin(added, kMaxSample - kept);
  }
  for (Sample& one : added) {
    one.rank += before;
    sample.push_back(one);
  }
  MergeCounts(later);
}

void FieldProfile::MergeCounts(const FieldProfile& later) {
  const Tally copies_before = Copies();
  typed = (typed || present() == 0) && (later.typed || later.present() == 0);
  slots += later.slots;
  for (size_t i = 0; i < kClassCount; ++i) classes[i].Merge(later.classes[i]);
  if (absent_line == 0) absent_line = later.absent_line;
  MergeTail(absent_tail, later.absent_tail, later.present() == 0);
  MergeTail(missing_tail, later.missing_tail, later.filled() == 0);
  spelt_null.Merge(later.spelt_null);
  zeros.Merge(later.zeros);
  negatives.Merge(later.negatives);
  padded.Merge(later.padded);
  padded_width.Merge(later.padded_width);
  sum += later.sum;
  decimals.Merge(later.decimals);
  MergeMagnitudes(magnitudes, later.magnitudes);
  MergeExtreme(lowest, later.lowest, later.lowest.number < lowest.number);
  MergeExtreme(highest, later.highest, later.highest.number > highest.number);
  through_double.Merge(later.through_double);
  searched += later.searched;
  MergeNoted(markers, later.markers);
  garbled.Merge(later.garbled);
  MergeTimes(times, later.times);
  for (size_t i = 0; i < kTraitCount; ++i) traits[i].Merge(later.traits[i]);
  length.Merge(later.length);
  text_bytes += later.text_bytes;
  if (text_example.empty()) text_example = later.text_example;
  items.Merge(later.items);
  empty_arrays.Merge(later.empty_arrays);
  const bool merged = !many_values && !later.many_values;
  if (merged && MergeValues(values, later.values)) return;
  many_values = true;
  MergeNoted(frequent, values);
  if (!merged) MergeNoted(frequent, later.Common());
  copies = copies_before;
  copies.Merge(later.Copies());
  values = std::vector<Value>();  // Unlike `= {}`, this frees the memory.
}

void FieldProfile::Redact(const std::function<bool(std::string_view)>& hidden) {
  const auto redact = [&](std::string& text) {
    if (!text.empty() && hidden(text)) text.clear();
  };
  redact(text_example);
  for (std::vector<Value>* list : {&values, &frequent, &markers}) {
    for (Value& value : *list) redact(value.text);
  }
  for (SeenTimeFormat& format : times) redact(format.example);
}

void Thin(std::vector<Sample>& sample, size_t size) { KeepEvenly(sample, size); }

void Occurrences::Transfer(Serializer& serializer) {
  serializer.Sparse(1, count);
  if (count != 0) serializer(2, line);
}

void Tally::Transfer(Serializer& serializer) {
  serializer.Sparse(1, hits);
  serializer.Sparse(2, of);
}

void Extreme::Transfer(Serializer& serializer) {
  serializer(1, number);
  serializer(2, occurrences);
}

void Magnitude::Transfer(Serializer& serializer) {
  serializer(1, decade);
  serializer(2, digits);
  serializer(3, occurrences);
  serializer(4, low);
  serializer(5, high);
}

void SeenTimeFormat::Transfer(Serializer& serializer) {
  serializer(1, pattern);
  serializer(2, style.first_max);
  serializer(3, style.second_max);
  serializer(4, style.fraction);
  serializer(5, style.short_date);
  serializer(6, style.short_hour);
  serializer(7, occurrences);
  serializer(8, example);
}

void Value::Transfer(Serializer& serializer) {
  serializer.Hash(1, hash);
  serializer(2, occurrences);
  serializer(3, text);
}

void Sample::Transfer(Serializer& serializer) {
  serializer.Hash(1, hash);
  serializer.Sparse(2, line);
  serializer.Sparse(3, rank);
  serializer.Statistic(4, number);
  serializer.Sparse(5, length);
}

void FieldProfile::Transfer(Serializer& serializer) {
  serializer(1, typed);
  serializer(2, slots);
  serializer(3, absent_line);
  serializer(4, absent_tail);
  serializer(5, missing_tail);
  serializer(6, spelt_null);
  serializer(7, classes);
  if (numbers() != 0) {
    serializer(8, zeros);
    serializer(9, negatives);
    serializer(10, padded);
    serializer(11, sum);
    serializer(12, decimals.low);
    serializer(13, decimals.high);
    serializer(14, magnitudes);
  }
  if (count(kText) != 0) {
    serializer(15, traits);
    serializer(16, length.low);
    serializer(17, length.high);
    serializer(18, text_bytes);
    serializer(19, text_example);
  }
  if (count(kArray) != 0) {
    serializer(20, items.low);
    serializer(21, items.high);
    serializer(22, empty_arrays);
  }
  serializer(23, times);
  serializer(24, many_values);
  serializer(25, values);
  serializer(26, sample);
  if (padded.count != 0) {
    serializer(27, padded_width.low);
    serializer(28, padded_width.high);
  }
  if (numbers() != 0) {
    if (serializer.reading()) BoundExtremes(*this);
    serializer(29, lowest);
    serializer(30, highest);
    serializer(31, through_double);
  }
  serializer.Sparse(32, searched);
  serializer(33, markers);
  serializer(34, garbled);
  if (many_values) {
    serializer(35, frequent);
    serializer(36, copies);
  }
}

}  // namespace weir::profile
