// Finds the changes that are legal and still hurt, by laying two outlines side by side.
#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "schema/change.h"

namespace weir::schema {
namespace {

bool HoldsAny(const std::vector<std::string>& holds, std::initializer_list<std::string_view> kinds) {
  return std::ranges::any_of(holds,
                             [&](const std::string& kind) { return std::ranges::count(kinds, kind) > 0; });
}

std::vector<std::string> OnlyIn(const std::vector<std::string>& these,
                                const std::vector<std::string>& those) {
  std::vector<std::string> only;
  for (const std::string& item : these) {
    if (std::ranges::find(those, item) == those.end()) only.push_back(item);
  }
  return only;
}

// The unit that a logical type counts in, or else the one that a name ends with. Empty if neither says.
std::string TimeUnit(const Outline& field) {
  if (field.logical == "date" && HoldsAny(field.holds, {"int32"})) return "days";
  const std::string name = field.path.is_root() ? "" : ToLower(field.path.steps().back().key);
  const auto says = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
      return (field.logical.empty() ? name : field.logical).ends_with(ending);
    });
  };
  if (says({"millis", "milliseconds", "_ms"})) return "milliseconds";
  if (says({"micros", "microseconds", "_us"})) return "microseconds";
  if (says({"nanos", "nanoseconds", "_ns"})) return "nanoseconds";
  return says({"seconds", "_secs", "_sec", "_s"}) ? "seconds" : "";
}

std::optional<Change::Kind> KindOfTypeChange(const Outline& before, const Outline& after) {
  using enum Change::Kind;
  const auto gained = OnlyIn(after.holds, before.holds);
  if (HoldsAny(gained, {"float", "double"}) && HoldsAny(before.holds, {"decimal"})) return kPrecisionLost;
  if (before.holds == after.holds) return std::nullopt;
  if (before.holds.size() != 1 || after.holds.size() != 1) return kTypeChanged;
  const auto integer = [](const Outline& field) {
    return HoldsAny(field.holds, {"int32", "int64", "uint32", "uint64"});
  };
  const std::string& from = before.holds[0];
  const std::string& to = after.holds[0];
  if (from == "float" && to == "double") return kNumberWidened;
  if (from == "double" && to == "float") return kPrecisionLost;
  if (integer(before) && (to == "float" || to == "double")) return kPrecisionLost;
  if (integer(before) && to == "boolean") return kNumberNarrowed;
  if (!integer(before) || !integer(after)) return kTypeChanged;
  const bool wider = from.ends_with("32") && to.ends_with("64") && (to == "int64" || from == "uint32");
  return wider ? kNumberWidened : kNumberNarrowed;
}

