#include "record/batch_files.h"

#include "base/error.h"
#include "base/files.h"
#include "read_back.h"
#include "support/temp_folder.h"

namespace weir::record {
namespace {

Lines ListedOrder(const Lines& names) {
  const testing::TempFolder folder;
  for (const std::string& name : names) {
    MakeDirectories(SystemFiles(), DirectoryName(folder / name));
    WriteFile(SystemFiles(), folder / name, "");
  }
  Lines order;
  for (const BatchFile& file : ListBatchFiles(SystemFiles(), {folder.path()})) {
    order.push_back(file.path.substr(folder.path().size() + 1));
  }
  return order;
}

}  // namespace

using ::testing::ElementsAre;

TEST(DateInName, ReadsTheUsualSpellings) {
  for (const char* name :
       {"2020-11-25.csv.gz", "orders_2020_11_25_v2.json", "v2-20201125.csv", "2020.11.25.csv",
        "25-11-2020.csv", "11-25-2020.csv", "25.11.2020.csv", "11252020.csv", "25Nov2020.csv",
        "Sales November 25th, 2020.csv", "25-nov-20.csv", "2020-11-25-01.csv", "1606262400.jsonl"}) {
    EXPECT_EQ(DateInName(name), ParseTime("2020-11-25")) << name;
  }
  for (const char* name : {"2020-11-25T05-30-00Z.json", "20201125053000.csv", "x_20201125_0530.csv"}) {
    EXPECT_EQ(DateInName(name), ParseTime("2020-11-25T05:30:00Z")) << name;
  }
  EXPECT_EQ(DateInName("trips_2020-11.csv"), ParseTime("2020-11-01"));
  for (const char* name : {"orders.csv", "part-00000001.csv", "2020-13-45.csv", "09-11-2020.csv"}) {
    EXPECT_EQ(DateInName(name), std::nullopt) << name;
  }
}

TEST(ListBatchFiles, SortsByDateThenByNumberAndSkipsWhatIsNotData) {
  EXPECT_THAT(ListedOrder({"a-2021-01-01.csv", "b-2020-12-31.csv", ".hidden", "c.csv.part", "_SUCCESS"}),
              ElementsAre("b-2020-12-31.csv", "a-2021-01-01.csv"));
  EXPECT_THAT(ListedOrder({"part-10.csv", "part-2.csv"}), ElementsAre("part-2.csv", "part-10.csv"));
  EXPECT_THAT(ListedOrder({"2020/11/10/a.csv", "2020/11/9/b.csv"}),
              ElementsAre("2020/11/9/b.csv", "2020/11/10/a.csv"));
  EXPECT_THROW(ListBatchFiles(SystemFiles(), {"no/such/folder"}), Error);
}

TEST(ListBatchFiles, OneClearNameSettlesDayAndMonth) {
  EXPECT_THAT(ListedOrder({"01-02-2020.csv", "02-01-2020.csv", "31-01-2020.csv"}),
              ElementsAre("02-01-2020.csv", "31-01-2020.csv", "01-02-2020.csv"));
  EXPECT_THAT(ListedOrder({"01-02-2020.csv", "02-01-2020.csv", "01-31-2020.csv"}),
              ElementsAre("01-02-2020.csv", "01-31-2020.csv", "02-01-2020.csv"));
  EXPECT_THROW(ListedOrder({"01-02-2020.csv", "02-01-2020.csv"}), Error);
}

TEST(SortBatchPaths, NamesAndDatesAFileByItsPartitions) {
  const std::tuple<std::string, std::string, std::string> files[] = {
      {"t/dt=2020-11-09/data_0.csv", "dt=2020-11-09-data_0.csv", "2020-11-09"},
      {"t/dt=2020-11-09/hour=5/a=b/1606262400.csv", "dt=2020-11-09-hour=5-a=b-1606262400.csv",
       "2020-11-09T05:00:00Z"},
      {"t/year=2020/month=11/day=9/0.csv", "year=2020-month=11-day=9-0.csv", "2020-11-09"},
      {"t/2020/11/09/part-0.csv", "2020-11-09-part-0.csv", "2020-11-09"},
      {"t/2020/11/2020-11-09.csv", "2020-11-09.csv", "2020-11-09"}};
  for (const auto& [path, name, date] : files) {
    const BatchFile file = SortBatchPaths({path}).at(0);
    EXPECT_EQ(file.name, name);
    EXPECT_EQ(file.date, ParseTime(date)) << path;
    EXPECT_EQ(DateInName(file.name), file.date) << path;
  }
  EXPECT_EQ(TableFolder("lake/t/year=2020/month=11/0.csv"), "lake/t");
}

TEST(ListBatchFiles, SkipsBookkeepingAndRefusesATablesLog) {
  EXPECT_THAT(
      ListedOrder({"_committed_8", "_spark_metadata/0", "_dlt_loads/a.jsonl", "_a.csv", "_d=1/b.csv"}),
      ElementsAre("_a.csv", "_d=1/b.csv"));
  EXPECT_THROW(SortBatchPaths({"data/a.parquet", "metadata/v1.metadata.json"}), Error);
  EXPECT_THROW(SortBatchPaths({"_delta_log/0.json"}), Error);
}

TEST(ListBatchFiles, TakesTheFractionOfAUnixTime) {
  EXPECT_THAT(ListedOrder({"1606262400.53.a.jsonl", "1606262400.0579.a.jsonl"}),
              ElementsAre("1606262400.0579.a.jsonl", "1606262400.53.a.jsonl"));
}

TEST(Stem, DropsFormatAndCompression) {
  EXPECT_EQ(Stem("orders.v2.CSV.gz"), "orders.v2");
  EXPECT_EQ(Stem("orders"), "orders");
}

}  // namespace weir::record
