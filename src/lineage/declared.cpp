#include "lineage/declared.h"

#include <fmt/core.h>

namespace weir::lineage {
namespace {

class DeclarationsAlone final : public Lineage {
 public:
  explicit DeclarationsAlone(Declarations declarations) : declarations_(std::move(declarations)) {}

  Impact Assess(const std::string& product, const std::string& feed, const FieldPath& field) const override {
    return AssessDeclared(FindUse(declarations_, product, feed), feed, field);
  }

 private:
  Declarations declarations_;
};

}  // namespace

Use ParseUse(const Setting& input) {
  if (!input || (input.is_scalar() && input.AsString() == "lineage")) return {.kind = Use::Kind::kUndeclared};
  if (input.is_map()) input.Refuse("write a list of fields such as [id, amount], or \"*\", or lineage");
  Use use;
  for (const Setting& item : input.Items()) {
    if (item.AsString() == "*") {
      use.kind = Use::Kind::kEveryField;
    } else {
      use.fields.push_back(item.AsField());
    }
  }
  if (use.kind == Use::Kind::kEveryField) use.fields.clear();
  return use;
}

const Use* FindUse(const Declarations& declarations, const std::string& product, const std::string& feed) {
  const auto inputs = declarations.find(product);
  if (inputs == declarations.end()) return nullptr;
  const auto use = inputs->second.find(feed);
  return use == inputs->second.end() ? nullptr : &use->second;
}

Impact AssessDeclared(const Use* use, const std::string& feed, const FieldPath& field) {
  if (use == nullptr) return {Verdict::kUnaffected, fmt::format("it does not read {}", feed)};
  if (field.is_root()) return {Verdict::kAffected, fmt::format("it reads {}", feed)};
  switch (use->kind) {
    case Use::Kind::kEveryField:
      return {Verdict::kAffected, fmt::format("it reads every field of {}", feed)};
    case Use::Kind::kUndeclared:
      return {Verdict::kUnknown,
              fmt::format("it lists no fields of {}, and no source of lineage is configured", feed)};
    case Use::Kind::kFields:
      break;
  }
  for (const FieldPath& used : use->fields) {
    if (used.Overlaps(field)) return {Verdict::kAffected, fmt::format("it reads {} of {}", used.str(), feed)};
  }
  return {Verdict::kUnaffected,
          fmt::format("{} is not among the fields of {} that it lists", field.str(), feed)};
}

std::unique_ptr<Lineage> DeclaredLineage(Declarations declarations) {
  return std::make_unique<DeclarationsAlone>(std::move(declarations));
}

}  // namespace weir::lineage
