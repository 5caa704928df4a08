#include "repair/repair.h"

#include "base/error.h"
#include "base/text.h"
#include "fuzz/targets.h"

namespace weir::fuzz {
namespace {

std::vector<Json> RecordsIn(std::string_view lines) {
  std::vector<Json> records;
  for (const std::string& line : Split(lines, '\n')) {
    try {
      if (Json record = Json::Parse(line); record.is_object()) records.push_back(std::move(record));
    } catch (const Error&) {
      continue;
    }
  }
  return records;
}

}  // namespace

// A repair file, a line of three equals signs, and JSON Lines. No program can be loaded, so none runs.
void Repairs(std::string_view input) {
  constexpr std::string_view kRule = "\n===\n";
  const size_t cut = input.find(kRule);
  std::optional<repair::Repair> repair;
  try {
    repair = repair::Repair::Parse(std::string(input.substr(0, cut)), "fix.yaml",
                                   [](const std::string& file, const std::string&) -> std::string {
                                     Fail(ErrorCode::kInvalid, "there is no {}", file);
                                   });
  } catch (const Error& error) {
    WEIR_CHECK(error.code() == ErrorCode::kInvalid);
    return;
  }
  repair->DescribeSteps();
  repair->Touches();
  repair->RunExamples({});
  if (cut == std::string_view::npos) return;

  // Every record comes out, in order, as JSON.
  const std::vector<Json> records = RecordsIn(input.substr(cut + kRule.size()));
  const auto rows = repair->Apply(repair::RowsOf(records), {});
  size_t count = 0;
  for (repair::Row row; rows->Next(row); ++count) {
    WEIR_CHECK(row.index == count);
    const std::string text = row.value.Dump();
    WEIR_CHECK(Json::Parse(text).Dump() == text);
  }
  WEIR_CHECK(count == records.size());
}

}  // namespace weir::fuzz
