#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr const char* kExitStatuses = "Exit status: 0 fine, 1 the answer is no, 2 could not run.";

struct BoundCommand {
  const Command* command;
  CLI::App* parser;
  std::vector<CLI::Option*> options;  // One for each of its arguments.
};

std::string KeyOf(const Argument& argument) {
  const std::string name = ToLower(Split(argument.names, ',').back());
  return ReplaceAll(name.substr(name.find_first_not_of('-')), "-", "_");
}

void AddSharedOptions(CLI::App& parser, Invocation& invocation, const Command& command) {
  const std::array targets = {&invocation.config_path, &invocation.format, &invocation.server};
  const std::vector<Argument> options = SharedOptions(command);
  for (size_t i = 0; i < options.size(); ++i)
    parser.add_option(options[i].names, *targets.at(i), options[i].help)->type_name(options[i].ValueName());
}

CLI::Option* AddArgument(CLI::App& parser, const Argument& argument) {
  if (argument.type == Argument::Type::kFlag) return parser.add_flag(argument.names, argument.help);
  CLI::Option* option =
      parser.add_option(argument.names)->description(argument.help)->required(argument.required);
  if (!argument.is_option()) {
    if (argument.type == Argument::Type::kList) option->expected(1, -1)->allow_extra_args();
    return option;
  }
  if (argument.type == Argument::Type::kList) option->take_all();
  return option->type_name(argument.ValueName());
}

CLI::App* ParserFor(CLI::App& root, const Command& command) {
  CLI::App* parser = &root;
  for (const std::string& word : Split(command.words, ' ')) {
    const auto known =
        parser->get_subcommands([&](const CLI::App* child) { return child->get_name() == word; });
    parser = known.empty() ? parser->add_subcommand(word) : known.front();
    parser->require_subcommand(0, 1);
  }
  parser->description(command.help);
  if (CLI::App* group = parser->get_parent(); group != &root) {
    const std::string listed = group->get_description();
    group->description(listed + (listed.empty() ? "" : ", ") + parser->get_name());
  }
  return parser;
}

Json ValueOf(const Argument& argument, const CLI::Option& option) {
  if (argument.type == Argument::Type::kFlag) return true;
  if (argument.type == Argument::Type::kList) return option.results();
  if (option.results().size() > 1) Fail(ErrorCode::kInvalid, "give {} once", option.get_name());
  const std::string& text = option.results().front();
  if (argument.type == Argument::Type::kText) return text;
  const std::optional<int64_t> number = ParseInt(text);
  if (!number) Fail(ErrorCode::kInvalid, "{} takes a whole number, not '{}'", option.get_name(), text);
  return *number;
}

int RunBound(const BoundCommand& bound, Invocation& invocation) {
  const Command& command = *bound.command;
  const std::vector<std::string> formats = FormatsOf(command);
  if (std::find(formats.begin(), formats.end(), invocation.format) == formats.end()) {
    Fail(ErrorCode::kInvalid, "--format takes {}, not '{}'", Join(formats, ", "), invocation.format);
  }
  invocation.config_given = !invocation.config_path.empty();
  if (!invocation.config_given) invocation.config_path = "weir.yaml";
  for (size_t i = 0; i < bound.options.size(); ++i) {
    if (bound.options[i]->count() == 0) continue;
    invocation.arguments.Set(KeyOf(command.arguments[i]), ValueOf(command.arguments[i], *bound.options[i]));
  }
  return command.run(invocation);
}

// The words of the deepest command that the line got to, such as "weir repair".
std::string WordsReached(const CLI::App& root) {
  std::string words = "weir";
  for (const CLI::App* at = &root; !at->get_subcommands().empty();) {
    at = at->get_subcommands().front();
    words += " " + at->get_name();
  }
  return words;
}

// If the line stopped at a word that is none of the commands which may stand there.
void RefuseUnknownCommand(const CLI::App& root) {
  const CLI::App* reached = &root;
  std::string words = "weir";
  while (reached->remaining().empty() && !reached->get_subcommands().empty()) {
    reached = reached->get_subcommands().front();
    words += " " + reached->get_name();
  }
  const std::vector<std::string> left = reached->remaining();
  if (reached->get_subcommands({}).empty() || left.empty() || left.front().starts_with('-')) return;
  std::map<std::string, std::string> by_word;  // A command's later words may be all that was typed.
  for (const Command& command : Commands()) {
    const std::string whole = "weir " + command.words;
    if (!whole.starts_with(words + " ")) continue;
    const std::vector<std::string> rest = Split(whole.substr(words.size() + 1), ' ');
    by_word[rest.front()] = words + " " + rest.front();
    by_word.try_emplace(rest.back(), whole);
  }
  std::vector<std::string> known;
  known.reserve(by_word.size());
  for (const auto& [word, command] : by_word) known.push_back(word);
  const std::string nearest = Nearest(left.front(), known);
  Fail(ErrorCode::kInvalid, "there is no command `{} {}`{} `{} --help` lists them", words, left.front(),
       nearest.empty() ? "." : fmt::format("; did you mean `{}`?", by_word[nearest]), words);
}

int ParseAndRun(int argc, char** argv, Invocation& invocation) {
  CLI::App root(kAbout, "weir");
  root.set_version_flag("--version", Version());
  root.require_subcommand(0, 1)->footer(kExitStatuses);
  AddSharedOptions(root, invocation, {});

  std::vector<BoundCommand> commands;
  for (const Command& command : Commands()) {
    BoundCommand& bound = commands.emplace_back(BoundCommand{&command, ParserFor(root, command), {}});
    for (const Argument& argument : command.arguments)
      bound.options.push_back(AddArgument(*bound.parser, argument));
    AddSharedOptions(*bound.parser, invocation, command);
  }

  try {
    root.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return root.exit(error);
    RefuseUnknownCommand(root);
    // CLI11 lists the words that it did not expect backwards.
    const std::string problem = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr
                                    ? "did not expect " + Join(root.remaining(/*recurse=*/true), " ")
                                    : error.what();
    Fail(ErrorCode::kInvalid, "{}. See `{} --help`", problem, WordsReached(root));
  }
  for (const BoundCommand& bound : commands) {
    if ("weir " + bound.command->words == WordsReached(root)) return RunBound(bound, invocation);
  }
  std::fputs(root.help().c_str(), stderr);
  return kExitCouldNotRun;
}

}  // namespace

std::string Version() { return "weir " WEIR_VERSION; }

int Main(int argc, char** argv) {
  // A closed pipe and a file size limit are reported as errors, like any other failed write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Invocation invocation{.arguments = Json::Object(), .format = "text"};
  try {
    const int status = ParseAndRun(argc, argv, invocation);
    if (std::fflush(stdout) != 0 && errno != EPIPE) Fail(ErrorCode::kIo, "cannot write to standard output");
    return status;
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    std::string prefix = "weir: ";
    for (const std::string& line : Split(failure.what(), '\n')) PrintNote(std::exchange(prefix, "") + line);
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error == nullptr || error->code() != ErrorCode::kRefused) return kExitCouldNotRun;
    if (invocation.json()) PrintJson(Json::Object({{"refused", true}, {"error", failure.what()}}));
    return kExitNo;
  }
}

}  // namespace weir::cli