// category_code, categoryCode and category.code all come to the same.
std::string Letters(std::string_view name) {
  std::string letters = ToLower(name);
  std::erase_if(letters, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return letters;
}

class OutlineDiff {
 public:
  std::vector<Change> Run(const Outline& before, const Outline& after) {
    CompareFields(before, after);
    PairRenames();
    for (const Outline* field : removed_) {
      if (!Paired(*field, Side::kOld)) Add(Change::Kind::kFieldRemoved, *field, {});
    }
    for (const Outline* field : added_) {
      if (Paired(*field, Side::kNew)) continue;
      changes_.push_back({.kind = Change::Kind::kFieldAdded,
                          .path = field->path,
                          .after = field->type,
                          .number = field->number});
    }
    return std::move(changes_);
  }

 private:
  enum class Side { kOld, kNew };

  Change& Add(Change::Kind kind, const Outline& before, const Outline& after) {
    return changes_.emplace_back(Change{.kind = kind,
                                        .verdict = Change::Rating::kHazard,
                                        .path = before.path,
                                        .before = before.type,
                                        .after = after.type,
                                        .number = before.number});
  }

  static const Outline* Successor(const Outline& field, const Outline& old_parent, const Outline& parent) {
    const FieldPath::Step& step = field.path.steps().back();
    const auto named = [&](const Outline& other) { return other.path.steps().back() == step; };
    auto found = std::ranges::find_if(parent.children, named);
    if (found != parent.children.end()) return &*found;
    found = std::ranges::find_if(parent.children, [&](const Outline& other) {
      const bool is_new = std::ranges::none_of(old_parent.children, [&](const Outline& sibling) {
        return sibling.path.steps().back() == other.path.steps().back();
      });
      return is_new && (field.number != 0 ? other.number == field.number
                                          : std::ranges::count(other.aliases, step.key) > 0);
    });
    return found == parent.children.end() ? nullptr : &*found;
  }

  void CompareFields(const Outline& before, const Outline& after) {
    CompareValues(before, after);
    // What lies below a field that became something else says nothing more.
    if (OnlyIn(before.holds, after.holds).size() == before.holds.size()) return;
    std::vector<const Outline*> kept;
    for (const Outline& child : before.children) {
      const Outline* successor = Successor(child, before, after);
      if (successor == nullptr) {
        removed_.push_back(&child);
        continue;
      }
      kept.push_back(successor);
      if (successor->path.steps().back() != child.path.steps().back()) {
        Add(Change::Kind::kFieldRenamed, child, *successor).to = successor->path;
        changes_.back().detail = "declared";
      }
      CompareFields(child, *successor);
    }
    for (const Outline& child : after.children) {
      if (std::ranges::find(kept, &child) == kept.end()) added_.push_back(&child);
    }
  }

  void AddWithValues(Change::Kind kind, const Outline& field, std::string before, std::string after) {
    Change& change = Add(kind, field, field);
    change.before = std::move(before);
    change.after = std::move(after);
  }

  void CompareValues(const Outline& before, const Outline& after) {
    using enum Change::Kind;
    const auto type_change = KindOfTypeChange(before, after);
    if (type_change) Add(*type_change, before, after);
    const std::string old_unit = TimeUnit(before);
    const std::string new_unit = TimeUnit(after);
    if (old_unit != new_unit && !old_unit.empty() && !new_unit.empty()) {
      AddWithValues(kUnitChanged, before, old_unit, new_unit);
    } else if (before.logical != after.logical && type_change != kPrecisionLost &&
               type_change != kTypeChanged) {
      Add(kMeaningChanged, before, after);
    }
    if (after.nullable && !before.nullable) Add(kBecameNullable, before, after);
    if (!type_change && after.zero_is_unset && !before.zero_is_unset) Add(kPresenceLost, before, after);
    const bool both_default =
        before.number != 0 || (!before.default_text.empty() && !after.default_text.empty());
    if (!type_change && both_default && before.default_text != after.default_text) {
      AddWithValues(kDefaultChanged, before, before.default_text, after.default_text);
    }
    const auto gone = OnlyIn(before.symbols, after.symbols);
    const auto come = OnlyIn(after.symbols, before.symbols);
    if (!before.symbols.empty() && !after.symbols.empty() && !(gone.empty() && come.empty())) {
      AddWithValues(kValuesChanged, before, ListInWords(gone), ListInWords(come));
    }
    if (after.deprecated && !before.deprecated)
      Add(kDeprecated, before, after).verdict = Change::Rating::kSafe;
  }

  // Whether renames account for `field`: on its own, or for everything in it.
  bool Paired(const Outline& field, Side side) const {
    const bool itself = std::ranges::any_of(changes_, [&](const Change& change) {
      return change.to && (side == Side::kOld ? change.path : *change.to) == field.path;
    });
    return itself ||
           (!field.children.empty() &&
            std::ranges::all_of(field.children, [&](const Outline& child) { return Paired(child, side); }));
  }

  // 3 for the same name elsewhere, 2 for a neighbour of the same type with a like name, 1 for any such
  // neighbour, 0 for no likeness.
  static int Likeness(const Outline& before, const Outline& after) {
    const auto numeric = [](const Outline& field) {
      return HoldsAny(field.holds, {"int32", "int64", "float", "double"});
    };
    const std::string& key = before.path.steps().back().key;
    if (key.empty() || after.path.steps().back().key.empty()) return 0;
    if (before.holds != after.holds && !(numeric(before) && numeric(after))) return 0;
    if (Letters(before.path.str()) == Letters(after.path.str()) || key == after.path.steps().back().key)
      return 3;
    if (before.holds != after.holds || before.path.Parent() != after.path.Parent()) return 0;
    const std::string old_name = Letters(key);
    const std::string new_name = Letters(after.path.steps().back().key);
    return EditDistance(old_name, new_name) * 2 <= std::max(old_name.size(), new_name.size()) ? 2 : 1;
  }

  // Pairs a field that went with one that came, when each is the other's only candidate.
  void PairRenames() {
    constexpr size_t kMaxPairs = 250'000;
    std::vector<const Outline*> gone;
    std::vector<const Outline*> come;
    for (const Outline* field : removed_) std::ranges::copy(field->Flatten(), std::back_inserter(gone));
    for (const Outline* field : added_) std::ranges::copy(field->Flatten(), std::back_inserter(come));
    if (gone.size() * come.size() > kMaxPairs) return;
    for (const int likeness : {3, 2, 1}) {
      for (const Outline* field : std::vector(gone)) {
        const auto fits = [&](const Outline* other) { return Likeness(*field, *other) == likeness; };
        if (std::ranges::count(gone, field) == 0 || std::ranges::count_if(come, fits) != 1) continue;
        const Outline* match = *std::ranges::find_if(come, fits);
        if (std::ranges::count_if(gone, [&](auto* other) { return Likeness(*other, *match) == likeness; }) !=
            1)
          continue;
        Add(field->optional ? Change::Kind::kRenameHidden : Change::Kind::kFieldRenamed, *field, *match).to =
            match->path;
        CompareValues(*field, *match);
        std::erase_if(gone, [&](auto* other) { return field->path.Covers(other->path); });
        std::erase_if(come, [&](auto* other) { return match->path.Covers(other->path); });
      }
    }
  }

  std::vector<Change> changes_;
  std::vector<const Outline*> removed_;
  std::vector<const Outline*> added_;
};

}  // namespace

std::vector<Change> CompareOutlines(const Outline& before, const Outline& after) {
  return OutlineDiff().Run(before, after);
}

}  // namespace weir::schema
