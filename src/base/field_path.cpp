#include "base/field_path.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr std::string_view kPathSyntax = ".[{\"";

[[noreturn]] void RefusePath(std::string_view text, std::string_view problem) {
  Fail(ErrorCode::kInvalid,
       "'{}' is not a field path: {}. Write paths like category.code, items[].price, labels{{}} or \"a.b\"",
       text, problem);
}

// Takes one key off the front of `rest`.
std::string TakePathKey(std::string_view text, std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view key = rest.substr(0, rest.find_first_of(kPathSyntax));
    if (key.empty()) RefusePath(text, "a name is missing");
    rest.remove_prefix(key.size());
    return std::string(key);
  }
  std::string key;
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest.substr(at).starts_with("\"\"")) {
      ++at;
    } else if (rest[at] == '"') {
      rest.remove_prefix(at + 1);
      return key;
    }
    key += rest[at];
  }
  RefusePath(text, "a quote is not closed");
}

}  // namespace

FieldPath FieldPath::Parse(std::string_view text) {
  FieldPath path;
  std::string_view rest = text;
  do {
    if (rest.starts_with("[]") || rest.starts_with("{}")) {
      path.Append({rest[0] == '[' ? Step::Kind::kItems : Step::Kind::kValues, {}});
      rest.remove_prefix(2);
      continue;
    }
    if (!path.is_root()) {
      if (!rest.starts_with('.')) RefusePath(text, fmt::format("unexpected {}", rest));
      rest.remove_prefix(1);
    }
    path.Append({Step::Kind::kKey, TakePathKey(text, rest)});
  } while (!rest.empty());
  return path;
}

void FieldPath::Append(Step step) {
  if (step.kind != Step::Kind::kKey) {
    text_ += step.kind == Step::Kind::kItems ? "[]" : "{}";
  } else {
    if (!is_root()) text_ += '.';
    const bool plain = !step.key.empty() && step.key.find_first_of(kPathSyntax) == std::string::npos;
    text_ += plain ? step.key : '"' + ReplaceAll(step.key, "\"", "\"\"") + '"';
  }
  steps_.push_back(std::move(step));
}

FieldPath FieldPath::Key(std::string_view key) const {
  FieldPath path = *this;
  path.Append({Step::Kind::kKey, std::string(key)});
  return path;
}

FieldPath FieldPath::Items() const {
  FieldPath path = *this;
  path.Append({Step::Kind::kItems, {}});
  return path;
}

FieldPath FieldPath::Values() const {
  FieldPath path = *this;
  path.Append({Step::Kind::kValues, {}});
  return path;
}

FieldPath FieldPath::Parent() const {
  WEIR_CHECK(!is_root());
  FieldPath path;
  for (size_t i = 0; i + 1 < steps_.size(); ++i) path.Append(steps_[i]);
  return path;
}

bool FieldPath::repeats() const {
  return std::any_of(steps_.begin(), steps_.end(),
                     [](const Step& step) { return step.kind != Step::Kind::kKey; });
}

bool OverlapsAny(const std::vector<FieldPath>& paths, const FieldPath& path) {
  return std::any_of(paths.begin(), paths.end(), [&](const FieldPath& one) { return one.Overlaps(path); });
}

bool FieldPath::Covers(const FieldPath& other) const {
  if (steps_.size() > other.steps_.size()) return false;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& mine = steps_[i];
    const Step& theirs = other.steps_[i];
    const bool key_in_map =
        mine.kind != theirs.kind && mine.kind != Step::Kind::kItems && theirs.kind != Step::Kind::kItems;
    if (mine != theirs && !key_in_map) return false;
  }
  return true;
}

}  // namespace weir
