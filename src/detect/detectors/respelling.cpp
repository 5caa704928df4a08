#include <algorithm>
#include <map>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

MaybeFinding DetectRespelling(const FieldCase& c) {
  if (c.all.MainClass() != profile::kText || c.all.many_values) return std::nullopt;
  const auto is_new = [&](const profile::Value& value) { return c.all.FindValue(value.hash) == nullptr; };
  if (std::none_of(c.now.values.begin(), c.now.values.end(), is_new)) return std::nullopt;

  std::map<std::string, const profile::Value*> known;
  size_t variants = 0;
  for (const profile::Value& value : c.all.values) {
    const auto [at, added] = known.emplace(Essence(value.text), &value);
    variants += added ? 0 : 1;
    if (value.occurrences.count > at->second->occurrences.count) at->second = &value;
  }
  known.erase("");
  ValueMapping mapping;
  profile::Occurrences changed;
  bool only_case = true;
  uint64_t precedents = 0;
  for (const profile::Value& value : c.now.values) {
    const auto old = is_new(value) ? known.find(Essence(value.text)) : known.end();
    if (old == known.end()) continue;
    mapping.Set(value.text, old->second->text);
    only_case = only_case && ToLower(value.text) == ToLower(old->second->text);
    changed = {changed.count + value.occurrences.count,
               changed.count == 0 ? value.occurrences.line : std::min(changed.line, value.occurrences.line)};
    precedents += old->second->occurrences.count;
  }
  const double share = Ratio(changed.count, c.now.scalars());
  // Where people type the values, variants come and go, and only many at once are news.
  const bool tidy =
      variants == 0 && precedents >= kValuesForShape && ChanceOfNewValue(c.all) < kNewValuesOfCategory / 2;
  const bool many = share >= kQuarter && changed.count >= kSeveral &&
                    (variants == 0 || mapping.entries().size() >= kSeveral || share > kNearlyAll);
  // A+ and A-, or 1.5 and 15 within a code, differ in earnest.
  if (changed.count == 0 || !(many || (tidy && only_case))) return std::nullopt;

  // In a file, a few such records are one more source with ways of its own.
  const bool stray =
      c.context.extent != Extent::kPiece && (changed.count < kFewValues || share < kFew) && share < kHalf;
  const bool sure =
      only_case ? (tidy && !stray) || share >= kHalf : share >= kMost || mapping.entries().size() >= 2;
  Finding finding = c.Found(Kind::kFormatChanged, BreakingIf(sure), changed.line, share);
  finding.detail.format = only_case ? FormatChange::kCase : FormatChange::kText;
  finding.subject = Name(*finding.detail.format);
  if (only_case) finding.detail.expected_case = CaseOf(c.all);
  const std::string now = AsQuoted(mapping.entries().front().observed);
  const std::string before = AsQuoted(mapping.entries().front().expected);
  finding.detail.mapping = std::move(mapping);
  return Worded(
      std::move(finding),
      fmt::format("{} changed its {}{}: {} is now {}", c.name(), only_case ? "letter case" : "spelling",
                  InPart(changed.count, c.now.scalars(), "value"), before, now),
      "values like " + before, "values like " + now);
}

const FieldDetectorRegistration kRespellingDetector(FieldGroup::kValues, 70, DetectRespelling);

}  // namespace

std::string Essence(std::string_view text) {
  std::string essence = ToLower(text);
  std::erase_if(essence, [](char c) { return c >= 0 && (c < '0' || c > '9') && (c < 'a' || c > 'z'); });
  return essence;
}

}  // namespace weir::detect
