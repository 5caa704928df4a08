#include "cli/command.h"

#include <algorithm>

#include "base/text.h"

namespace weir::cli {
namespace {

std::vector<Command>& CommandTable() {
  static std::vector<Command> commands;
  return commands;
}

}  // namespace

CommandRegistration::CommandRegistration(Command command) {
  std::vector<Command>& table = CommandTable();
  const auto after =
      std::find_if(table.begin(), table.end(), [&](const Command& c) { return c.words > command.words; });
  table.insert(after, std::move(command));
}

const std::vector<Command>& Commands() { return CommandTable(); }

std::string Argument::ValueName() const {
  if (!value_name.empty()) return value_name;
  return type == Type::kInteger ? "N" : "TEXT";
}

std::vector<std::string> FormatsOf(const Command& command) {
  std::vector<std::string> formats = {"text", "json"};
  formats.insert(formats.end(), command.extra_formats.begin(), command.extra_formats.end());
  return formats;
}

std::vector<Argument> SharedOptions(const Command& command) {
  return {{.names = "-c,--config", .help = "The configuration (default: ./weir.yaml)", .value_name = "FILE"},
          {.names = "--format", .help = Join(FormatsOf(command), ", "), .value_name = "FORMAT"},
          {.names = "--server",
           .help = "Work on this server, with the token in WEIR_TOKEN",
           .value_name = "URL"}};
}

}  // namespace weir::cli
