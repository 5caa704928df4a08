#include "repair/scratch_file.h"

#include "base/error.h"
#include "repair/program.h"

namespace weir::repair {

ScratchFile::ScratchFile(const Workspace& workspace)
    : files_(*workspace.files),
      path_(ScratchPath(workspace)),
      file_(files_.Open(path_, FileSystem::Mode::kReplace)) {}

ScratchFile::~ScratchFile() {
  try {
    files_.Remove(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a leftover costs only its space.
  }
}

void ScratchFile::WriteLine(std::string_view line) {
  buffer_.append(line).push_back('\n');
  if (buffer_.size() >= 256 << 10) Flush();
}

const std::string& ScratchFile::Flush() {
  file_->WriteAt(size_, buffer_);
  size_ += buffer_.size();
  buffer_.clear();
  return path_;
}

}  // namespace weir::repair
