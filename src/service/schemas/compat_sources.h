#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/compat.h"
#include "schema/registry.h"

namespace weir::service {

struct CompatRequest {
  // Schema files, oldest first, or as many folders, whose files are paired by name.
  std::vector<std::string> paths;
  std::string subject;  // Its versions come before the files.
  std::optional<schema::RegistryOptions> registry;
  std::optional<schema::Mode> mode;  // Without one, the subject's level, or else BACKWARD.
  std::optional<schema::Language> language;
  std::vector<std::string> include_folders;
  std::string message;
};

// From the arguments of `weir compat`. `config_path` is read, if it exists, for the registry.
CompatRequest ReadCompatRequest(const Json& arguments, FileSystem& files, const std::string& config_path);
std::optional<schema::Language> LanguageArgument(const Json& type);  // Nothing for null.

// What a request compares.
struct CompatSources {
  schema::Mode mode;
  std::vector<std::vector<schema::Source>> lineups;  // Each is oldest first, and at least two long.
  bool subject_unchecked = false;                    // The subject's level is NONE.
  std::vector<std::string> notes;
};

CompatSources GatherSources(const CompatRequest& request, FileSystem& files);

}  // namespace weir::service
