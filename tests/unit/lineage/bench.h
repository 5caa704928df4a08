#pragma once

#include <gmock/gmock.h>

#include "base/error.h"
#include "control/lineage_snapshots.h"
#include "lineage/merged_lineage.h"
#include "support/fake_clock.h"
#include "support/temp_folder.h"
#include "support/test_database.h"

namespace weir::lineage {

// A MergedLineage on a real database, for the feed `orders` and products that list no fields of it.
class LineageBench : public ::testing::Test {
 protected:
  void Configure(const std::string& yaml, const std::vector<std::string>& products = {"sales", "stock"}) {
    for (const std::string& product : products) {
      declarations_[product].try_emplace("orders", Use{.kind = Use::Kind::kUndeclared});
    }
    const Options options = ParseOptions(Setting::Parse(yaml, folder_ / "weir.yaml"), {"orders"}, products);
    lineage_ = std::make_unique<MergedLineage>(options, declarations_, snapshots_, clock_);
  }

  // "affected: REASON"
  std::string Ask(const std::string& product, const std::string& field) const {
    const Impact impact = lineage_->Assess(product, "orders", FieldPath::Parse(field));
    const char* names[] = {"unaffected: ", "affected: ", "unknown: "};
    return names[static_cast<int>(impact.verdict)] + impact.reason;
  }

  weir::testing::TempFolder folder_;
  weir::testing::FakeClock clock_;
  std::unique_ptr<store::Database> database_ = weir::testing::OpenControlState(folder_ / "state.db");
  control::LineageSnapshots snapshots_{*database_};
  Declarations declarations_;
  std::unique_ptr<MergedLineage> lineage_;
};

inline auto IsAffected() { return ::testing::StartsWith("affected"); }
inline auto IsUnaffected() { return ::testing::StartsWith("unaffected"); }
inline auto IsInDoubt(const std::string& kind, const std::string& detail = "") {
  return ::testing::AllOf(::testing::StartsWith("unknown: its lineage is " + kind),
                          ::testing::HasSubstr(detail));
}

}  // namespace weir::lineage
