#include "cli/command.h"

#include <algorithm>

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

}  // namespace weir::cli
