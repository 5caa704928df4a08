#include "detect/story.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace weir::detect {
namespace {

constexpr ptrdiff_t kFindingsOfStory = 8;
constexpr size_t kFieldsInLine = 6;
constexpr size_t kKindsInHeadline = 3;

std::string WhatHappened(Kind kind) {
  if (kind == Kind::kFieldAdded) return "added";
  if (kind == Kind::kFieldRemoved) return "removed";
  if (kind == Kind::kFieldRenamed) return "renamed";
  if (kind == Kind::kWentEmpty) return "emptied";
  if (kind == Kind::kWentZero) return "zeroed";
  return fmt::format("with {}", Name(kind));
}

std::string FieldsInWords(const std::vector<const Finding*>& findings) {
  std::vector<std::string> names;
  for (size_t i = 0; i < findings.size() && i < kFieldsInLine; ++i) {
    const Finding& one = *findings[i];
    names.push_back(one.field.value().str() +
                    (one.kind == Kind::kFieldRenamed && one.to ? " to " + one.to->str() : ""));
  }
  if (findings.size() > names.size()) names.push_back(fmt::format("{} more", findings.size() - names.size()));
  return ListInWords(names);
}

}  // namespace

std::optional<Story> StoryOf(const std::vector<Finding>& findings) {
  const auto is_loud = [](const Finding& one) {
    return one.field && !one.ended && one.severity != Severity::kInfo;
  };
  if (std::ranges::count_if(findings, is_loud) < kFindingsOfStory) return std::nullopt;
  // The gravest first.
  std::map<std::pair<Severity, Kind>, std::vector<const Finding*>, std::greater<>> groups;
  for (const Finding& one : findings) {
    if (one.field && !one.ended) groups[{one.severity, one.kind}].push_back(&one);
  }
  std::vector<std::vector<const Finding*>> kinds;
  kinds.reserve(groups.size());
  for (auto& [key, group] : groups) kinds.push_back(std::move(group));
  std::ranges::stable_sort(kinds, std::greater(),
                           [](const auto& group) { return std::pair(group[0]->severity, group.size()); });
  Story story;
  std::vector<std::string> counts;
  bool redesign = false;
  for (const std::vector<const Finding*>& group : kinds) {
    const Kind kind = group[0]->kind;
    redesign =
        redesign || kind == Kind::kFieldRemoved || kind == Kind::kFieldRenamed || kind == Kind::kTypeChanged;
    const std::string count = fmt::format("{} {}", Count(std::ssize(group), "field"), WhatHappened(kind));
    if (counts.size() < kKindsInHeadline) counts.push_back(count);
    story.lines.push_back(fmt::format("{} ({}): {}", count, Name(group[0]->severity), FieldsInWords(group)));
  }
  if (kinds.size() > counts.size()) counts.emplace_back("more");
  story.headline = fmt::format("{}: {}", redesign ? "The feed was redesigned" : "Many fields changed at once",
                               ListInWords(counts));
  return story;
}

}  // namespace weir::detect
