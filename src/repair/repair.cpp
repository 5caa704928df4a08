#include "repair/repair.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "repair/steps/step.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

constexpr int kRepairFileVersion = 1;

struct StepKind {
  const char* name;
  Step (*parse)(const Setting&);
};

constexpr auto kStepKinds = std::to_array<StepKind>({{"move", ParseMove},
                                                     {"copy", ParseCopy},
                                                     {"swap", ParseSwap},
                                                     {"drop", ParseDrop},
                                                     {"default", ParseDefault},
                                                     {"set", ParseSet},
                                                     {"cast", ParseCast},
                                                     {"pad", ParsePad},
                                                     {"scale", ParseScale},
                                                     {"reformat_time", ParseReformatTime},
                                                     {"map", ParseMap},
                                                     {"route", ParseRoute},
                                                     {"dedupe", ParseDedupe},
                                                     {"layout", ParseLayout}});

struct Example {
  int line = 0;
  Json in;
  Json out;
  std::string aside;
  int64_t schema_id = 0;
};

Step ParseStep(const Setting& item, const ProgramLoader& load_program, Programs& programs) {
  std::vector<std::string> names = {"program"};
  for (const StepKind& kind : kStepKinds) names.emplace_back(kind.name);
  std::vector<std::string> keys = names;
  keys.insert(keys.end(), {"when", "schema_id", "because", "lossy"});
  item.AllowKeys(keys);
  if (std::count_if(names.begin(), names.end(), [&](const std::string& name) { return item.Has(name); }) !=
      1) {
    item.Refuse(fmt::format("a step is one of {}, and may have a `when`", Join(names, ", ")));
  }
  Step step;
  if (item.Has("program")) step = ParseProgram(item["program"], load_program, programs);
  for (const StepKind& kind : kStepKinds) {
    if (item.Has(kind.name)) step = kind.parse(item[kind.name]);
  }
  step.kind =
      *std::find_if(names.begin(), names.end(), [&](const std::string& name) { return item.Has(name); });
  if (item.Has("because")) {
    step.because = Trim(item.Require("because").AsString());
    if (step.because.empty()) item["because"].Refuse("say how you know that the step is right");
  }
  step.lossy = item["lossy"] && item["lossy"].AsBool();
  if (item.Has("layout") && (item.Has("when") || item.Has("schema_id")))
    item.Refuse("a layout is a whole batch's, so it takes no condition");
  if (item.Has("schema_id")) {
    for (const Setting& id : item.Require("schema_id").Items()) step.schema_ids.push_back(id.AsInt());
    if (step.schema_ids.empty()) item["schema_id"].Refuse("name at least one id");
    step.description += " for schema id " + Join(item["schema_id"].AsStrings(), " or ");
  }
  if (item.Has("when")) {
    step.when = ParseSql(item.Require("when"));
    step.description += " when " + step.when->sql();
  }
  return step;
}

Example ParseExample(const Setting& item) {
  item.AllowKeys({"in", "out", "aside", "schema_id"});
  if (item.Has("out") == item.Has("aside")) item.Refuse("an example has `in`, and either `out` or `aside`");
  Example example{.line = item.line(), .in = item.Require("in").AsJson(), .out = item["out"].AsJson()};
  if (item.Has("aside")) example.aside = ParseStreamName(item.Require("aside"));
  if (item["schema_id"]) example.schema_id = item["schema_id"].AsInt();
  if (!example.in.is_object()) item["in"].Refuse("must be a record, as in {id: 1}");
  return example;
}

// Empty if the row is what the example says.
std::string ExampleMismatch(const Example& example, const Row& row) {
  if (row.failed) return "failed: " + row.reason;
  const auto outcome = [](const std::string& aside, const Json& value) {
    return aside.empty() ? value.Dump() : "aside to " + aside;
  };
  if (row.aside == example.aside && (!row.aside.empty() || SameContent(row.value, example.out))) return "";
  return fmt::format("gave {}, not {}", outcome(row.aside, row.value), outcome(example.aside, example.out));
}

void AddOnce(std::vector<FieldPath>& fields, const FieldPath& field) {
  if (std::find(fields.begin(), fields.end(), field) == fields.end()) fields.push_back(field);
}

class ListedRows final : public Rows {
 public:
  explicit ListedRows(std::vector<Row> rows) : rows_(std::move(rows)) {}

  bool Next(Row& row) override {
    if (next_ == rows_.size()) return false;
    row = std::move(rows_[next_]);
    row.raw = row.value.Dump();
    row.index = next_;
    row.line = ++next_;
    return true;
  }

