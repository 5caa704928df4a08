#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "repair/line_reader.h"
#include "repair/program.h"
#include "repair/row_spool.h"
#include "repair/scratch_file.h"
#include "repair/steps/step.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

// A program that reads numbers as doubles prints 47.50 as 47.5 without meaning to. Zeros that it
// adds, and a fraction that it drops, are taken as meant.
void RestoreDigits(const Json& before, Json& after) {
  if (before.is_number() && after.is_number()) {
    const std::string& digits = after.text();
    const auto fractional = [](const std::string& text) {
      return text.find_first_of(".eE") != std::string::npos;
    };
    const bool padded =
        digits.ends_with('0') && !digits.ends_with(".0") && digits.find('e') == std::string::npos;
    if (fractional(before.text()) && fractional(digits) && !padded &&
        ParseDouble(before.text()) == ParseDouble(digits)) {
      after = before;
    }
  }
  for (size_t i = 0; i < after.items().size(); ++i) RestoreDigits(before.At(i), after.items()[i]);
  for (Json::Member& member : after.members()) RestoreDigits(before[member.key], member.value);
}

// Within an array or map, elements go by their position.
void RestoreField(const Json& before, Json& after, expr::Steps path) {
  const auto keys = static_cast<size_t>(
      std::ranges::find_if(path, [](const auto& step) { return step.kind != FieldPath::Step::Kind::kKey; }) -
      path.begin());
  const Json* old_value = expr::Follow(before, path.first(keys));
  if (old_value == nullptr) return;
  Json* value = FindValue(after, path.first(keys));
  if (keys + 1 >= path.size() || value == nullptr) {
    if (CanPut(after, path.first(keys))) PutValue(after, path.first(keys), *old_value);
    return;
  }
  const expr::Steps rest = path.subspan(keys + 1);
  for (size_t i = 0; i < value->items().size(); ++i) RestoreField(old_value->At(i), value->items()[i], rest);
  for (Json::Member& member : value->members()) RestoreField((*old_value)[member.key], member.value, rest);
}

// The output is stored under the digest of the whole input, so the batch waits meanwhile.
class ProgramRows final : public Rows {
 public:
  ProgramRows(std::shared_ptr<const Program> program, std::string aside, const Step& step,
              std::unique_ptr<Rows> rows, Workspace workspace)
      : program_(std::move(program)),
        aside_(std::move(aside)),
        when_(step.when),
        schema_ids_(step.schema_ids),
        spares_(step.spares),
        keeps_(step.keeps),
        rows_(std::move(rows)),
        workspace_(std::move(workspace)) {}

  bool Next(Row& row) override {
    if (!waiting_) Run();
    bool chosen = false;
    if (!waiting_->Take(row, chosen)) return false;
    if (chosen) TakeOutput(row);
    return true;
  }

 private:
  void Run() {
    waiting_.emplace(workspace_);
    ScratchFile input(workspace_);
    Sha256 digest;
    uint64_t lines = 0;
    for (Row row; rows_->Next(row); row = Row()) {
      const bool chosen = !(spares_ && row.spared) && IsChosen(row, schema_ids_, when_);
      const std::string value = row.value.Dump();
      waiting_->Put(std::move(row), value, chosen);
      if (!chosen) continue;
      input.WriteLine(value);
      digest.Write(value);
      ++lines;
    }
    if (lines > 0) {
      output_path_ = StoredOutput(*program_, {input.Flush(), digest.Finish(), lines}, workspace_);
      output_.emplace(OpenSource(*workspace_.files, output_path_));
    }
  }

  void TakeOutput(Row& row) {
    std::string line;
    if (!output_->Next(line)) Fail(ErrorCode::kCorrupt, "{} has been cut short", output_path_);
    Json value = Json::Parse(line);
    if (!value.is_null()) {
      RestoreDigits(row.value, value);
      for (const FieldPath& field : keeps_) RestoreField(row.value, value, field.steps());
      Overwrite(row, row.value, std::move(value));
    } else if (aside_.empty()) {
      MarkFailed(row, program_->name + " printed null, and its step names no side stream with `aside`");
    } else if (spares_) {
      row.spared = true;
    } else {
      SendAside(row, aside_, program_->name + " printed null for it");
    }
  }

  std::shared_ptr<const Program> program_;
  std::string aside_;
  std::optional<expr::Expression> when_;
  std::vector<int64_t> schema_ids_;
  bool spares_;
  std::vector<FieldPath> keeps_;
  std::unique_ptr<Rows> rows_;
  Workspace workspace_;

  std::optional<RowSpool> waiting_;
  std::string output_path_;
  std::optional<LineReader> output_;
};

std::vector<std::string> ParseRun(const Setting& setting, const std::string& file) {
  const Setting run = setting["run"];
  std::vector<std::string> words = run.is_scalar() ? Split(run.AsString(), ' ') : run.AsStrings();
  if (run.is_scalar()) std::erase(words, "");
  if (!words.empty()) return words;
  if (file.ends_with(".py")) return {"python3"};
  if (file.ends_with(".sh")) return {"sh"};
  setting.Refuse(fmt::format("say what runs {}, as in `run: node`", file));
}

}  // namespace

Step KeepingStep(Step program, const FieldPath& field) {
  program.description += ", keeping " + field.str();
  program.keeps.push_back(field);
  return program;
}

Step ParseProgram(const Setting& setting, const ProgramLoader& load, Programs& programs) {
  setting.AllowKeys({"file", "sha256", "run", "timeout", "aside"});
  const std::string file = setting.Require("file").AsString();
  const std::string pinned = setting["sha256"] ? ToLower(setting["sha256"].AsString()) : "";
  auto program = std::make_shared<Program>();
  try {
    program->bytes = load(file, pinned);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    setting["file"].Refuse(error.what());
  }
  program->name = BaseName(file);
  program->sha256 = Sha256Hex(program->bytes);
  if (pinned.empty())
    setting.Refuse(fmt::format("pin the bytes of {} with `sha256: {}`", file, program->sha256));
  if (pinned != program->sha256) {
    setting["sha256"].Refuse(fmt::format(
        "{} has other bytes; if they are the ones you mean, write `sha256: {}`", file, program->sha256));
  }
  program->run = ParseRun(setting, file);
  program->timeout = setting["timeout"] ? AsDuration(setting["timeout"]) : std::chrono::seconds(60);
  programs[program->sha256] = program->bytes;

  const std::string aside = setting["aside"] ? ParseStreamName(setting["aside"]) : "";
  Step step{
      .description = fmt::format("run {} {} (sha256 {})", Join(program->run, " "), file, program->sha256),
      .sets_aside = !aside.empty()};
  step.wrap = [program, aside](const Step& self, std::unique_ptr<Rows> rows, const Workspace& workspace) {
    return std::make_unique<ProgramRows>(program, aside, self, std::move(rows), workspace);
  };
  return step;
}

}  // namespace weir::repair
