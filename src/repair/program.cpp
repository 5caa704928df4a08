#include "repair/program.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "net/subprocess.h"

namespace weir::repair {
namespace {

constexpr size_t kMaxOutputLineBytes = 64 << 20;

// Checks each line as it comes, so that a program that prints without end is stopped early.
class CheckedOutput final : public ByteSink {
 public:
  CheckedOutput(const Program& program, uint64_t expected_lines, ByteSink& out)
      : name_(program.name), expected_(expected_lines), out_(out) {}

  void Write(std::string_view bytes) override {
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      line_ += bytes.substr(0, end);
      bytes.remove_prefix(end + 1);
      EndLine();
    }
    line_ += bytes;
    if (line_.size() > kMaxOutputLineBytes)
      Fail(ErrorCode::kUnavailable, "{} printed a line of over 64 MiB", name_);
  }

  void Finish() {
    if (!line_.empty()) EndLine();
    if (lines_ != expected_) FailOnCount(Count(lines_, "line"));
  }

 private:
  [[noreturn]] void FailOnCount(const std::string& printed) const {
    Fail(ErrorCode::kUnavailable,
         "{} printed {} for {}; it must print one line for each, and null for a record that goes aside",
         name_, printed, Count(expected_, "record"));
  }

  void EndLine() {
    if (++lines_ > expected_) FailOnCount("more than " + Count(expected_, "line"));
    std::string problem;
    try {
      const Json value = Json::Parse(line_);
      if (!value.is_object() && !value.is_null())
        problem = fmt::format("it is a JSON {}", Name(value.type()));
    } catch (const Error& error) {
      problem = error.what();
    }
    if (!problem.empty()) {
      Fail(ErrorCode::kUnavailable,
           "line {} that {} printed is no record ({}); other output belongs on stderr", lines_, name_,
           problem);
    }
    line_ += '\n';
    out_.Write(line_);
    line_.clear();
  }

  std::string name_;
  uint64_t expected_;
  ByteSink& out_;
  uint64_t lines_ = 0;
  std::string line_;
};

// Writes the pinned bytes again if anything has changed the copy.
std::string StoredCopy(const Program& program, const Workspace& workspace) {
  FileSystem& files = *workspace.files;
  const std::string folder = AbsolutePath(JoinPath(workspace.directory, "programs/" + program.sha256));
  std::string path = JoinPath(folder, program.name);
  if (!files.Stat(path) || ReadFile(files, path) != program.bytes) {
    MakeDirectories(files, folder);
    FileSink copy(files, ScratchPath(workspace));
    copy.Write(program.bytes);
    copy.CloseAs(path);
  }
  return path;
}

}  // namespace

std::string ScratchPath(const Workspace& workspace) {
  const std::string folder = JoinPath(workspace.directory, "scratch");
  MakeDirectories(*workspace.files, folder);
  return JoinPath(folder, ToHex(RandomBytes(12)));
}

std::string OutputsFolder(const Workspace& workspace) { return JoinPath(workspace.directory, "outputs-v1"); }

std::string StoredOutput(const Program& program, const ProgramInput& input, const Workspace& workspace) {
  FileSystem& files = *workspace.files;
  const std::string folder = OutputsFolder(workspace);
  const std::string key = Sha256Hex(Json::Array({program.sha256, program.run, input.sha256}).Dump());
  std::string path = JoinPath(folder, key + ".jsonl");
  if (files.Stat(path)) return path;

  const std::string copy = StoredCopy(program, workspace);
  net::ProcessOptions options{.arguments = program.run,
                              .directory = DirectoryName(copy),
                              .inherit_environment = false,
                              .timeout = program.timeout};
  options.arguments.push_back(copy);
  FileSink stored(files, ScratchPath(workspace));
  CheckedOutput output(program, input.lines, stored);
  const net::ProcessResult result = net::RunProcess(options, OpenSource(files, input.path).get(), output);
  if (result.timed_out) {
    Fail(ErrorCode::kUnavailable, "{} was stopped after {}; raise the step's `timeout` if it needs longer",
         program.name, FormatDuration(program.timeout));
  }
  if (!result.ok()) {
    Fail(ErrorCode::kUnavailable, "{} ended with status {}{}{}", program.name, result.exit_code,
         result.errors.empty() ? "" : ": ", Trim(result.errors));
  }
  output.Finish();
  MakeDirectories(files, folder);
  stored.CloseAs(path);
  return path;
}

}  // namespace weir::repair
