#include <algorithm>

#include "base/files.h"
#include "bench.h"
#include "time/time.h"

namespace weir::lineage {
namespace {

const std::string kEventBindings =
    "feeds: {orders: db/orders}\nproducts: {sales: db/sales, stock: 'job:etl/stock'}\n";
const std::string kFromAmount = R"({"fields": {"revenue": {"inputFields": [
    {"namespace": "db", "name": "orders", "field": "amount", "transformations": [{"type": "DIRECT"}]}]}}})";

class OpenLineage : public LineageBench {
 protected:
  void SetUp() override { Configure(kEventBindings); }

  // An event of the job that writes db/sales, a second after the one before.
  Json Event(const std::string& type, const std::string& run, bool inputs, const std::string& columns = "") {
    clock_.Advance(std::chrono::seconds(1));
    Json output = Json::Parse(R"({"namespace": "db", "name": "sales"})");
    if (!columns.empty()) output.Set("facets", Json::Object({{"columnLineage", Json::Parse(columns)}}));
    Json event = Json::Object({{"eventType", type},
                               {"eventTime", FormatTime(clock_.Now())},
                               {"run", Json::Object({{"runId", run}})},
                               {"job", Json::Parse(R"({"namespace": "etl", "name": "sales"})")},
                               {"outputs", Json::Array({output})}});
    if (inputs) {
      event.Set("inputs", Json::Parse(R"([{"namespace": "db", "name": "orders",
        "facets": {"schema": {"fields": [{"name": "amount"}, {"name": "c", "fields": [{"name": "code"}]}]}}}])"));
    }
    return event;
  }
};

TEST_F(OpenLineage, EventsAddUpInAnyOrderAndTwice) {
  const std::string from_code =
      R"({"fields": {}, "dataset": [{"namespace": "db", "name": "orders", "field": "c"}]})";
  const std::vector<Json> events = {Event("COMPLETE", "1", false, from_code), Event("START", "2", true),
                                    Event("COMPLETE", "2", false, kFromAmount), Event("START", "3", false)};
  std::vector<int> order = {0, 1, 2, 3};
  do {
    lineage_->Forget("job:etl/sales");
    for (const int i : order) lineage_->Record(events[i]);
    lineage_->Record(events[order[0]]);
    EXPECT_THAT(Ask("sales", "amount"), IsAffected());
    EXPECT_THAT(Ask("sales", "c.code"), IsUnaffected());
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(OpenLineage, ColumnLineageThatIsLostOrDoubtedHolds) {
  const auto expect_doubt_after = [&](const auto& make_event, const char* detail) {
    lineage_->Record(Event("COMPLETE", "good", true, kFromAmount));
    EXPECT_THAT(Ask("sales", "c.code"), IsUnaffected());
    lineage_->Record(make_event());
    EXPECT_THAT(Ask("sales", "c.code"), IsInDoubt("incomplete", detail));
  };
  expect_doubt_after([&] { return Event("COMPLETE", "2", true); }, "sent no column lineage");
  expect_doubt_after([&] { return Event("RUNNING", "3", true, R"({"_deleted": true})"); }, "which columns");
  expect_doubt_after([&] { return Event("COMPLETE", "4", true, R"({"fields": {}})"); }, "which columns");
  expect_doubt_after(
      [&] {
        Json event = Event("COMPLETE", "5", true, kFromAmount);
        event.Find("run")->Set("facets", Json::Parse(R"({"extractionError": {"failedTasks": 1}})"));
        return event;
      },
      "could not work out");
}

TEST_F(OpenLineage, LineageThatCannotShowFiltersClearsNobodyUnlessTrusted) {
  lineage_->Record(Event("COMPLETE", "1", true, R"({"fields": {"revenue": {"inputFields": [
      {"namespace": "db", "name": "orders", "field": "amount"}]}}})"));
  EXPECT_THAT(Ask("sales", "c.code"), IsInDoubt("incomplete", "filters and joins"));
  Configure(kEventBindings + "openlineage: {require_transformations: false}");
  EXPECT_THAT(Ask("sales", "c.code"), IsUnaffected());
}

