#include <fmt/core.h>
#include <rapidcheck.h>

#include "base/files.h"
#include "bench.h"
#include "lineage/trace.h"

namespace weir::lineage {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Verdicts = LineageBench;

const std::string kShop = R"(
feeds: {orders: raw}
products: {sales: sales_table, stock: stock_table}
links:
  - {from: raw, to: staged, columns: {cat: category.code, amt: amount, sku: sku, flag: is_test, memo: note}}
  - {from: staged, to: sales_table, columns: {category: cat, revenue: amt}, filters: [flag]}
  - {from: staged, to: stock_table, columns: {item: sku}}
)";

TEST_F(Verdicts, FollowAColumnThroughRenames) {
  Configure(kShop);
  EXPECT_EQ(Ask("sales", "category"),
            "affected: lineage leads from category of raw to cat of staged to category of sales_table");
  EXPECT_THAT(Ask("stock", "category.code"), IsUnaffected());
  EXPECT_THAT(Ask("sales", "is_test"), HasSubstr("a filter or join of sales_table"));
  EXPECT_THAT(Ask("sales", "note"), IsUnaffected());
}

TEST_F(Verdicts, ASecondPathWithoutColumnsKeepsAProductInDoubt) {
  Configure(kShop + "  - {from: raw, to: side}\n  - {from: side, to: stock_table, columns: {x: y}}");
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("incomplete", "side reads raw"));
  EXPECT_THAT(Ask("sales", "sku"), IsUnaffected());
}

TEST_F(Verdicts, AFieldThatLineageNeverNamesIsNotTakenForUnused) {
  Configure(kShop);
  EXPECT_THAT(Ask("stock", "categoryCode"), IsInDoubt("incomplete", "no field categoryCode"));
}

TEST_F(Verdicts, AnUnboundAssetMattersOnlyToTheFieldsThatReachIt) {
  const std::string more =
      "  - {from: staged, to: tmp_1, columns: {a: amt}}\n  - {from: sales_table, to: chart}\n";
  Configure(kShop + more);
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("unbound", "tmp_1"));
  EXPECT_THAT(Ask("stock", "category.code"), IsUnaffected());
  Configure(kShop + more + "ignore: [tmp_*]");
  EXPECT_THAT(Ask("stock", "amount"), IsUnaffected());
}

TEST_F(Verdicts, MissingAndMistypedBindingsAreInDoubt) {
  const std::string link =
      "links: [{from: raw, to: t, columns: {a: amount}}, {from: other, to: u}]\nignore: t\n";
  Configure(link + "feeds: {orders: rwa}\nproducts: {sales: t}");
  EXPECT_THAT(Ask("sales", "amount"), IsInDoubt("empty", "rwa"));
  Configure(link + "feeds: {orders: raw}\nproducts: {sales: tt}");
  EXPECT_THAT(Ask("sales", "amount"), IsInDoubt("unbound", "tt"));
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("unbound", "lineage.products"));
  Configure(link + "feeds: {orders: raw}\nproducts: {sales: u}");
  EXPECT_THAT(Ask("sales", "amount"), IsInDoubt("incomplete", "no path"));
}

TEST_F(Verdicts, AListOfFieldsNeedsNoLineageButCannotOverruleAPath) {
  declarations_["sales"]["orders"] = {.fields = {FieldPath::Parse("amount")}};
  Configure(kShop);
  EXPECT_THAT(Ask("sales", "unheard_of"), IsUnaffected());
  EXPECT_THAT(Ask("sales", "category.code"), IsAffected());
}

