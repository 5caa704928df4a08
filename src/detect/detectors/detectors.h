#pragma once

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <vector>

#include "detect/excused_days.h"
#include "detect/finding.h"
#include "detect/history.h"
#include "detect/knowledge/declared.h"
#include "detect/roles.h"
#include "detect/wording.h"

// Detectors are pure functions from a history and a profile to a finding. This is what they share; registry.h
// says how one is added.
namespace weir::detect {

// What kind of run of records is being judged.
enum class Extent {
  kBatch,
  kWindow,  // A stretch of a stream or of one long file. Its size and its time mean nothing.
  kPiece,   // A few records of a stream: too few for statistics.
};

struct Context {
  Moment at;
  Extent extent = Extent::kBatch;
  // The surprise, in standard deviations, that one test must reach. It rises with the number of
  // fields, so that a feed has one budget of false alarms.
  double bar = kSurpriseWithoutFeed;
  bool usual_volume = true;
  Arrives arrives = Arrives::kAppends;
  bool columnar = false;
  const ExcusedDays* excused = &kNoExcusedDays;

  bool is_excused() const { return excused->Has(at.time); }

  // The same budget, as evidence.
  double ToWarn() const { return bar * bar / 2; }
  double ToHold() const { return ToWarn() + std::log(kFalseWarningsPerFalseHold); }
  // Nothing if the evidence is too little for a warning.
  std::optional<Severity> SeverityOf(double evidence) const;
};

// One field, as it was and as it is.
struct FieldCase {
  FieldCase(const FieldPath& path, const FieldHistory& history, const profile::FieldProfile& now,
            const Context& context)
      : path(path), history(history), all(history.all), now(now), context(context) {}

  const FieldPath& path;
  const FieldHistory& history;
  const profile::FieldProfile& all;
  const profile::FieldProfile& now;
  const Context& context;
  bool omits_keys = false;              // Its producer leaves out the keys that have no value.
  size_t unlearned_batches = 0;         // Those since its history was frozen.
  const FieldHistory* items = nullptr;  // Of an array.

  const std::string& name() const { return path.str(); }
  Role role() const;
  const FieldSummary& summary() const;  // Of `now`.
  bool summarized() const { return summary_.has_value(); }
  const std::vector<const FieldSummary*>& usual() const;
  bool learned() const { return context.extent != Extent::kPiece && usual().size() >= kBatchesToLearn; }
  // How many independent values the batch is worth: rows that repeat a value often come from one event.
  double Witnesses() const;

  template <typename F>
  RateBand Band(F rate_of) const {
    std::vector<Rate> rates;
    for (const FieldSummary* one : usual()) rates.push_back(rate_of(*one));
    return BandOf(rates);
  }
  // Of a statistic of its usual batches, leaving out those for which it is NaN. Nothing if it is for all.
  template <typename F>
  std::optional<Forecast> Foresee(F value_of) const {
    std::vector<double> series;
    for (const FieldSummary* one : usual()) {
      if (const double value = value_of(*one); !std::isnan(value)) series.push_back(value);
    }
    return series.empty() ? std::nullopt : std::optional(Predict(series));
  }
  Finding Found(Kind kind, Severity severity, uint64_t line, double share = 1) const;

 private:
  mutable std::optional<Role> role_;
  mutable std::optional<FieldSummary> summary_;
  mutable std::optional<std::vector<const FieldSummary*>> usual_;
};

inline Rate MissingRate(const FieldSummary& one) { return RateOf(one.missing(), one.slots); }
inline Severity BreakingIf(bool sure) { return sure ? Severity::kBreaking : Severity::kWarning; }

using MaybeFinding = std::optional<Finding>;

MaybeFinding DetectUnit(const FieldCase& c);  // A rename may come with a new unit.
bool IsDressedNumber(std::string_view text);  // "1,200", "$4.50", "12 %" and the like.
bool IsAboutPresence(const Finding& finding);
bool IsAboutEmptiness(const Finding& finding);
Json::Type JsonTypeOf(profile::Class of);
inline std::string_view TypeName(profile::Class of) { return Name(JsonTypeOf(of)); }
LetterCase CaseOf(const profile::FieldProfile& field);

// A value without its letter case and without the spaces and symbols around and within it.
std::string Essence(std::string_view text);
RateBand BandOfValue(const FieldCase& c, uint32_t hash);
Finding ShiftedMix(const FieldPath& field, std::string_view value, double before, double now);
// The sizes between which all of a field's numbers lie, if they lie so close that one number outside
// tells of another unit.
struct SizeRange {
  double low = 0;
  double high = 0;

  bool IsNear(double size) const {
    return size < kTimesOutsideRange * high && size > low / kTimesOutsideRange;
  }
  std::optional<int> PowerOutside(double size) const;  // The power of ten that would bring it back.
  bool operator==(const SizeRange&) const = default;
};
std::optional<SizeRange> NarrowRange(const profile::FieldProfile& all);
// Whether so many records have all had the field that one without it is a fault.
bool IsRequired(const FieldHistory& history);

// Whether most values are gone from a field that never lacked one. The world makes a few first empties; only
// a producer makes so many.
bool IsMostlyDark(const FieldHistory& history, Rate missing);

// Whether every batch has had about the same count of something, as a total row or one special account
// gives. Then a batch with none is no chance, however small the count.
bool ComesInEveryBatch(const FieldCase& c, uint64_t (FieldSummary::*count)() const);
// Whether a field that was long blank, by this rate, has only just come to life, so that a blank batch is a
// relapse.
bool FallsBack(const FieldCase& c, Rate (*blank)(const FieldSummary&));
// The level of the field's numbers, with NaN for a batch that has none but zero.
inline double LevelOf(const FieldSummary& one) { return one.sized() != 0 ? one.level : std::nan(""); }

// How unlike a field's history some values are, beyond what its batches differ by: 0 is alike, 1 is nothing
// alike.
double Unlikeness(const FieldHistory& history, const profile::FieldProfile& now);

// 1 for the same name in other dress or abbreviated; otherwise by the words in common.
double NameLikeness(const FieldPath& a, const FieldPath& b);

// `open` are renames already reported, which keep their pairs.
std::vector<Finding> FindRenames(const FieldHistories& known, const KnownLayout& layout,
                                 const profile::Profile& now, const std::vector<Finding>& open);
Finding RenamedField(const FieldPath& from, const FieldPath& to, const profile::Profile& now,
                     double similarity);

// The subjects of findings that their tracker must know.
inline constexpr std::string_view kCreep = "creep";
inline constexpr std::string_view kWithinType = "within a type";
inline constexpr std::string_view kSurroundings = "surroundings";
inline constexpr std::string_view kLostHeader = "header";
// It comes before all detectors: the batch's field names are then one record's values, and must be neither
// shown nor learned.
MaybeFinding DetectLostHeader(const FieldHistories& known, const KnownLayout& past,
                              const record::Layout& now);

// The line at which a change in a rate or a level most likely began, judged by the sample.
uint64_t EstimateStart(const FieldCase& c, Kind kind);

}  // namespace weir::detect