TEST_F(OpenLineage, AnOutputColumnWithoutAnEdgeIsOfUnknownOrigin) {
  lineage_->Record(Event("COMPLETE", "1", true, kFromAmount));
  const auto give_columns = [&](const std::string& columns) {
    clock_.Advance(std::chrono::seconds(1));
    lineage_->Record(Json::Parse(R"({"eventTime": ")" + FormatTime(clock_.Now()) + R"(", "dataset": {
        "namespace": "db", "name": "sales", "facets": {"schema": {"fields": )" +
                                 columns + "}}}}"));
  };
  give_columns(R"([{"name": "REVENUE"}])");
  EXPECT_THAT(Ask("sales", "c.code"), IsUnaffected());
  give_columns(R"([{"name": "REVENUE"}, {"name": "code"}])");
  EXPECT_THAT(Ask("sales", "c.code"), IsInDoubt("incomplete", "where code of"));
}

TEST_F(OpenLineage, LineageAges) {
  lineage_->Record(Event("COMPLETE", "1", true, kFromAmount));
  clock_.Advance(std::chrono::days(8));
  EXPECT_THAT(Ask("sales", "c.code"), IsInDoubt("stale", "2026-01-01"));
}

TEST_F(OpenLineage, AJobMayBeTheProductAndNameItsInputBySymlinkInTheLineageFacet) {
  lineage_->Record(Event("COMPLETE", "1", true, kFromAmount));
  lineage_->Record(
      Json::Parse(R"({"eventTime": "2026-01-01T01:00:00+01:00", "dataset": {"namespace": "s3://b",
    "name": "o", "facets": {"symlinks": {"identifiers": [{"namespace": "db", "name": "orders"}]}}}})"));
  lineage_->Record(
      Json::Parse(R"({"eventTime": "2026-01-01T00:00:00Z", "job": {"namespace": "etl", "name": "stock",
    "facets": {"ownership": {"owners": [{"name": "user:bo@example.com"}]}, "lineage": {"entries": [
      {"type": "DATASET", "namespace": "db", "name": "stock",
       "inputs": [{"type": "DATASET", "namespace": "s3://b", "name": "o", "field": "c.code"}]}]}}}})"));
  EXPECT_THAT(Ask("stock", "c"), IsAffected());
  EXPECT_THAT(Ask("stock", "amount"), IsUnaffected());
  EXPECT_THAT(lineage_->Owners("stock"), ::testing::ElementsAre("bo@example.com"));
}

TEST_F(OpenLineage, FilesAreReadWholeOrNotAtAll) {
  const std::string lines =
      Event("START", "1", true).Dump() + "\n" + Event("COMPLETE", "1", false, kFromAmount).Dump();
  WriteFile(SystemFiles(), folder_ / "events.jsonl", lines);
  Configure(kEventBindings + "openlineage: {files: events.jsonl}");
  lineage_->Refresh(true);
  EXPECT_THAT(Ask("sales", "c.code"), IsUnaffected());
  WriteFile(SystemFiles(), folder_ / "events.jsonl", lines + "\n{\"job\":");
  lineage_->Refresh(true);
  EXPECT_THAT(Ask("sales", "c.code"), IsInDoubt("unreachable", "events.jsonl"));
}

TEST_F(OpenLineage, BadEventsAreRefused) {
  for (const char* text :
       {"[]", R"({"job": {"namespace": "a", "name": "b"}})",
        R"({"eventTime": "2026-01-01T00:00:00Z", "job": {"name": "b"}})",
        R"({"eventTime": "2036-01-01T00:00:00Z", "job": {"namespace": "a", "name": "b"}})"}) {
    EXPECT_THROW(lineage_->Record(Json::Parse(text)), Error) << text;
  }
}

}  // namespace
}  // namespace weir::lineage
