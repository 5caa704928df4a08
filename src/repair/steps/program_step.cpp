#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "repair/line_reader.h"
#include "repair/program.h"
#include "repair/steps/step.h"

namespace weir::repair {
namespace {

// A file that lives as long as the object. It is never synced: nothing reads it after a crash.
class ScratchFile {
 public:
  explicit ScratchFile(const Workspace& workspace)
      : files_(*workspace.files),
        path_(ScratchPath(workspace)),
        file_(files_.Open(path_, FileSystem::Mode::kReplace)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  ~ScratchFile() {
    try {
      files_.Remove(path_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a leftover costs only its space.
    }
  }

  void WriteLine(std::string_view line) {
    buffer_.append(line).push_back('\n');
    if (buffer_.size() >= 256 << 10) Flush();
  }

  const std::string& Flush() {
    file_->WriteAt(size_, buffer_);
    size_ += buffer_.size();
    buffer_.clear();
    return path_;
  }

 private:
  FileSystem& files_;
  std::string path_;
  std::unique_ptr<File> file_;
  std::string buffer_;
  uint64_t size_ = 0;
};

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

// The output is stored under the digest of the whole input, so the batch waits on disk meanwhile.
class ProgramRows final : public Rows {
 public:
  ProgramRows(std::shared_ptr<const Program> program, std::string aside, const Step& step,
              std::unique_ptr<Rows> rows, Workspace workspace)
      : program_(std::move(program)),
        aside_(std::move(aside)),
        when_(step.when),
        schema_ids_(step.schema_ids),
        rows_(std::move(rows)),
        workspace_(std::move(workspace)) {}

  bool Next(Row& row) override {
    if (!waiting_rows_) Run();
    std::string line;
    if (!waiting_rows_->Next(line)) return false;
    const Json state = Json::Parse(line);
    WEIR_CHECK(waiting_rows_->Next(line));
    row = {.index = static_cast<uint64_t>(state.At(1).AsInt()),
           .line = static_cast<uint64_t>(state.At(2).AsInt()),
           .value = Json::Parse(line),
           .raw = FromBase64(state.At(3).text()),
           .aside = state.At(4).text(),
           .reason = state.At(5).text(),
           .failed = state.At(6).AsBool(),
           .from_csv = state.At(7).AsBool(),
           .schema_id = state.At(8).AsInt()};
    if (state.At(0).AsBool()) TakeOutput(row);
    return true;
  }

 private:
  bool Chosen(Row& row) {
    try {
      return IsEligible(row, schema_ids_) && (!when_ || when_->Test(row.value) == true);
    } catch (const Error& error) {
      MarkFailed(row, fmt::format("the SQL failed: {}", error.what()));
      return false;
    }
  }

  void Run() {
    waiting_.emplace(workspace_);
    ScratchFile input(workspace_);
    Sha256 digest;
    uint64_t lines = 0;
    for (Row row; rows_->Next(row); row = Row()) {
      const bool chosen = Chosen(row);
      const std::string value = row.value.Dump();
      waiting_->WriteLine(Json::Array({chosen, row.index, row.line, ToBase64(row.raw), row.aside, row.reason,
                                       row.failed, row.from_csv, row.schema_id})
                              .Dump());
      waiting_->WriteLine(value);
      if (!chosen) continue;
      input.WriteLine(value);
      digest.Write(value);
      ++lines;
    }
    if (lines > 0) {
      output_path_ = StoredOutput(*program_, {input.Flush(), digest.Finish(), lines}, workspace_);
      output_.emplace(OpenSource(*workspace_.files, output_path_));
    }
    waiting_rows_.emplace(OpenSource(*workspace_.files, waiting_->Flush()));
  }

  void TakeOutput(Row& row) {
    std::string line;
    if (!output_->Next(line)) Fail(ErrorCode::kCorrupt, "{} has been cut short", output_path_);
    Json value = Json::Parse(line);
    if (!value.is_null()) {
      RestoreDigits(row.value, value);
      Overwrite(row, row.value, std::move(value));
    } else if (aside_.empty()) {
      MarkFailed(row, program_->name + " printed null, and its step names no side stream with `aside`");
    } else {
      SendAside(row, aside_, program_->name + " printed null for it");
    }
  }

  std::shared_ptr<const Program> program_;
  std::string aside_;
  std::optional<expr::Expression> when_;
  std::vector<int64_t> schema_ids_;
  std::unique_ptr<Rows> rows_;
  Workspace workspace_;

  std::optional<ScratchFile> waiting_;
  std::optional<LineReader> waiting_rows_;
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

Step ParseProgram(const Setting& setting, const Repair::ProgramLoader& load, Programs& programs) {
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
  program->timeout = setting["timeout"] ? setting["timeout"].AsDuration() : std::chrono::seconds(60);
  programs[program->sha256] = program->bytes;

  const std::string aside = setting["aside"] ? ParseStreamName(setting["aside"]) : "";
  Step step{.description =
                fmt::format("run {} {} (sha256 {})", Join(program->run, " "), file, program->sha256)};
  step.wrap = [program, aside](const Step& self, std::unique_ptr<Rows> rows, const Workspace& workspace) {
    return std::make_unique<ProgramRows>(program, aside, self, std::move(rows), workspace);
  };
  return step;
}

}  // namespace weir::repair
