#include "detect/privacy.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

constexpr size_t kMostCommonValues = 50;  // That a field may have for any of them to be quoted.
constexpr uint64_t kCountOfCommonValue = 10;

bool LooksPersonal(std::string_view text) {
  return text.size() > 32 || text.find('@') != std::string_view::npos ||
         std::ranges::count_if(text, profile::IsDigit) >= 4;
}

// Whether one of the field's texts could be spelt so.
bool CouldBeTextOf(const profile::FieldProfile& field, std::string_view text) {
  const uint64_t texts = field.count(profile::kText);
  if (texts == 0 || text.empty() || text.size() + 2 < field.length.low) return false;
  const uint32_t traits = profile::TraitsOf(text);
  for (size_t i = 0; i < profile::kTraitCount; ++i) {
    if (field.traits[i].count == ((traits >> i & 1) != 0 ? 0 : texts)) return false;
  }
  return true;
}

// Whether texts may have the secret's within them: they have all the symbols that it always has, and one is
// new to them.
bool MayContain(const profile::FieldProfile& secret, const profile::FieldProfile* own,
                const profile::FieldProfile& now) {
  const uint64_t texts = secret.count(profile::kText);
  bool telling = false;
  for (size_t i = profile::kHasSpace; texts != 0 && i < profile::kStartsUpper; ++i) {
    if (secret.traits[i].count != texts) continue;
    if (now.traits[i].count == 0) return false;
    telling |= own != nullptr ? own->traits[i].count == 0 : i == profile::kHasAt;
  }
  return telling;
}

bool SharesMostValues(const profile::FieldProfile& one, const profile::FieldProfile& other) {
  std::set<uint32_t> hashes;
  for (const profile::Sample& sample : other.sample) hashes.insert(sample.hash);
  const auto shared = std::ranges::count_if(
      one.sample, [&](const profile::Sample& sample) { return hashes.contains(sample.hash); });
  return shared > 0 && static_cast<size_t>(shared) * 2 >= one.sample.size();
}

// `own` is null for a new field.
bool HasValuesOf(const FieldHistory& secret, const profile::FieldProfile* secret_now, const FieldHistory* own,
                 const profile::FieldProfile& now) {
  if (now.scalars() == 0 || secret.all.scalars() == 0) return false;
  // What comes as the secret goes may be it, in any dress.
  if ((own == nullptr && secret_now == nullptr) ||
      MayContain(secret.all, own != nullptr ? &own->all : nullptr, now))
    return true;
  if (secret_now != nullptr && SharesMostValues(now, *secret_now) && (own == nullptr || now.Distinct() > 10))
    return true;
  if (Unlikeness(secret, now) < 0.15 && (own == nullptr || Unlikeness(*own, now) > 0.5)) return true;
  if (own == nullptr) return false;
  const auto strays_from_secret = [&](std::string_view text) {
    return CouldBeTextOf(secret.all, text) && !CouldBeTextOf(own->all, text);
  };
  const auto has_format = [](const profile::FieldProfile& field, const profile::SeenTimeFormat& format) {
    return std::ranges::count(field.times, format.pattern, &profile::SeenTimeFormat::pattern) != 0;
  };
  return strays_from_secret(now.text_example) ||
         std::ranges::any_of(now.values, strays_from_secret, &profile::Value::text) ||
         std::ranges::any_of(now.times, [&](const profile::SeenTimeFormat& format) {
           return has_format(secret.all, format) && !has_format(own->all, format);
         });
}

// For the kinds whose wording has figures that may be one record's. Returns whether it is such a kind.
bool WordWithoutFigures(Finding& finding) {
  if (!finding.field || !finding.detail.contract.empty()) return false;
  const Detail& detail = finding.detail;
  std::string what;
  if (finding.kind == Kind::kUnitChanged && detail.expected_unit.empty() && detail.factor > 0) {
    finding.expected = "its usual sizes";
    finding.observed = detail.offset ? "sizes on another scale" : AsFigure(*detail.factor) + " times those";
    return true;
  }
  if (finding.kind == Kind::kDistributionChanged) {
    what = "has another distribution than before";
    if (detail.ratio) what += fmt::format(", at about {} of its usual level", AsPercent(*detail.ratio));
  }
  if (finding.kind == Kind::kVolumeChanged && detail.ratio)
    what = "adds up to " + AsPercent(*detail.ratio) + " of its usual sum";
  if (what.empty()) return false;
  finding.message = fmt::format("{} {}{}", finding.field->str(), what,
                                detail.adopted ? ", which is taken for normal from now on" : "");
  finding.expected = "its usual values";
  finding.observed = "other values";
  return true;
}

void CutAt(std::string& text, std::string_view mark, size_t from = 0) {
  text.resize(std::min(text.size(), text.find(mark, from)));
}

