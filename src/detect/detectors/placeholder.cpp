// One value that the field never had, in many records or in a spelling that means "no value".

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"
#include "profile/markers.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

using profile::Marker;

struct Spike {
  uint32_t hash = 0;
  std::string text;
  profile::Occurrences occurrences;
  Marker marker = Marker::kNone;
  std::optional<double> number;
};

// How often history has had the value, in as much of it as can tell.
Rate PastRateOf(const FieldCase& c, const Spike& spike) {
  const profile::FieldProfile& all = c.all;
  if (!spike.number && spike.marker != Marker::kNone) {
    // A word in another letter case is a respelling.
    uint64_t count = 0;
    for (const profile::Value& known :
         all.searched == all.scalars() || all.many_values ? all.markers : all.values)
      count += known.hash == spike.hash || ToLower(known.text) == ToLower(spike.text)
                   ? known.occurrences.count
                   : 0;
    return RateOf(count, all.many_values ? all.searched : all.scalars());
  }
  if (!all.many_values) {
    const profile::Value* known = all.FindValue(spike.hash);
    return RateOf(known != nullptr ? known->occurrences.count : 0, all.scalars());
  }
  if (spike.number == 0.0) return RateOf(all.zeros.count, all.scalars());
  for (const profile::Extreme& extreme : {all.lowest, all.highest}) {
    if (spike.number == extreme.number)
      return RateOf(std::max<uint64_t>(extreme.occurrences.count, 1), all.scalars());
  }
  if (spike.number && (*spike.number < all.lowest.number || *spike.number > all.highest.number))
    return RateOf(0, all.scalars());
  return RateOf(std::ranges::count(all.sample, spike.hash, &profile::Sample::hash), all.sample.size());
}

// Whether the number lies far from the latest ones, and from the batch's others.
bool StandsAlone(const FieldCase& c, double number) {
  const std::vector<double>& latest = c.all.SortedNumbers();
  if (latest.empty()) return false;
  const double width = std::max(Quantile(latest, 1 - kSome) - Quantile(latest, kSome),
                                kSome * std::fabs(Quantile(latest, kHalf)));
  const double gap = std::max(Quantile(latest, kTrace) - number, number - Quantile(latest, kAllButTrace));
  const auto beside = [&](double other) {
    return other != number && std::fabs(other - number) < kHalf * gap;
  };
  return gap > kWidthsToBeFar * width && std::ranges::none_of(c.now.SortedNumbers(), beside) &&
         std::ranges::none_of(latest, beside);
}

// A count or a size cannot be negative, as its pile at the lowest value shows. A temperature can.
bool CrossesWall(const FieldCase& c, const Spike& spike) {
  if (spike.number >= 0.0 || c.now.negatives.count != spike.occurrences.count ||
      Ratio(c.all.negatives.count, c.all.numbers()) > kHardlyAny)
    return false;
  return c.all.zeros.count == 0 ? c.now.zeros.count == 0
                                : Ratio(c.all.zeros.count, c.all.numbers()) >= kTrace;
}

// Whether the text alone brings traits that none of the field's many texts had.
bool IsStranger(const FieldCase& c, const Spike& spike) {
  if (spike.text.empty() || c.all.Distinct() < kValuesForShare ||
      c.all.count(profile::kText) < kValuesForFirmRule)
    return false;
  const uint32_t traits = profile::TraitsOf(spike.text);
  size_t foreign = 0;
  for (size_t i = 0; i < profile::kTraitCount; ++i) {
    foreign += (traits >> i & 1) != 0 && Ratio(c.all.traits[i].count, c.all.scalars()) < kHardlyAny &&
               Ratio(spike.occurrences.count, c.now.traits[i].count) > kHalf;
  }
  return foreign >= kTraitsOfStranger;
}

