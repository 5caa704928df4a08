#include "schema/pattern.h"

#include <re2/re2.h>

#include <algorithm>

namespace weir::schema {

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  auto compiled = std::make_shared<const RE2>(text_, RE2::Quiet);
  if (compiled->ok()) compiled_ = std::move(compiled);
}

bool Pattern::FoundIn(std::string_view value) const {
  return RE2::PartialMatch(re2::StringPiece(value.data(), value.size()), *compiled_);
}

std::vector<std::string> Pattern::Examples() const {
  constexpr int kMaxLength = 80;
  std::string lowest;
  std::string highest;
  if (!usable() || !compiled_->PossibleMatchRange(&lowest, &highest, kMaxLength)) return {};
  std::vector<std::string> examples;
  // An end of the range may stop short of a match, or go past one.
  for (const std::string& end : {lowest, highest}) {
    const std::string plain(end.begin(),
                            std::ranges::find_if(end, [](char c) { return c < ' ' || c > '~'; }));
    for (const std::string& guess : {plain, plain + "a", plain + "0", plain.substr(0, plain.size() - 1)}) {
      if (FoundIn(guess) && std::ranges::count(examples, guess) == 0) examples.push_back(guess);
    }
  }
  return examples;
}

}  // namespace weir::schema