void WordByShapes(Finding& finding) {
  if (finding.ended) finding.expected = "no change";
  if (!finding.ended && WordWithoutFigures(finding)) return;
  if (finding.kind == Kind::kUnreadable) CutAt(finding.message, ": ", finding.message.find(" line "));
  if (finding.kind == Kind::kCheckFailed && finding.subject == "inspection")
    finding.message = StallForOutside(finding.message);
  // SQLite's complaint about a rule may quote a value.
  if (finding.kind == Kind::kCheckFailed && !finding.observed.empty() &&
      finding.message.ends_with(": " + finding.observed)) {
    finding.message.resize(finding.message.size() - finding.observed.size() - 2);
    finding.observed = "an error";
  }
  std::vector<std::string> kept{finding.detail.record_sql, finding.to ? finding.to->str() : ""};
  for (const FieldPath& field : finding.Fields()) kept.push_back(field.str());
  for (const std::string& value : finding.detail.common_values) kept.push_back(AsQuoted(value));
  for (std::string* text : {&finding.message, &finding.expected, &finding.observed}) {
    if (!finding.detail.contract.empty()) CutAt(*text, ", such as ");
    *text = WithShapes(*text, kept);
    for (const std::string& segment : finding.detail.segments.value_or(std::vector<std::string>())) {
      if (LooksPersonal(segment)) *text = ReplaceAll(*text, Shorten(segment, 40), ShapeOfValue(segment));
    }
  }
}

}  // namespace

void NoteSensitiveValues(Finding& finding, const std::vector<FieldPath>& sensitive,
                         const FieldHistories& known, const profile::Profile& now) {
  if (sensitive.empty() || !finding.field) return;
  bool& holds = finding.detail.holds_sensitive;
  if (finding.to) holds = OverlapsAny(sensitive, *finding.field);
  if (holds || OverlapsAny(sensitive, *finding.field) || IsAboutPresence(finding)) return;
  holds = finding.detail.partner && OverlapsAny(sensitive, *finding.detail.partner);
  const auto own = known.find(*finding.field);
  const FieldPath& place = finding.to ? *finding.to : *finding.field;
  for (const auto& [path, secret] : known) {
    if (!OverlapsAny(sensitive, path)) continue;
    // A new object has one finding for all that is in it.
    for (auto at = now.fields.lower_bound(place);
         !holds && at != now.fields.end() && at->first.str().starts_with(place.str()); ++at) {
      const bool is_own = own != known.end() && at->first == place;
      holds = place.Covers(at->first) &&
              HasValuesOf(secret, now.Find(path), is_own ? &own->second : nullptr, at->second);
    }
  }
}

void NoteCommonValues(Finding& finding, const FieldHistories& known, const profile::Profile& now) {
  const auto history = finding.field ? known.find(*finding.field) : known.end();
  if (history == known.end()) return;
  const profile::FieldProfile& past = history->second.all;
  if (past.many_values || past.values.size() > kMostCommonValues || past.values.size() * 5 > past.scalars())
    return;
  std::set<std::string> common;
  for (const profile::FieldProfile* field : {&past, now.Find(*finding.field)}) {
    for (size_t i = 0; field != nullptr && i < field->values.size(); ++i) {
      const profile::Value& value = field->values[i];
      if (value.text.empty() || LooksPersonal(value.text) || value.occurrences.count < kCountOfCommonValue)
        continue;
      if (finding.message.find(AsQuoted(value.text)) != std::string::npos) common.insert(value.text);
    }
  }
  finding.detail.common_values.assign(common.begin(), common.end());
}

void HideValues(Finding& finding) {
  finding.detail.EraseValues();
  WordByShapes(finding);
}

Finding ForOutside(Finding finding) {
  WordByShapes(finding);
  finding.detail = {};
  return finding;
}

std::string ShapeOfValue(std::string_view value) {
  std::string shape;
  for (const unsigned char byte : value) {
    if (byte >= 0x80) {
      if (byte >= 0xC0) shape += 'a';
    } else if (std::isalnum(byte) != 0) {
      shape += std::isdigit(byte) != 0 ? '9' : (std::isupper(byte) != 0 ? 'A' : 'a');
    } else {
      shape += static_cast<char>(byte);
    }
  }
  return fmt::format("[like {}]", Shorten(shape, 40));
}

std::string WithShapes(std::string_view text, const std::vector<std::string>& kept) {
  std::string out;
  for (size_t open = text.find('"'); open != std::string_view::npos; open = text.find('"')) {
    size_t close = open + 1;
    while (close < text.size() && text[close] != '"') close += text[close] == '\\' ? 2 : 1;
    close = std::min(close, text.size());
    const std::string_view quoted = text.substr(open, close - open + 1);
    const auto has_it = [&](const std::string& one) { return one.find(quoted) != std::string::npos; };
    out += text.substr(0, open);
    out += std::ranges::any_of(kept, has_it) ? std::string(quoted)
                                             : ShapeOfValue(text.substr(open + 1, close - open - 1));
    text.remove_prefix(open + quoted.size());
  }
  return out.append(text);
}

std::string StallForOutside(std::string_view reason) {
  std::string text(reason);
  CutAt(text, ": ", text.find(" ended with status "));
  return WithShapes(text);
}

}  // namespace weir::detect
