#include "repair/proof/weighing.h"

#include <algorithm>
#include <cmath>

#include "base/garbling.h"
#include "base/text.h"
#include "repair/proof/values.h"

namespace weir::repair {
namespace {

bool ExpectsDayFirst(const Subject& subject) {
  const detect::Finding* format = subject.Found(detect::Kind::kFormatChanged);
  const std::string pattern = format != nullptr ? format->detail.expected_format : "";
  return pattern.starts_with("%d") || pattern.starts_with("%-d");
}

bool IsTimeText(const Json& value) {
  TimeText time;
  return ReadTime(value.text(), time);
}

std::string DigitsOf(std::string text) {
  std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  return text;
}

// "$1,200.50" for 1200.5, or in another unit for 120050.
bool IsDressOf(const Json& source, const Json& result) {
  const auto significant = [](const Json& value) {
    const std::string digits = DigitsOf(value.text());
    const size_t first = digits.find_first_not_of('0');
    return first == std::string::npos ? "" : digits.substr(first, digits.find_last_not_of('0') - first + 1);
  };
  const auto is_letter = [](char c) { return static_cast<unsigned>((c | 0x20) - 'a') < 26; };
  const auto negative = [](const Json& value) { return value.text().find('-') != std::string::npos; };
  return std::ranges::none_of(source.text(), is_letter) && significant(source) == significant(result) &&
         negative(source) == negative(result) && source.text().find('(') == std::string::npos;
}

}  // namespace

FieldTrial::FieldTrial(const Subject& subject, const Grounds& grounds)
    : subject(subject),
      memory(grounds.memory),
      findings(grounds.findings),
      unsettled(OverlapsAny(grounds.unsettled, subject.field)),
      model(*subject.history, grounds.now, ExpectsDayFirst(subject)) {
  for (const Edit& edit : subject.edits) {
    const bool from_number = NumberIn(edit.source).has_value();
    const bool to_number = NumberIn(edit.result).has_value();
    if (edit.result.is_null()) {
      emptied.push_back(&edit);
    } else if (!edit.touched()) {
      untouched.push_back(&edit);
    } else if (edit.source.is_null()) {
      filled.push_back(&edit);
    } else if (SameValue(edit.source, edit.result) ||
               (IsGarbled(edit.source.text()) && Ungarble(edit.source.text()) == edit.result.text())) {
      kept.push_back(&edit);
    } else if (subject.retimed ||
               (!(from_number && to_number) && (IsTimeText(edit.source) || IsTimeText(edit.result)))) {
      times.push_back(&edit);
    } else if (to_number && subject.mapping.empty() && (from_number || IsDressOf(edit.source, edit.result))) {
      numbers.push_back(&edit);
    } else {
      words.push_back(&edit);
    }
    if (edit.touched() && !edit.stood.is_null() && edit.stood != edit.source && !subject.swapped)
      displaced.push_back(&edit);
  }
}

double CountOf(const Edits& edits) {
  double count = 0;
  for (const Edit* edit : edits) count += edit->count;
  return count;
}

std::string Values(double count) { return Count(std::llround(count), "value"); }

}  // namespace weir::repair
