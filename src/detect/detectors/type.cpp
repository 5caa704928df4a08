#include <algorithm>
#include <array>

#include "detect/detectors/registry.h"
#include "profile/number.h"

namespace weir::detect {
namespace {

using ClassSet = std::initializer_list<profile::Class>;

profile::Occurrences OccurrencesOf(const profile::FieldProfile& field, ClassSet classes) {
  profile::Occurrences total;
  for (const profile::Class one : classes) {
    const profile::Occurrences& occurrences = field.classes[one];
    if (occurrences.count != 0 && (total.count == 0 || occurrences.line < total.line))
      total.line = occurrences.line;
    total.count += occurrences.count;
  }
  return total;
}

// Whether these classes are new to the field, or were strays and have now taken it over.
bool Intrudes(const FieldCase& c, ClassSet classes) {
  const uint64_t now = OccurrencesOf(c.now, classes).count;
  const uint64_t before = OccurrencesOf(c.all, classes).count;
  if (now == 0 || before == 0) return now != 0;
  if (Ratio(now, c.now.scalars()) < kNearlyAll || Ratio(before, c.all.scalars()) > kSome) return false;
  const RateBand band = c.Band([&](const FieldSummary& one) {
    uint64_t count = 0;
    for (const profile::Class of : classes) count += one.classes[of];
    return RateOf(count, one.scalars());
  });
  return band.Surprise({Ratio(now, c.now.scalars()) * c.Witnesses(), c.Witnesses()}) >=
         c.context.bar + kSurpriseToBeSure;
}

Finding ChangedType(const FieldCase& c, Severity severity, const profile::Occurrences& changed,
                    Json::Type from, Json::Type to) {
  Finding finding =
      c.Found(Kind::kTypeChanged, severity, changed.line, Ratio(changed.count, c.now.scalars()));
  finding.subject = Name(to);
  finding.detail.expected_type = from;
  finding.detail.observed_type = to;
  if (c.all.numbers() != 0 && c.all.decimals.fixed()) finding.detail.decimals = c.all.decimals.low;
  std::string example;
  if (to == Json::Type::kString && !c.now.text_example.empty()) {
    finding.detail.example = c.now.text_example;
    example = ", such as " + AsQuoted(c.now.text_example);
  }
  return Worded(std::move(finding),
                fmt::format("{} went from {} to {}{}{}", c.name(), Name(from), Name(to),
                            InPart(changed.count, c.now.scalars(), "value"), example),
                std::string(Name(from)), std::string(Name(to)));
}

// Text among numbers that are themselves written as text, as all are in CSV.
MaybeFinding TextAmongNumbers(const FieldCase& c) {
  const ClassSet texts = {profile::kText, profile::kTime};
  if (Ratio(c.all.numbers(), c.all.scalars()) < kNearlyAll || !Intrudes(c, texts)) return std::nullopt;
  const profile::Occurrences changed = OccurrencesOf(c.now, texts);
  const bool measures = c.all.decimals.high != 0;
  if (!measures && c.all.numbers() < kValuesForHabit &&
      ChanceOfRun(c.all.numbers(), changed.count) > kChanceOfFirstTime)
    return std::nullopt;
  // Whole numbers of about one length are codes, and a code may have a letter now and then.
  const bool codes = !measures && !c.all.magnitudes.empty() &&
                     c.all.magnitudes.front().low >= kSmallestCode &&
                     c.all.magnitudes.back().decade - c.all.magnitudes.front().decade <= 1 &&
                     !profile::EpochExponent(c.all.magnitudes.back().high);
  const bool dressed = IsDressedNumber(c.now.text_example);
  const bool few = changed.count * 2 < c.now.scalars() || c.Witnesses() < kValuesForShare;
  Finding finding = ChangedType(c, BreakingIf(!codes || !few || dressed), changed, Json::Type::kNumber,
                                Json::Type::kString);
  if (!dressed) return finding;
  finding.kind = Kind::kFormatChanged;
  finding.subject = "number";
  finding.detail.format = FormatChange::kNumber;
  return Worded(std::move(finding),
                fmt::format("{} is no longer a plain number{}: it is written like {}", c.name(),
                            InPart(changed.count, c.now.scalars(), "value"), AsQuoted(c.now.text_example)),
                "plain numbers", "numbers like " + AsQuoted(c.now.text_example));
}

MaybeFinding LostLeadingZeros(const FieldCase& c) {
  if (Ratio(c.all.padded.count, c.all.numbers()) < kFew || c.now.padded.count != 0 ||
      c.now.magnitudes.empty())
    return std::nullopt;
  // The values that would have been padded are still there.
  const int widest = c.all.magnitudes.empty() ? 0 : c.all.magnitudes.back().decade;
  uint64_t short_before = 0;
  profile::Occurrences bare;
  for (const profile::Magnitude& one : c.all.magnitudes)
    short_before += one.decade < widest ? one.occurrences.count : 0;
  for (const profile::Magnitude& one : c.now.magnitudes) {
    if (one.decade < widest) bare.Merge(one.occurrences);
  }
  if (short_before > c.all.padded.count || ChanceOfRun(c.all.padded.count, bare.count) > kChanceOfFirstTime)
    return std::nullopt;
  Finding finding = c.Found(Kind::kFormatChanged, Severity::kBreaking, bare.line);
  finding.subject = "leading zeros";
  finding.detail.format = FormatChange::kNumber;
  return Worded(std::move(finding), fmt::format("{} lost its leading zeros", c.name()),
                "numbers padded with zeros", "no leading zeros");
}

// Such a field has had no values yet, and says so with "-" or the like.
bool HasOnlyMarkers(const profile::FieldProfile& all) {
  uint64_t markers = 0;
  for (const profile::Value& one : all.markers) markers += one.occurrences.count;
  return markers == all.count(profile::kText);
}

// Codes that seldom have a letter. A writer that takes each file's types from its values makes them whole
// numbers on a day without one, and they read as before.
bool IsTypedByChance(const FieldCase& c) {
  return c.context.columnar && c.now.count(profile::kNumber) == c.now.scalars() && c.now.decimals.high == 0 &&
         c.all.count(profile::kText) != 0 && !HasOnlyMarkers(c.all) && c.all.padded.count == 0 &&
         Ratio(c.all.count(profile::kNumberText), c.all.scalars()) >= kMost;
}

MaybeFinding DetectType(const FieldCase& c) {
  if (c.now.scalars() == 0 || c.all.scalars() == 0) return std::nullopt;
  if (c.now.typed && c.all.typed) {
    const Json::Type before = JsonTypeOf(c.all.MainClass());
    for (const ClassSet& type :
         {ClassSet{profile::kNumber}, ClassSet{profile::kBool},
          ClassSet{profile::kText, profile::kNumberText, profile::kTime, profile::kEmpty}}) {
      const Json::Type now = JsonTypeOf(*type.begin());
      if (now != before && Intrudes(c, type))
        return ChangedType(c, BreakingIf(!IsTypedByChance(c)), OccurrencesOf(c.now, type), before, now);
    }
  }
  if (MaybeFinding found = TextAmongNumbers(c)) return found;
  const ClassSet numbers = {profile::kNumber, profile::kNumberText};
  if (c.now.numbers() == c.now.scalars() && c.all.MainClass() == profile::kText && !HasOnlyMarkers(c.all) &&
      Intrudes(c, numbers) && ChanceOfRun(c.all.scalars(), c.Witnesses()) < kChanceToHold) {
    return ChangedType(c, Severity::kBreaking, OccurrencesOf(c.now, numbers), Json::Type::kString,
                       Json::Type::kNumber);
  }
  return LostLeadingZeros(c);
}

const FieldDetectorRegistration kTypeDetector(FieldGroup::kValues, 30, DetectType);

}  // namespace

bool IsDressedNumber(std::string_view text) {
  const auto letters =
      std::count_if(text.begin(), text.end(), [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; });
  return letters == 0 && std::any_of(text.begin(), text.end(), profile::IsDigit);
}

Json::Type JsonTypeOf(profile::Class of) {
  using Type = Json::Type;
  static constexpr std::array<Type, profile::kClassCount> kTypes = {
      Type::kNull,   Type::kString, Type::kBool,  Type::kNumber, Type::kString,
      Type::kString, Type::kString, Type::kArray, Type::kObject};
  return kTypes[of];
}

}  // namespace weir::detect
