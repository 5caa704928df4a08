#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "repair/workspace.h"
#include "time/time.h"

namespace weir::repair {

// A user's program that reads JSON Lines and prints one line for each: an object, or null.
struct Program {
  std::string name;  // Its file's, without folders.
  std::string bytes;
  std::string sha256;
  std::vector<std::string> run;  // The command, to which the stored copy's path is added.
  Duration timeout;
};

// Program files by their SHA-256.
using Programs = std::map<std::string, std::string>;

// Gives the bytes of the program that a step names.
using ProgramLoader = std::function<std::string(const std::string& file, const std::string& sha256)>;

struct ProgramInput {
  std::string path;
  std::string sha256;
  uint64_t lines = 0;
};

// The path of the program's checked output for this input. The program runs only if none is stored.
// Throws Error(kUnavailable) when it fails or prints anything else, and then stores nothing.
std::string StoredOutput(const Program& program, const ProgramInput& input, const Workspace& workspace);

std::string OutputsFolder(const Workspace& workspace);

// A new name in the workspace, for a file that its user removes again.
std::string ScratchPath(const Workspace& workspace);

}  // namespace weir::repair
