#include "flow/shadow/field_fate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "flow/shadow/difference.h"

namespace weir::flow {
namespace {

using detect::Kind;

// Changes that leave a value's meaning alone, and so can be undone from the value itself.
bool KeepsMeaning(Kind kind) {
  return kind == Kind::kFieldRenamed || kind == Kind::kTypeChanged || kind == Kind::kShapeChanged ||
         kind == Kind::kFormatChanged || kind == Kind::kUnitChanged;
}

// The same for 47.5 and "47.50", and for text in another letter case.
std::string Gist(const Json& value) {
  if (value.is_array() && value.items().size() == 1) return Gist(value.At(0));
  if (value.text().empty()) return value.Dump();
  const std::string_view text = Trim(value.text());
  const std::optional<double> number = ParseDouble(text);
  return number && std::abs(*number) < 0x1p53 ? fmt::format("{}", *number) : ToLower(text);
}

// Such as "n/a" among numbers or dates, which a repair may well turn into null.
bool IsPlaceholder(Kind kind, const Json& value) {
  return (kind == Kind::kTypeChanged || kind == Kind::kFormatChanged) && value.is_string() &&
         value.text().find_first_of("0123456789") == std::string::npos;
}

void FindHolders(const Json& value, const FieldPath& path, const std::string& gist,
                 std::set<FieldPath>& found) {
  if (!value.text().empty() && Gist(value) == gist) found.insert(path);
  for (const Json::Member& member : value.members())
    FindHolders(member.value, path.Key(member.key), gist, found);
  for (const Json& item : value.items()) FindHolders(item, path.Items(), gist, found);
}

}  // namespace

void FieldFate::Variety::Add(const std::vector<const Json*>& values) {
  for (size_t i = 0; i < values.size() && !varied; ++i) {
    const std::string gist = Gist(*values[i]);
    if (!first) first = gist;
    varied = gist != *first;
  }
}

void FieldFate::Add(const Json& before, const Json& after, const std::function<Json()>& whole_before) {
  const std::vector<const Json*> in_place = ValuesAt(before, *finding_.field);
  std::vector<const Json*> source = finding_.to ? ValuesAt(before, *finding_.to) : in_place;
  if (source.empty()) source = in_place;
  std::vector<const Json*> repaired = ValuesAt(after, *finding_.field);
  // While a rename is open, a further change to that field is repaired under its new name.
  if (repaired.empty() && finding_.to && finding_.kind != Kind::kFieldRenamed)
    repaired = ValuesAt(after, *finding_.to);
  before_.Add(source);
  after_.Add(repaired);

  const auto same = [](const Json* a, const Json* b) { return *a == *b; };
  const bool touched = !std::equal(in_place.begin(), in_place.end(), repaired.begin(), repaired.end(), same);
  if (source.empty() || !KeepsMeaning(finding_.kind)) return;
  if (repaired.empty() && !IsPlaceholder(finding_.kind, *source.front())) ++emptied_;
  if (!touched || repaired.empty() || IsPlaceholder(finding_.kind, *source.front())) return;
  touched_before_.Add(source);
  touched_after_.Add(repaired);
  for (size_t i = 0; source.size() == repaired.size() && i < source.size(); ++i) {
    if (*source[i] != *repaired[i] && Gist(*source[i]) != Gist(*repaired[i]))
      AddRewritten(whole_before, *source[i], *repaired[i]);
  }
}

void FieldFate::AddRewritten(const std::function<Json()>& whole_before, const Json& source,
                             const Json& repaired) {
  if (finding_.kind == Kind::kUnitChanged || finding_.kind == Kind::kFormatChanged) return;
  const std::optional<double> was = ParseDouble(source.text());
  const std::optional<double> is = ParseDouble(repaired.text());
  // Half a cent is noise from binary fractions; a factor of two or more is a unit put right as well.
  if (was && is && std::abs(*was - *is) > 0.0051 && std::abs(*was - *is) < std::min(1.0, std::abs(*was) / 2))
    ++rounded_;

  if (donors_ && donors_->empty()) return;
  std::set<FieldPath> holders;
  FindHolders(whole_before(), {}, Gist(repaired), holders);
  std::erase_if(holders, [&](const FieldPath& path) {
    return path.Overlaps(*finding_.field) || (finding_.to && path.Overlaps(*finding_.to)) ||
           (donors_ && !donors_->contains(path));
  });
  donors_ = std::move(holders);
}

bool FieldFate::Collapsed(const Variety& from, const Variety& to) const {
  if (!from.varied || !to.first || to.varied) return false;
  // Times that were close fall together when they are put back in a coarser unit or format.
  if (finding_.kind == Kind::kUnitChanged) return ParseDouble(*to.first).value_or(0) < 1e8;
  return finding_.kind != Kind::kFormatChanged || !ParseTime(*to.first);
}

bool FieldFate::BecameConstant(const repair::Repair& repair, const detect::Baseline& baseline) const {
  const bool varies = baseline.Varies(*finding_.field);
  for (const FieldPath& constant : repair.Constants()) {
    if (constant.Overlaps(*finding_.field) && (varies || before_.varied)) return true;
  }
  const bool vanished = finding_.kind == Kind::kFieldRemoved || finding_.kind == Kind::kWentEmpty;
  if (vanished && varies && !before_.first && after_.first && !after_.varied) return true;
  return Collapsed(before_, after_) || Collapsed(touched_before_, touched_after_);
}

std::vector<std::string> FieldFate::Problems(const repair::Repair& repair,
                                             const detect::Baseline& baseline) const {
  const std::string& field = finding_.field->str();
  std::vector<std::string> problems;
  if (BecameConstant(repair, baseline)) {
    problems.push_back(fmt::format("the repair gives `{}` one constant value, where it used to vary", field));
  }
  if (emptied_ > 0) {
    problems.push_back(
        fmt::format("`{}` is left without a value in {} that had one", field, Count(emptied_, "record")));
  }
  if (rounded_ > 0)
    problems.push_back(fmt::format("`{}` loses digits in {}", field, Count(rounded_, "value")));
  if (donors_ && !donors_->empty()) {
    problems.push_back(
        fmt::format("`{}` is filled from `{}`, not from its own values", field, donors_->begin()->str()));
  }
  return problems;
}

}  // namespace weir::flow