bool StandsForEmpties(const FieldCase& c, const Spike& spike) {
  const auto gappy =
      std::ranges::count_if(c.usual(), [](const FieldSummary* one) { return one->missing() != 0; });
  if (c.now.missing() != 0 || Ratio(gappy, c.usual().size()) < kHalf) return false;
  return std::fabs(c.Band(MissingRate).Surprise(RateOf(spike.occurrences.count, c.now.slots))) <
         c.context.bar;
}

// In a field of many values, far commoner than any value of any batch. Several such are a loss of variety.
bool Towers(const FieldCase& c, double share) {
  if (!c.all.many_values || share < kSome || c.role() == Role::kClock) return false;
  const uint64_t peers = std::ranges::count_if(c.now.Common(), [&](const profile::Value& one) {
    return Ratio(one.occurrences.count, c.now.scalars()) > kHalf * share;
  });
  const auto is_flat = [&](const FieldSummary* one) {
    return one->scalars() >= kValuesForShape &&
           (one->common.empty() || kRiseOverAnyBatch * Ratio(one->common[0].count, one->scalars()) < share);
  };
  return peers < kSeveral && std::ranges::all_of(c.usual(), is_flat);
}

// The lines of one order come together, and a fault strikes all through a batch.
size_t RunsOf(const profile::FieldProfile& now, uint32_t hash) {
  size_t runs = 0;
  for (size_t i = 0; i < now.sample.size(); ++i)
    runs += now.sample[i].hash == hash && (i == 0 || now.sample[i - 1].hash != hash) ? 1 : 0;
  return runs;
}

std::optional<Severity> WeighSpike(const FieldCase& c, const Spike& spike, bool for_empties) {
  const Rate now = RateOf(spike.occurrences.count, c.now.scalars());
  const Rate past = PastRateOf(c, spike);
  const auto had_as_many = [&](const FieldSummary* one) {
    return kRiseOverAnyBatch * Ratio(one->CountOf(spike.hash), one->scalars()) > now.share();
  };
  if (kRiseOfSpike * past.share() > now.share() || std::ranges::any_of(c.usual(), had_as_many))
    return std::nullopt;
  const bool far = spike.number && StandsAlone(c, *spike.number);
  const bool strange =
      spike.number ? far || CrossesWall(c, spike) : spike.marker != Marker::kNone || IsStranger(c, spike);
  // Among categories, one that the feed has used several times is a word like any other.
  const bool category = !spike.number && !c.all.many_values && past.hits >= kSeveral;
  const bool artifact = strange && spike.marker == Marker::kArtifact && !category;
  const bool many = now.share() >= kTrace && (RunsOf(c.now, spike.hash) >= kRunsOfSpike ||
                                              (now.share() >= kHalf && now.hits >= kFewValues));
  const double evidence = EvidenceOfRise(now, past) + (artifact ? kEvidenceOfArtifact : 0) +
                          (for_empties ? kEvidenceOfVanishedEmpties : 0);
  if (artifact) {
    // As with a new type, one value is proof in a request, or where it is a fair part of the batch.
    if (past.hits == 0 && past.total >= kValuesForFirmRule && now.share() >= kTrace)
      return Severity::kBreaking;
    const std::optional<Severity> severity = c.context.SeverityOf(evidence);
    return severity == Severity::kWarning && now.hits == 1 ? std::nullopt : severity;
  }
  if (spike.marker != Marker::kNone && strange && (many || for_empties)) {
    // Among categories, such a word may be one that the feed uses now and then.
    if (past.hits != 0 && !for_empties && now.share() < kHalf) return std::nullopt;
    const std::optional<Severity> severity =
        c.context.SeverityOf(evidence + (c.all.many_values ? kEvidenceOfWord : 0));
    return severity && category && !for_empties && now.share() < kMost ? Severity::kWarning : severity;
  }
  // A field with one value, or a new one in every batch, has moved on.
  if (!many || now.share() >= kNearlyAll || !c.learned() ||
      c.context.SeverityOf(evidence) != Severity::kBreaking)
    return std::nullopt;
  if (for_empties && c.role() != Role::kClock &&
      (strange || c.Band(MissingRate).Surprise(RateOf(0, c.now.slots)) < -c.context.bar))
    return Severity::kBreaking;
  if (now.hits < kValuesForShare) return std::nullopt;
  if (strange && now.share() >= kFew && past.hits == 0)
    return BreakingIf(now.share() >= kSome && !spike.number);
  return Towers(c, now.share()) ? std::optional(Severity::kWarning) : std::nullopt;
}

