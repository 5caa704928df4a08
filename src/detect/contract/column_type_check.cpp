#include "detect/contract/column_type_check.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "record/columnar.h"

namespace weir::detect {
namespace {

// A change of family shows in the values, so the detectors judge that.
class ColumnTypeCheck final : public Check {
 public:
  std::string_view name() const override { return "column_types"; }
  std::vector<FieldPath> fields() const override { return {}; }
  bool reads_records() const override { return false; }

  void TakeLayout(const record::Layout& layout) override {
    columns_.clear();
    if (layout.columnar() && layout.schema) columns_ = record::SizedColumns(*layout.schema);
  }

  std::vector<Finding> Judge(Time /*time*/, const std::vector<Finding>& found) override {
    std::vector<Finding> findings;
    for (const record::SizedColumn& column : columns_) {
      const auto known = known_.find(column.path.str());
      const auto says_more = [&](const Finding& other) {
        return other.field == column.path && other.severity == Severity::kBreaking && !other.ended;
      };
      if (known == known_.end() || known->second.family != column.family ||
          known->second.usual == column.type || std::ranges::any_of(found, says_more)) {
        continue;
      }
      findings.push_back({.kind = Kind::kTypeChanged,
                          .severity = Severity::kWarning,
                          .field = column.path,
                          .subject = column.type,
                          .message = fmt::format("the declared type of {} went from {} to {}",
                                                 column.path.str(), known->second.usual, column.type),
                          .expected = known->second.usual,
                          .observed = column.type});
    }
    return findings;
  }

  void Learn(const std::vector<Finding>& open) override {
    for (const record::SizedColumn& column : columns_) {
      Known& known = known_.try_emplace(column.path.str(), Known{column.family, column.type}).first->second;
      const bool doubted =
          std::ranges::any_of(open, [&](const Finding& one) { return one.field == column.path; });
      if (known.family != column.family && !doubted) known = {column.family, column.type};
      if (known.family == column.family) known.latest = column.type;
    }
  }

  void Accept(const std::vector<Finding>& findings) override {
    for (const Finding& finding : findings) {
      const auto known = finding.field ? known_.find(finding.field->str()) : known_.end();
      if (known != known_.end()) known->second.usual = known->second.latest;
    }
  }

  Json Save() const override {
    Json saved;
    for (const auto& [path, known] : known_)
      saved.Push(Json::Array({path, known.family, known.usual, known.latest}));
    return saved;
  }

  void Load(const Json& saved) override {
    for (const Json& entry : saved.items())
      known_[entry.At(0).text()] = {entry.At(1).text(), entry.At(2).text(), entry.At(3).text()};
  }

 private:
  struct Known {
    std::string family;
    std::string usual;
    std::string latest;
  };

  std::map<std::string, Known> known_;        // By path.
  std::vector<record::SizedColumn> columns_;  // Of the batch in hand.
};

}  // namespace

std::unique_ptr<Check> MakeColumnTypeCheck() { return std::make_unique<ColumnTypeCheck>(); }

}  // namespace weir::detect
