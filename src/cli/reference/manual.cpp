#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/reference/reference.h"

namespace weir::cli {
namespace {

constexpr const char* kManualEnd = R"(.SH EXIT STATUS
.TP
.B 0
Fine.
.TP
.B 1
The answer is no: something breaking was found, a product is held, a shadow run failed, an approval was
refused, or a schema is incompatible.
.TP
.B 2
Weir could not run.
.SH ENVIRONMENT
.TP
.B WEIR_TOKEN
The token for \-\-server.
.TP
.B WEIR_CA_FILE
A private certificate authority for \-\-server.
.TP
.B WEIR_USER
The name that the audit trail records, instead of the account's.
.TP
.B WEIR_LOCK_WAIT
How long a writer waits for another; 60s by default.
.SH FILES
.TP
.I ./weir.yaml
The configuration, unless \-c names another.
.TP
.IR /etc/weir/weir.yaml ", " /var/lib/weir
The configuration and the data of weir.service.
.SH SEE ALSO
The manual in
.IR share/doc/weir ,
under the prefix where Weir is installed.
)";

// One line of running text.
std::string Roff(std::string_view text) {
  const std::string escaped = ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + ReplaceAll(ReplaceAll(escaped, "`", ""), "\n", " ");
}

std::string SpellingOf(const Argument& argument) {
  const std::string names = ReplaceAll(argument.names, ",", ", ");
  if (!argument.is_option()) return names + (argument.type == Argument::Type::kList ? "..." : "");
  return argument.type == Argument::Type::kFlag ? names : names + " " + argument.ValueName();
}

std::string ManualEntries(const std::vector<Argument>& arguments) {
  std::string entries;
  for (const Argument& argument : arguments)
    entries += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(SpellingOf(argument)), Roff(argument.help));
  return entries;
}

}  // namespace

std::string ManualPage() {
  std::string page = fmt::format(
      ".TH WEIR 1 \"\" \"{}\" \"User Commands\"\n.ad l\n"
      ".SH NAME\nweir \\- hold data products when an upstream feed changes\n"
      ".SH SYNOPSIS\n.B weir\n.I COMMAND\n.RI [ ARGUMENT ...]\n"
      ".SH DESCRIPTION\n{}\n.SH OPTIONS\nEvery command takes these.\n{}.SH COMMANDS\n",
      Version(), Roff(kAbout), ManualEntries(SharedOptions({})));
  for (const Command& command : Commands()) {
    std::string usage = "weir " + command.words;
    for (const Argument& argument : command.arguments) {
      if (argument.required) usage += " " + SpellingOf(argument);
      if (!argument.required && !argument.is_option()) usage += " [" + SpellingOf(argument) + "]";
    }
    page +=
        fmt::format(".SS \"{}\"\n{}\n{}", Roff(usage), Roff(command.help), ManualEntries(command.arguments));
  }
  return page + kManualEnd;
}

}  // namespace weir::cli
