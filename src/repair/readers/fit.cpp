#include "repair/readers/fit.h"

#include <algorithm>
#include <deque>

#include "repair/readers/need.h"
#include "repair/readers/new_names.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

// Later steps go by the old names, so where they matter the chain runs as approved and new names are put
// back at its end. Where they do not, steps are left out, and readers get the producer's own bytes.
class Fitter {
 public:
  Fitter(const std::vector<Link>& links, const std::vector<Reader>& readers, bool may_rename)
      : links_(links), readers_(readers), may_rename_(may_rename), edited_(links.size()) {
    for (size_t link = 0; link < links.size(); ++link) {
      const std::vector<Step>& steps = links[link].repair.steps();
      first_slot_.push_back(slots_.size());
      for (size_t i = 0; links[link].covers && i < steps.size(); ++i) slots_.push_back({link, &steps[i]});
    }
  }

  Fitted Run() {
    for (size_t i = slots_.size(); i-- > 0;) Spare(i);
    for (size_t link = links_.size(); link-- > 0;) {
      for (const NewName& taken : NewNamesOf(links_[link])) Serve(link, taken);
    }
    for (size_t link = 0; link < links_.size(); ++link) {
      if (links_[link].covers) Assemble(link);
    }
    if (!ending_.empty()) AppendEnding();
    result_.as_approved = ending_.empty() && std::ranges::count(edited_, true) == 0;
    return std::move(result_);
  }

 private:
  struct Slot {
    size_t link = 0;
    const Step* step = nullptr;  // Null once it is left out.
    std::vector<Step> before;
  };

  void Replace(Slot& slot, std::optional<Step> step) {
    slot.step = step ? &replacements_.emplace_back(std::move(*step)) : nullptr;
    edited_[slot.link] = true;
  }

  template <typename Test>
  bool AnyStepAfter(size_t slot, const Test& test) const {
    return std::any_of(slots_.begin() + static_cast<std::ptrdiff_t>(slot) + 1, slots_.end(),
                       [&](const Slot& later) { return later.step != nullptr && test(*later.step); });
  }

  void Spare(size_t index) {
    Slot& slot = slots_[index];
    const Link& link = links_[slot.link];
    const Step& step = *slot.step;
    const auto concerned = [&](const Reader& reader) { return IsWithheldFrom(reader, step, link, links_); };
    if (!Withholds(step, link.change) || std::ranges::any_of(readers_, concerned)) return;
    result_.spares_records |= step.sets_aside;
    const bool program_follows = AnyStepAfter(index, [](const Step& later) { return later.is_program(); });
    if (step.is_program()) {
      if (step.sets_aside || AnySetsAsideBefore(index)) Replace(slot, SparingStep(step));
    } else {
      Replace(slot, step.sets_aside && program_follows ? std::optional(SparingStep(step)) : std::nullopt);
    }
  }

  bool AnySetsAsideBefore(size_t slot) const {
    return std::any_of(slots_.begin(), slots_.begin() + static_cast<std::ptrdiff_t>(slot),
                       [](const Slot& earlier) { return earlier.step->sets_aside; });
  }

  bool WantsNew(const NewName& taken) const {
    const auto takes = [&](const Reader& reader) { return taken.IsTakenBy(reader); };
    return std::ranges::count(feeding_, taken.name) > 0 || std::ranges::any_of(readers_, takes);
  }

  bool WantsOld(const NewName& taken, const FieldPath& old_name) const {
    return OverlapsAny(feeding_, old_name) || std::ranges::any_of(readers_, [&](const Reader& reader) {
             return reader(old_name) != Use::kNo && !(taken.IsNested() && taken.IsTakenBy(reader));
           });
  }

  void Serve(size_t link, const NewName& taken) {
    if (!links_[link].covers && !(taken.IsPlainRename() && may_rename_)) return;
    if (!WantsNew(taken)) return;
    if (!links_[link].covers) return RenameAtEnd(taken, taken.moved_to.value());
    const size_t slot = first_slot_[link] + taken.step;
    if (slots_[slot].step == nullptr) return;
    if (taken.same_values && (taken.arrived || !LaterMends(link, taken).empty())) {
      ServeRenamed(slot, taken, taken.moved_to.value());
    } else {
      ServeProducersValue(slot, taken);
    }
    keeps_new_names_ = true;
  }

  void RenameAtEnd(const NewName& taken, const FieldPath& old_name) {
    ending_.push_front(RenamingStep(old_name, taken.name, WantsOld(taken, old_name)));
    feeding_.push_back(old_name);
  }

  void ServeRenamed(size_t slot, const NewName& taken, const FieldPath& old_name) {
    const bool needs_move = WantsOld(taken, old_name) || AnyStepAfter(slot, [&](const Step& later) {
                              return Involves(later, old_name) || Involves(later, taken.name);
                            });
    if (!needs_move) Replace(slots_[slot], std::nullopt);
    if (needs_move || may_rename_) RenameAtEnd(taken, old_name);  // Some records may have the old name still.
  }

