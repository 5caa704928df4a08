#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"

namespace weir::cli {

enum ExitStatus : int { kExitFine = 0, kExitNo = 1, kExitCouldNotRun = 2 };

struct Argument {
  enum class Type { kText, kInteger, kFlag, kList };
  // "FEED" for a positional; "--budget" or "-o,--output" for an option. Its key in Invocation::arguments
  // is the last name in lower case, without dashes in front and with `_` for those inside.
  std::string names;
  std::string help;
  Type type = Type::kText;
  bool required = false;
  std::string value_name;  // Of an option's value, if not N or TEXT.

  bool is_option() const { return names.starts_with('-'); }
  std::string ValueName() const;
};

struct Invocation {
  Json arguments;           // Those that were given.
  std::string format;       // --format
  std::string config_path;  // -c
  bool config_given = false;
  std::string server;  // --server

  bool json() const { return format == "json"; }
};

struct Command {
  std::string words;  // "repair test"
  std::string help;
  std::vector<Argument> arguments;
  std::vector<std::string> extra_formats;  // Besides text and json.
  // Returns the exit status. An Error that escapes is printed, and exits 1 for kRefused, otherwise 2.
  std::function<int(const Invocation&)> run;
};

// A file of src/cli/commands adds its commands with a constant of this type.
struct CommandRegistration {
  explicit CommandRegistration(Command command);
};

const std::vector<Command>& Commands();
std::vector<std::string> FormatsOf(const Command& command);
std::vector<Argument> SharedOptions(
    const Command& command);  // --config, --format and --server, in that order.

inline constexpr const char* kAbout =
    "Weir lands your feeds, finds what changed in them, and holds only the products that use it.\n"
    "Start with `weir demo`, or with `weir scan FOLDER` on your own files.";
std::string Version();  // "weir 1.2.3"

int Main(int argc, char** argv);

}  // namespace weir::cli
