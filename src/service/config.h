#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "base/setting.h"
#include "config/options.h"
#include "store/postgres.h"

namespace weir::service {

// A checked weir.yaml. Feeds and products are parsed here; any other folder parses its own from
// `root`, or from a feed's or product's `setting`.
struct Config {
  std::string path;
  std::string folder;  // Where relative paths start.
  Setting root;
  config::Options options;
  std::optional<store::PostgresOptions> postgres;  // Unset while the control state is in the state folder.
  std::string digest;                              // Of the settings that workers must agree on.
  bool partial = false;                            // See LoadConfigForGate.
};

// Throws Error(kInvalid) with file and line.
Config LoadConfig(FileSystem& files, const std::string& path,
                  const Setting::Environment& environment = ProcessEnvironment());

// The same, with `yaml` in place of what the file says.
Config ParseConfig(FileSystem& files, const std::string& path, std::string_view yaml,
                   const Setting::Environment& environment = ProcessEnvironment());

// Makes a key valid in weir.yaml. Whoever reads the key adds a constant of this type. `check` runs on
// each value of the key whenever the file is loaded, so that a mistake is found before anything runs.
struct KeyRegistration {
  enum class Level { kTop, kFeed, kProduct };
  KeyRegistration(Level level, std::string key,
                  std::function<void(const Setting& value, const Config& config)> check);
};

}  // namespace weir::service
