// Values that only change their name, type or wrapping. They are right unless the producer lost something.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/decimal.h"
#include "repair/proof/weighing.h"
#include "repair/proof/widths.h"

namespace weir::repair {
namespace {

// Whether a long whole number is one that a double holds, in full or in its shortest spelling.
bool FitsADouble(const Json& value, double number) {
  const std::optional<Decimal> written = Decimal::Parse(value.text());
  const auto spells = [&](const std::string& text) {
    return Decimal::Parse(text)->Trimmed().str() == written->Trimmed().str();
  };
  return written && (spells(fmt::format("{:.0f}", number)) || spells(fmt::format("{}", number)) ||
                     spells(fmt::format("{:.14e}", number)));
}

MaybeEvidence LostInADouble(const FieldTrial& trial) {
  constexpr double kExactInADouble = 0x1p53;
  size_t doubles = 0;  // Different ones. One in four fits by chance, at most.
  bool spelt_so = false;
  for (const Edit* edit : trial.kept) {
    const double number = edit->source.is_number() ? NumberIn(edit->source).value_or(0) : 0;
    if (std::fabs(number) <= kExactInADouble) continue;
    if (!FitsADouble(edit->source, number)) return std::nullopt;
    const bool as_float = edit->source.text().find_first_of(".eE") != std::string::npos;
    doubles += as_float || edit->result.is_string() ? 1 : 0;
    spelt_so |= as_float;
  }
  if (trial.subject.history->all.decimals.high != 0 || doubles < (spelt_so ? 1U : 5U)) return std::nullopt;
  return Against(fmt::format(
      "{} has values that went through a floating-point number and lost their last digits. No step "
      "brings those back; ask for a resend",
      trial.name()));
}

MaybeEvidence LostLeadingZeros(const FieldTrial& trial) {
  const profile::FieldProfile& all = trial.subject.history->all;
  const detect::Finding* format = trial.subject.Found(detect::Kind::kFormatChanged);
  const bool stripped = (format != nullptr && format->subject == "leading zeros") ||
                        std::ranges::any_of(trial.kept, [](const Edit* edit) {
                          return edit->source.is_number() || edit->source.text() != edit->result.text();
                        });
  if (all.padded.count == 0 || all.decimals.high != 0 || !stripped) return std::nullopt;
  const std::optional<size_t> width = PaddedWidth(all);
  if (!width) {
    return Unproved(fmt::format("{} used to have leading zeros, and not always as many", trial.name()),
                    "Can they send it as text again?");
  }
  double off = 0;
  for (const Edit* edit : trial.kept) {
    const size_t size = edit->result.text().size();
    off += size < *width || (size > *width && edit->result.text().starts_with('0')) ? edit->count : 0;
  }
  if (off == 0)
    return Exact(
        fmt::format("{} always had {} digits, and has its leading zeros again", trial.name(), *width));
  return Against(
      fmt::format("{} always had {} digits, with leading zeros, and the repair leaves {} with another number",
                  trial.name(), *width, Values(off)));
}

// JSON text may spell a letter beyond ASCII as it is, or by its number.
MaybeEvidence OtherEscapes(const FieldTrial& trial) {
  const bool had_letters = trial.subject.history->all.traits[profile::kHasNonAscii].count != 0;
  const auto differs = [&](const Edit* edit) {
    const std::string& text = edit->result.text();
    if (!edit->source.text().empty() || text.empty()) return false;
    return had_letters ? text.find("\\u") != std::string::npos
                       : (profile::TraitsOf(text) >> profile::kHasNonAscii & 1U) != 0;
  };
  if (std::ranges::none_of(trial.kept, differs)) return std::nullopt;
  return Unproved(fmt::format("as text, {} has the same JSON, but spells letters beyond ASCII in another way",
                              trial.name()),
                  "Can they send it as text again, or do all its readers parse it?");
}

}  // namespace

MaybeEvidence WeighKept(const FieldTrial& trial) {
  if (trial.kept.empty()) return std::nullopt;
  if (MaybeEvidence lost = LostInADouble(trial)) return lost;
  if (MaybeEvidence zeros = LostLeadingZeros(trial)) return zeros;
  if (MaybeEvidence escapes = OtherEscapes(trial)) return escapes;
  const bool as_they_came =
      std::ranges::all_of(trial.kept, [](const Edit* edit) { return edit->source == edit->result; });
  return Exact(as_they_came ? fmt::format("{} gets the values of `{}` as they came", trial.name(),
                                          trial.subject.source.str())
                            : fmt::format("{} keeps each value whole, in its old form", trial.name()));
}

}  // namespace weir::repair
