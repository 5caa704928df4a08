#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "http/serve.h"
#include "net/subprocess.h"
#include "service/demo_data.h"

namespace weir::cli {
namespace {

std::string OwnProgram() {
  std::string path(4096, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  if (length < 0) Fail(ErrorCode::kIo, "cannot find the weir program itself: {}", std::strerror(errno));
  path.resize(length);
  return path;
}

// Tells the story by running the real commands, and stops if one ends otherwise than the story says.
class Storyteller {
 public:
  Storyteller(std::string folder, bool quiet) : folder_(std::move(folder)), quiet_(quiet) {}

  const std::string& folder() const { return folder_; }
  const Json& steps() const { return steps_; }

  void Tell(std::string_view text) const {
    if (quiet_) return;
    PrintLine();
    for (const std::string& line : Split(text, '\n')) Say("# {}", line);
  }

  void Run(const std::string& command, int expected = kExitFine) {
    const std::string output = Output(command, expected);
    steps_.Push(Json::Object({{"command", "weir " + command}, {"status", expected}, {"output", output}}));
    Show("weir " + command, output);
  }

  Json Ask(const std::string& command) const {
    return Json::Parse(Output(command + " --format json", kExitFine));
  }

  void Cat(const std::string& path) const {
    Show("cat " + path, ReadFile(SystemFiles(), JoinPath(folder_, path)));
  }

 private:
  std::string Output(const std::string& command, int expected) const {
    std::vector<std::string> arguments = Split(command, ' ');
    arguments.insert(arguments.begin(), OwnProgram());
    StringSink output;
    const net::ProcessResult result =
        net::RunProcess({.arguments = arguments, .directory = folder_}, nullptr, output);
    if (result.exit_code != expected) {
      Fail(ErrorCode::kUnavailable, "the demo stopped: `weir {}` exited with {}, not {}\n{}{}", command,
           result.exit_code, expected, output.text, result.errors);
    }
    return output.text + result.errors;
  }

  void Show(const std::string& command, const std::string& output) const {
    if (quiet_) return;
    Say("$ {}", command);
    PrintVerbatim(output);
    std::fflush(stdout);
  }

  std::string folder_;
  bool quiet_;
  Json steps_ = Json::Array();
};

void TellTheBreak(Storyteller& story, const service::DemoFolder& demo) {
  story.Tell(
      "Eight products read `orders`. Weir learns both feeds from a month of history,\nand a normal day goes "
      "straight through.");
  story.Run("learn orders history/orders");
  story.Run("learn customers history/customers");
  story.Run("ingest orders " + demo.normal_orders);
  story.Tell("Without warning, the producer moves `category_code` to `category.code`. Three orders arrive.");
  story.Cat(demo.moved_orders);
  story.Run("ingest orders " + demo.moved_orders, kExitNo);
  story.Tell("A customer arrives too. category_sales joins both feeds, so it waits on both.");
  story.Run("ingest customers " + demo.customer, kExitNo);
  story.Run("status");
}

void TellTheRecovery(Storyteller& story, const service::DemoFolder& demo) {
  story.Tell("Weir drafts the repair, and proves it on the held records.");
  story.Run("repair draft 1 -o repair-1.yaml");
  story.Cat("repair-1.yaml");
  story.Run("repair test 1 repair-1.yaml");
  const Json shadow = story.Ask("incident show 1")["shadow"];
  const std::string approve = fmt::format("approve 1 --sha256 {} --budget ", shadow["sha256"].text());
  story.Tell(
      "A person approves those exact bytes, and how much may be replayed. Too small a budget is refused.");
  story.Run(approve + std::to_string(shadow["backlog"].AsInt() - 1), kExitNo);
  story.Run(approve + shadow["backlog"].text());
  story.Tell("Later orders still come in the new shape, and flow through the repair.");
  story.Run("ingest orders " + demo.later_orders);
  const std::string delivered = "out/category_sales/orders";
  story.Cat(JoinPath(delivered, SystemFiles().List(JoinPath(story.folder(), delivered)).back()));
  story.Run("incident show 1");
  story.Tell(
      fmt::format("It is all in {}. One more file waits there, with another change:\n  cd {}\n  {} ingest "
                  "orders {}",
                  story.folder(), ShellQuote(story.folder()), ShellQuote(OwnProgram()), demo.numeric_orders));
}

void ServeTheBreak(const Storyteller& story, const Invocation& invocation) {
  const std::string token =
      story.Ask("token create demo --role read --role operate --role approve")["token"].text();
  http::Serve(
      JoinPath(story.folder(), "weir.yaml"), invocation.arguments["listen"].text(),
      [&](const std::string& url) {
        const std::string link = fmt::format("{}/#/incidents/1?token={}", url, token);
        story.Tell(
            fmt::format("Finish the incident in the console, and stop the server with Ctrl-C:\n  {}", link));
        if (invocation.json()) {
          PrintVerbatim(
              Json::Object({{"folder", AbsolutePath(story.folder())}, {"url", url}, {"link", link}}).Dump() +
              "\n");
        }
        std::fflush(stdout);
      });
}

int RunDemo(const Invocation& invocation) {
  const service::DemoFolder demo =
      service::WriteDemoFolder(SystemFiles(), invocation.arguments["folder"].text(), SystemClock().Now());
  Storyteller story(demo.path, invocation.json());
  TellTheBreak(story, demo);
  if (invocation.arguments["serve"].BoolOr(false)) {
    ServeTheBreak(story, invocation);
    return kExitFine;
  }
  TellTheRecovery(story, demo);
  if (invocation.json()) {
    PrintJson(Json::Object({{"folder", AbsolutePath(story.folder())},
                            {"incident", story.Ask("incident show 1")},
                            {"steps", story.steps()}}));
  }
  return kExitFine;
}

const CommandRegistration kDemoCommand({
    .words = "demo",
    .help = "Catch, hold, repair and replay one incident, in a new folder to explore",
    .arguments = {{"FOLDER", "A new or empty folder (default: ./weir-demo)"},
                  {"--serve", "Stop at the hold, and serve the console", Argument::Type::kFlag},
                  {"--listen", "With --serve: HOST:PORT (default: 127.0.0.1:8470)"}},
    .run = RunDemo,
});

}  // namespace
}  // namespace weir::cli