 private:
  std::vector<Row> rows_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Rows> RowsOf(std::vector<Json> records, bool from_csv) {
  std::vector<Row> rows;
  rows.reserve(records.size());
  for (Json& record : records) rows.push_back({.value = std::move(record), .from_csv = from_csv});
  return std::make_unique<ListedRows>(std::move(rows));
}

struct Repair::Parsed {
  std::string text;
  std::string sha256;
  Programs programs;
  std::vector<Step> steps;
  std::vector<Example> examples;
  std::string approved_sha256;
  bool keeps_new_names = false;
};

Repair Repair::Parse(std::string text, const std::string& name, const ProgramLoader& load_program) {
  const Setting file = Setting::Parse(text, name);
  if (const Setting version = file["version"]; version && version.AsInt() != kRepairFileVersion) {
    version.Refuse(fmt::format("this Weir reads repair files of version {}; a newer one needs a newer Weir",
                               kRepairFileVersion));
  }
  file.AllowKeys({"version", "steps", "examples"});
  if (!file.Has("steps")) Fail(ErrorCode::kInvalid, "{}: a repair needs a list of `steps`", name);

  auto parsed = std::make_shared<Parsed>();
  for (const Setting& item : file["steps"].Items()) {
    parsed->steps.push_back(ParseStep(item, load_program, parsed->programs));
  }
  for (const Setting& item : file["examples"].Items()) parsed->examples.push_back(ParseExample(item));
  parsed->sha256 = parsed->approved_sha256 = Sha256Hex(text);
  parsed->text = std::move(text);
  Repair repair;
  repair.parsed_ = std::move(parsed);
  return repair;
}

Repair Repair::WithSteps(std::vector<Step> steps, bool keeps_new_names) const {
  auto variant = std::make_shared<Parsed>();
  Json identity = Json::Array({sha256(), keeps_new_names});
  for (const Step& step : steps) identity.Push(step.description);
  variant->sha256 = Sha256Hex(identity.Dump());
  if (std::ranges::any_of(steps, &Step::is_program)) variant->programs = programs();
  variant->steps = std::move(steps);
  variant->approved_sha256 = approved_sha256();
  variant->keeps_new_names = keeps_new_names;
  Repair repair;
  repair.parsed_ = std::move(variant);
  return repair;
}

const std::vector<Step>& Repair::steps() const { return parsed_->steps; }
const std::string& Repair::approved_sha256() const { return parsed_->approved_sha256; }
bool Repair::keeps_new_names() const { return parsed_->keeps_new_names; }
const std::string& Repair::text() const { return parsed_->text; }
const std::string& Repair::sha256() const { return parsed_->sha256; }
const Programs& Repair::programs() const { return parsed_->programs; }
size_t Repair::example_count() const { return parsed_->examples.size(); }

std::vector<std::string> Repair::DescribeSteps() const {
  std::vector<std::string> descriptions;
  descriptions.reserve(parsed_->steps.size());
  for (const Step& step : parsed_->steps) descriptions.push_back(step.description);
  return descriptions;
}

std::vector<StepOutline> Repair::Outline() const {
  std::vector<StepOutline> outline;
  outline.reserve(parsed_->steps.size());
  for (const Step& step : parsed_->steps) {
    outline.push_back({.kind = step.kind,
                       .reads = step.reads,
                       .writes = step.writes,
                       .mapping = step.mapping,
                       .when = step.when ? step.when->sql() : "",
                       .tested = step.when ? step.when->fields() : std::vector<FieldPath>(),
                       .by_schema = !step.schema_ids.empty(),
                       .names_zone = step.names_zone,
                       .because = step.because,
                       .lossy = step.lossy});
  }
  return outline;
}

std::vector<FieldPath> Repair::Reads() const {
  std::vector<FieldPath> reads;
  std::vector<FieldPath> written;
  for (const Step& step : parsed_->steps) {
    std::vector<FieldPath> named = step.reads;
    if (step.when) named.insert(named.end(), step.when->fields().begin(), step.when->fields().end());
    for (const FieldPath& field : named) {
      const auto covers = [&](const FieldPath& earlier) { return earlier.Overlaps(field); };
      if (std::none_of(written.begin(), written.end(), covers)) AddOnce(reads, field);
    }
    if (step.is_program()) break;  // It may write any field.
    written.insert(written.end(), step.writes.begin(), step.writes.end());
  }
  return reads;
}

std::vector<FieldPath> Repair::Writes() const {
  std::vector<FieldPath> fields;
  for (const Step& step : parsed_->steps) {
    for (const FieldPath& field : step.writes) AddOnce(fields, field);
  }
  return fields;
}

std::vector<FieldPath> Repair::Touches() const {
  std::vector<FieldPath> fields = Writes();
  for (const Step& step : parsed_->steps) {
    if (step.wrap || step.reads_all) return {FieldPath()};
    fields.insert(fields.end(), step.reads.begin(), step.reads.end());
    if (step.when) fields.insert(fields.end(), step.when->fields().begin(), step.when->fields().end());
  }
  return fields;
}

record::Layout Repair::Relayout(record::Layout layout) const {
  for (const Step& step : parsed_->steps) {
    if (step.relayout) step.relayout(layout, step.when.has_value());
  }
  return layout;
}

std::unique_ptr<Rows> Repair::Apply(std::unique_ptr<Rows> rows, const Workspace& workspace) const {
  for (const Step& step : parsed_->steps) rows = ApplyStep(step, std::move(rows), workspace);
  return rows;
}

// The examples are one batch, so that dedupe can be tested.
std::vector<std::string> Repair::RunExamples(const Workspace& workspace) const {
  std::vector<Row> records;
  records.reserve(example_count());
  for (const Example& example : parsed_->examples) {
    records.push_back({.value = example.in, .schema_id = example.schema_id});
  }
  const std::unique_ptr<Rows> rows = Apply(std::make_unique<ListedRows>(std::move(records)), workspace);
  std::vector<std::string> problems;
  try {
    for (Row row; rows->Next(row);) {
      const Example& example = parsed_->examples[row.index];
      const std::string mismatch = ExampleMismatch(example, row);
      if (!mismatch.empty())
        problems.push_back(fmt::format("the example on line {} {}", example.line, mismatch));
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    problems.push_back(fmt::format("the examples could not run: {}", error.what()));
  }
  return problems;
}

}  // namespace weir::repair
