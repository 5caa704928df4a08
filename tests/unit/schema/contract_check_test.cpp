#include <gmock/gmock.h>

#include "detect/contract/declared_checks.h"

namespace weir::detect {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ContractCheckTest : public ::testing::Test {
 protected:
  void Declare(const std::string& object) {
    contract_ = std::make_shared<const schema::Contract>(
        schema::ParseContract("apiVersion: v3.1.0\nschema: [{name: t, " + object + "}]", "c.yaml", ""));
  }

  // Each batch gets a new check, so that only what is saved carries over.
  std::vector<std::string> Observed(const std::string& name, const std::string& bytes, bool stream = false) {
    const auto check = MakeContractCheck(contract_, {});
    if (!saved_.is_null()) check->Load(saved_);
    const auto reader = record::OpenReader(StringSource(bytes), name);
    const auto observer = check->MakeObserver();
    observer->Begin(*reader);
    for (record::Record record; reader->Next(record);) observer->Observe(record);
    check->Take({.name = name, .stream = stream}, *observer->Finish());
    const std::vector<Finding> findings = check->Judge({}, {});
    check->Learn(findings);
    saved_ = check->Save();
    std::vector<std::string> observed;
    observed.reserve(findings.size());
    for (const Finding& finding : findings)
      observed.push_back(finding.kind == Kind::kCheckFailed ? "unchecked" : finding.observed);
    return observed;
  }

 private:
  std::shared_ptr<const schema::Contract> contract_;
  Json saved_;
};

TEST_F(ContractCheckTest, AChildIsRequiredOnlyWhereItsParentIs) {
  Declare("properties: [{name: p, properties: [{name: c, required: true}]}]");
  EXPECT_THAT(Observed("a.jsonl", "{}\n{\"p\": null}\n{\"p\": {\"c\": 0}}\n"), IsEmpty());
  EXPECT_THAT(Observed("b.jsonl", "{\"p\": {}}\n{\"p\": {\"c\": \"\"}}\n"),
              ElementsAre("absent or null in 1 of 2 values"));
}

TEST_F(ContractCheckTest, AnEmptyCsvCellIsNull) {
  Declare("properties: [{name: a, logicalType: integer}, {name: b, required: true}]");
  EXPECT_THAT(Observed("a.csv", "a,b\n,x\n2,\n"), ElementsAre("absent or null in 1 of 2 values"));
}

TEST_F(ContractCheckTest, AKeyOfSeveralFieldsRepeatsOnlyAsAWhole) {
  Declare("properties: [{name: a, primaryKey: true}, {name: b, primaryKey: true}]");
  EXPECT_THAT(Observed("a.csv", "a,b\n1,2\n2,1\n1,1\n2,2\n"), IsEmpty());
  EXPECT_THAT(Observed("b.csv", "a,b\n1,2\n1,2\n1,2\n"), ElementsAre("2"));
}

TEST_F(ContractCheckTest, RowsAreCountedInFilesAndSaidNotToBeInStreams) {
  Declare("properties: [{name: a}], quality: [{metric: rowCount, mustBeGreaterThan: 1}]");
  EXPECT_THAT(Observed("a.jsonl", "{}\n"), ElementsAre("1"));
  EXPECT_THAT(Observed("b.jsonl", "{}\n", true), ElementsAre("unchecked"));
}

TEST_F(ContractCheckTest, AStreamsPercentageSpansItsPieces) {
  Declare("properties: [{name: a, quality: [{metric: nullValues, mustBeLessThan: 5, unit: percent}]}]");
  const auto piece = [&](int count, const std::string& line) {
    std::string bytes;
    for (int i = 0; i < count; ++i) bytes += line + "\n";
    return Observed("piece.jsonl", bytes, true);
  };
  EXPECT_THAT(piece(10, "{}"), IsEmpty());
  EXPECT_THAT(piece(990, R"({"a": 1})"), IsEmpty());
  EXPECT_THAT(piece(100, "{}"), IsEmpty());
  EXPECT_THAT(piece(900, R"({"a": 1})"), ElementsAre("10%"));
  EXPECT_THAT(piece(1, R"({"a": 1})"), ElementsAre("10%"));
}

}  // namespace
}  // namespace weir::detect
