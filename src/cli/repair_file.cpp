#include "cli/repair_file.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "repair/repair.h"

namespace weir::cli {

void AddRepairFile(Json& arguments, const std::string& path) {
  const std::string text = ReadFile(SystemFiles(), path);
  Json programs = Json::Object();
  try {
    repair::Repair::Parse(text, path, [&](const std::string& file, const std::string&) {
      std::string bytes = ReadFile(SystemFiles(), JoinPath(DirectoryName(path), file));
      programs.Set(file, ToBase64(bytes));
      return bytes;
    });
  } catch (const Error&) {
    if (!path.ends_with(".json")) throw;  // That may be a resend, which only the operation can tell.
  }
  arguments.Set("name", path);
  arguments.Set("text", text);
  arguments.Set("programs", std::move(programs));
}

}  // namespace weir::cli
