#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/reference/reference.h"

namespace weir::cli {
namespace {

// What may follow "weir", "weir repair" or "weir repair test".
struct Continuations {
  std::vector<std::string> commands;
  std::vector<std::string> options = {"--help"};
  std::vector<std::string> formats = {"text", "json"};
};

std::map<std::string, Continuations> ContinuationsByWords() {
  std::map<std::string, Continuations> all;
  for (const Command& command : Commands()) {
    std::string words = "weir";
    for (const std::string& word : Split(command.words, ' ')) {
      std::vector<std::string>& known = all[words].commands;
      if (std::find(known.begin(), known.end(), word) == known.end()) known.push_back(word);
      words += " " + word;
    }
    Continuations& next = all[words];
    next.formats = FormatsOf(command);
    for (const std::vector<Argument>& arguments : {command.arguments, SharedOptions(command)}) {
      for (const Argument& argument : arguments) {
        if (argument.is_option()) next.options.push_back(Split(argument.names, ',').back());
      }
    }
  }
  return all;
}

// Each script finds the longest run of typed words that names a command, and offers files if it has nothing
// better.
constexpr const char* kBashCompletions = R"(_weir() {
  local -A commands options formats
@TABLE@  local at=weir word now=${COMP_WORDS[COMP_CWORD]} offers
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ " ${commands[$at]} " != *" $word "* ]] || at+=" $word"
  done
  case ${COMP_WORDS[COMP_CWORD-1]}:$now in
    --format:*) offers=${formats[$at]} ;;
    *:-*) offers=${options[$at]} ;;
    -c:* | --config:*) offers= ;;
    *) offers=${commands[$at]} ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$now")
}
complete -o default -F _weir weir
)";

constexpr const char* kZshCompletions = R"(#compdef weir
local -A weir_commands weir_options weir_formats
@TABLE@local at=weir word offers
for word in "${(@)words[2,CURRENT-1]}"; do
  [[ " ${weir_commands[$at]} " != *" $word "* ]] || at+=" $word"
done
case ${words[CURRENT-1]}:${words[CURRENT]} in
  --format:*) offers=${weir_formats[$at]} ;;
  *:-*) offers=${weir_options[$at]} ;;
  -c:* | --config:*) offers= ;;
  *) offers=${weir_commands[$at]} ;;
esac
if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi
)";

constexpr const char* kFishCompletions = R"(function __weir_at
    set -l at weir
    for word in (commandline -opc)[2..]
        contains -- "$at $word" @KNOWN@; and set at "$at $word"
    end
    test "$at" = "$argv[1]"
end
@TABLE@)";

std::string FishLines(const std::string& words, const Continuations& next) {
  const std::string start = fmt::format("complete -c weir -n '__weir_at \"{}\"'", words);
  std::string lines;
  if (!next.commands.empty()) lines += fmt::format("{} -f -a '{}'\n", start, Join(next.commands, " "));
  for (const std::string& option : next.options) {
    const std::string values =
        option == "--format" ? fmt::format(" -x -a '{}'", Join(next.formats, " ")) : "";
    lines += fmt::format("{} {} {}{}\n", start, option.starts_with("--") ? "-l" : "-s",
                         option.substr(option.find_first_not_of('-')), values);
  }
  return lines;
}

}  // namespace

std::string Completions(std::string_view shell) {
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    Fail(ErrorCode::kInvalid, "there are completions for bash, zsh and fish, not for '{}'", shell);
  std::string table;
  std::vector<std::string> known;
  for (const auto& [words, next] : ContinuationsByWords()) {
    known.push_back("'" + words + "'");
    if (shell == "fish") {
      table += FishLines(words, next);
      continue;
    }
    constexpr const char* kBashLine = "  commands['{0}']='{1}' options['{0}']='{2}' formats['{0}']='{3}'\n";
    constexpr const char* kZshLine =
        "weir_commands+=('{0}' '{1}') weir_options+=('{0}' '{2}') weir_formats+=('{0}' '{3}')\n";
    table += fmt::format(fmt::runtime(shell == "bash" ? kBashLine : kZshLine), words,
                         Join(next.commands, " "), Join(next.options, " "), Join(next.formats, " "));
  }
  const char* script = shell == "bash"  ? kBashCompletions
                       : shell == "zsh" ? kZshCompletions
                                        : kFishCompletions;
  return ReplaceAll(ReplaceAll(script, "@TABLE@", table), "@KNOWN@", Join(known, " "));
}

}  // namespace weir::cli