TEST_F(Verdicts, DbtGivesTablesAndOwnersAndItsSnapshotAges) {
  const std::string path = folder_ / "manifest.json";
  WriteFile(SystemFiles(), path, R"({
    "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
                 "generated_at": "2026-01-01T00:00:00.123456Z"},
    "sources": {"source.s.orders": {}},
    "groups": {"group.s.fin": {"name": "fin", "owner": {"name": "Finance", "email": ["fin@example.com"]}}},
    "nodes": {
      "model.s.sales": {"group": "fin", "meta": {"owner": "@ana"}, "depends_on": {"nodes": ["source.s.orders"]}},
      "model.s.stock": {"depends_on": {"nodes": ["source.s.orders"]}},
      "test.s.t": {"resource_type": "test", "depends_on": {"nodes": ["source.s.orders"]}}}})");
  Configure(R"(
dbt: {manifest: manifest.json}
feeds: {orders: dbt:source.s.orders}
products: {sales: dbt:model.s.sales, stock: stock_table}
aliases: [[stock_table, "dbt:model.s.stock"]]
links: [{from: "dbt:source.s.orders", to: stock_table, columns: {item: sku}},
        {from: "dbt:source.s.orders", to: "dbt:source.s.orders", columns: {amount: amount}}])");
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("empty", "has not been read"));
  EXPECT_TRUE(lineage_->Refresh(false));
  EXPECT_FALSE(lineage_->Refresh(false));
  EXPECT_THAT(Ask("sales", "amount"), IsInDoubt("incomplete", "which columns"));
  EXPECT_THAT(Ask("stock", "amount"), IsUnaffected());
  EXPECT_THAT(lineage_->Owners("sales"), ElementsAre("@ana", "fin@example.com"));

  clock_.Advance(std::chrono::hours(2));
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("stale", "last read at 2026-01-01"));
  WriteFile(SystemFiles(), path, "{}");
  EXPECT_TRUE(lineage_->Refresh(false));
  EXPECT_THAT(Ask("stock", "amount"), IsInDoubt("unreachable", "not dbt's manifest"));
  EXPECT_THAT(lineage_->Owners("sales"), ElementsAre("@ana", "fin@example.com"));
}

TEST_F(Verdicts, DbtIsFollowedThroughAFunction) {
  WriteFile(SystemFiles(), folder_ / "manifest.json", R"({
    "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
                 "generated_at": "2026-01-01T00:00:00Z"},
    "sources": {"source.s.orders": {}},
    "functions": {"function.s.total": {"depends_on": {"nodes": ["source.s.orders"]}}},
    "nodes": {"model.s.sales": {"depends_on": {"nodes": ["source.s.orders", "function.s.total"]}}}})");
  Configure(R"(
dbt: {manifest: manifest.json}
feeds: {orders: dbt:source.s.orders}
products: {sales: dbt:model.s.sales}
links: [{from: "dbt:source.s.orders", to: "dbt:model.s.sales", columns: {item: sku}},
        {from: "dbt:source.s.orders", to: "dbt:source.s.orders", columns: {amount: amount}}])");
  lineage_->Refresh(false);
  EXPECT_THAT(Ask("sales", "amount"), IsInDoubt("incomplete", "function.s.total"));
}

TEST_F(Verdicts, MistakesInTheConfigurationAreNamed) {
  EXPECT_THAT([&] { Configure("products: {sale: t}"); },
              ThrowsMessage<Error>(HasSubstr("did you mean 'sales'")));
  EXPECT_THAT([&] { Configure("feeds: {orders: [urn:li:dataset:(urn:li:dataPlatform:kafka,orders,PROD)]}"); },
              ThrowsMessage<Error>(HasSubstr("needs quotes")));
  EXPECT_THROW(GraphFromJson(Json::Parse(R"({"version": 3})")), Error);
}

// Whatever is forgotten about columns, a place that the change reaches stays reached or in doubt.
TEST(Follow, LosingColumnLineageNeverClearsAnAsset) {
  EXPECT_TRUE(rc::check([] {
    Graph whole;
    Graph partial;
    const auto pick = [](int count) {
      return std::to_string(*rc::gen::resize(100, rc::gen::inRange(0, count)));
    };
    for (int i = 0; i < 10; ++i) {
      AssetEdge link{.from = pick(6), .to = pick(6), .job = fmt::format("job{}", i)};
      link.columns = {{pick(3), pick(3)}, {pick(3), pick(4) == "0" ? "" : pick(3)}};
      whole.links.push_back(link);
      if (pick(3) == "0") link.columns.clear();
      partial.links.push_back(link);
    }
    const Trace known = Follow(MergedGraph({whole}, {}), "0", "0", Time());
    const Trace doubted = Follow(MergedGraph({GraphFromJson(ToJson(partial))}, {}), "0", "0", Time());
    for (const Hop& hop : known.hops) {
      RC_ASSERT(std::any_of(doubted.hops.begin(), doubted.hops.end(),
                            [&](const Hop& other) { return other.asset == hop.asset; }));
    }
  }));
}

}  // namespace
}  // namespace weir::lineage