  std::vector<Unmended> LaterMends(size_t link, const NewName& taken) const {
    std::vector<Unmended> mends;
    for (const Slot& slot : slots_) {
      if (slot.link <= link || slot.step == nullptr) continue;
      for (const FieldPath& field :
           slot.step->is_program() ? links_[slot.link].change.fields : TargetsOf(*slot.step)) {
        if (OverlapsAny(taken.stands_for, field))
          mends.push_back({taken.name, field, links_[slot.link].repair.sha256()});
      }
    }
    return mends;
  }

  void ServeProducersValue(size_t slot, const NewName& taken) {
    const size_t link = slots_[slot].link;
    if (taken.IsNested() && WantsOld(taken, taken.moved_to.value())) return;
    for (Unmended& mend : LaterMends(link, taken)) result_.unmended.push_back(std::move(mend));
    if (!taken.moved_to) {
      if (!slots_[slot].step->is_program()) Replace(slots_[slot], std::nullopt);
      return Protect(slot, taken.name);
    }
    const FieldPath& old_name = *taken.moved_to;
    const bool wants_old = WantsOld(taken, old_name);
    if (!wants_old && LeaveOutConversion(link, taken.name, old_name)) return;
    if (taken.IsNested()) return Stash(link, old_name);
    Replace(slots_[slot], CopyingStep(*slots_[slot].step));
    Protect(slot, taken.name);
    if (!wants_old && !expr::KeysInScope(old_name).empty()) ending_.push_front(DroppingStep(old_name));
  }

  // Leaves out the link's steps that write only under these two names, unless another step builds on them.
  bool LeaveOutConversion(size_t link, const FieldPath& name, const FieldPath& old_name) {
    const auto under_them = [&](const FieldPath& field) {
      return name.Covers(field) || old_name.Covers(field);
    };
    std::vector<Slot*> own;
    for (Slot& slot : slots_) {
      if (slot.link < link || slot.step == nullptr) continue;
      if (slot.link == link && !slot.step->writes.empty() &&
          std::ranges::all_of(slot.step->writes, under_them)) {
        own.push_back(&slot);
      } else if (Involves(*slot.step, name) || Involves(*slot.step, old_name)) {
        return false;
      }
    }
    for (Slot* slot : own) Replace(*slot, std::nullopt);
    return true;
  }

  // Sees to it that the field comes through the link, and through programs, as it went in.
  void Protect(size_t slot, const FieldPath& field) {
    const size_t link = slots_[slot].link;
    const auto alters = [&](const Slot& one) {
      return one.link == link && one.step != nullptr && OverlapsAny(TargetsOf(*one.step), field);
    };
    if (std::ranges::any_of(slots_, alters)) return Stash(link, field);
    KeepFromPrograms(link, field);
  }

  void Stash(size_t link, const FieldPath& field) {
    if (expr::KeysInScope(field).empty()) return;  // An element has no room beside itself.
    const FieldPath stash = expr::ScopeOf(field).Key("weir keeps " + field.str());
    slots_[first_slot_[link]].before.push_back(RenamingStep(field, stash, true));
    edited_[link] = true;
    ending_.push_front(MovingStep(stash, field));
    KeepFromPrograms(link, stash);
  }

  void KeepFromPrograms(size_t link, const FieldPath& field) {
    for (Slot& slot : slots_) {
      if (slot.link >= link && slot.step != nullptr && slot.step->is_program())
        Replace(slot, KeepingStep(*slot.step, field));
    }
  }

  void Assemble(size_t link) {
    const Repair& approved = links_[link].repair;
    if (!edited_[link]) return result_.chain.push_back(approved);
    std::vector<Step> steps;
    for (const Slot& slot : slots_) {
      if (slot.link != link) continue;
      steps.insert(steps.end(), slot.before.begin(), slot.before.end());
      if (slot.step != nullptr) steps.push_back(*slot.step);
    }
    // Without any chain a batch goes by its stored count, which leaves out the spared records.
    if (!steps.empty() || result_.spares_records)
      result_.chain.push_back(approved.WithSteps(std::move(steps), keeps_new_names_));
  }

  void AppendEnding() {
    std::vector<Repair>& chain = result_.chain;
    if (chain.empty()) chain.push_back(links_.back().repair.WithSteps({}, true));
    std::vector<Step> steps = chain.back().steps();
    steps.insert(steps.end(), ending_.begin(), ending_.end());
    chain.back() = chain.back().WithSteps(std::move(steps), true);
  }

  const std::vector<Link>& links_;
  const std::vector<Reader>& readers_;
  bool may_rename_;

  std::vector<Slot> slots_;         // The steps of the links that cover.
  std::vector<size_t> first_slot_;  // By link.
  std::vector<bool> edited_;        // By link.
  std::deque<Step> replacements_;
  std::deque<Step> ending_;
  std::vector<FieldPath> feeding_;  // Old names that the ending reads.
  bool keeps_new_names_ = false;
  Fitted result_;
};

}  // namespace

Fitted Fit(const std::vector<Link>& links, const std::vector<Reader>& readers, bool may_rename) {
  return Fitter(links, readers, may_rename).Run();
}

}  // namespace weir::repair