MaybeFinding BestSpike(const FieldCase& c, const std::vector<Spike>& spikes) {
  MaybeFinding best;
  for (const Spike& spike : spikes) {
    const bool for_empties = StandsForEmpties(c, spike);
    const std::optional<Severity> severity = WeighSpike(c, spike, for_empties);
    if (!severity || (best && best->severity >= *severity)) continue;
    const double share = Ratio(spike.occurrences.count, c.now.scalars());
    Finding finding = c.Found(Kind::kPlaceholder, *severity, spike.occurrences.line, share);
    finding.detail.value = spike.text;
    finding.detail.were_empty = for_empties;
    const std::string value = AsQuoted(spike.text);
    const std::string before = PastRateOf(c, spike).hits == 0 ? "not seen before" : "rare before";
    best = Worded(
        std::move(finding),
        fmt::format("{} is {} in {} of its values, {}; that value was {}", c.name(), value, AsPercent(share),
                    for_empties ? "where it used to be empty" : "as if it stood for none", before),
        fmt::format("{} {}", value, before), fmt::format("{} in {}", value, AsPercent(share)));
  }
  return best;
}

MaybeFinding DetectMarker(const FieldCase& c) {
  std::vector<Spike> spikes;
  for (const profile::Value& value : c.now.markers) {
    const bool word = profile::MarkerOfText(value.text) == Marker::kWord;
    spikes.push_back({value.hash, value.text, value.occurrences, word ? Marker::kWord : Marker::kArtifact});
  }
  for (const profile::Extreme& extreme : {c.now.lowest, c.now.highest}) {
    if (extreme.occurrences.count == 0 || c.all.numbers() == 0) continue;
    // Among epoch times, zero is 1970. All zeros, or zeros for empties, have a name of their own.
    const bool epoch =
        extreme.number == 0 && IsClock(c.all) && c.now.zeros.count < c.now.numbers() && c.all.missing() == 0;
    const Marker marker = epoch ? Marker::kArtifact : profile::MarkerOfNumber(extreme.number);
    if (marker == Marker::kNone) continue;
    spikes.push_back({profile::HashOfNumber(extreme.number), fmt::format("{}", extreme.number),
                      extreme.occurrences, marker, extreme.number});
  }
  return BestSpike(c, spikes);
}

MaybeFinding DetectSpike(const FieldCase& c) {
  if (!c.learned()) return std::nullopt;
  std::vector<Spike> spikes;
  for (const profile::Value& value : c.now.Common()) {
    if (value.occurrences.count < kFewValues || Ratio(value.occurrences.count, c.now.scalars()) < kTrace ||
        c.all.FindValue(value.hash) != nullptr ||
        (!c.usual().empty() && c.usual().back()->CountOf(value.hash) != 0))
      continue;
    const std::optional<double> number = c.all.numbers() != 0 ? ParseDouble(value.text) : std::nullopt;
    if (number != 0.0) spikes.push_back({value.hash, value.text, value.occurrences, Marker::kNone, number});
  }
  return BestSpike(c, spikes);
}

const FieldDetectorRegistration kMarkerDetector(FieldGroup::kValues, 35, DetectMarker);
const FieldDetectorRegistration kSpikeDetector(FieldGroup::kValues, 88, DetectSpike);

}  // namespace
}  // namespace weir::detect
