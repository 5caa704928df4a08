#include "cli/session.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "http/remote.h"
#include "service/gate_config.h"
#include "service/operation.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::cli {
namespace {

// WEIR_USER names the person behind a shared account.
std::string UserName() {
  for (const char* variable : {"WEIR_USER", "SUDO_USER"}) {
    if (const char* name = std::getenv(variable); name != nullptr && *name != '\0') return name;
  }
  const passwd* account = getpwuid(geteuid());
  return account != nullptr ? account->pw_name : fmt::format("user {}", geteuid());
}

Duration LockPatience() {
  const char* setting = std::getenv("WEIR_LOCK_WAIT");
  const std::optional<Duration> patience = ParseDuration(setting != nullptr ? setting : "60s");
  if (!patience) Fail(ErrorCode::kInvalid, "WEIR_LOCK_WAIT takes a duration such as 0s or 5m");
  return *patience;
}

std::string VariableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The server would read its own standard input, or its own descriptors.
void RefusePipes(const Json& paths) {
  for (const Json& path : paths.items()) {
    if (path.text() != "-" && !path.text().starts_with("/dev/") && !path.text().starts_with("/proc/"))
      continue;
    Fail(ErrorCode::kInvalid, "the running `weir serve` cannot read {}; save it to a file first",
         path.text());
  }
}

}  // namespace

Session::Session(const Invocation& invocation) : invocation_(invocation) {}

Session::~Session() {
  if (!wrote_) return;
  for (const auto phase : {service::Task::Phase::kFollowUp, service::Task::Phase::kTell}) {
    for (const std::string& problem : service::RunTasks(*workspace_, phase))
      PrintNote("weir: warning: " + problem);
  }
}

void Session::Open(bool writes, bool only_gate) {
  if (remote_ || (workspace_ && (workspace_->lock() || !writes))) return;
  if (!local()) {
    remote_ =
        http::Remote::At(invocation_.server, VariableOrEmpty("WEIR_TOKEN"), VariableOrEmpty("WEIR_CA_FILE"));
    return;
  }
  const service::Config config = only_gate
                                     ? service::LoadConfigForGate(SystemFiles(), invocation_.config_path)
                                     : service::LoadConfig(SystemFiles(), invocation_.config_path);
  constexpr Duration kPause(20);
  std::shared_ptr<FileLock> lock = service::Workspace::TryLock(config);
  for (Duration waited(0); !lock; waited += kPause) {
    remote_ = http::Remote::Owner(config.options.state.root, UserName());
    if (remote_) return;
    if (!writes) break;
    if (waited >= LockPatience()) {
      Fail(ErrorCode::kBusy,
           "another weir is writing to {}, so nothing was done. Try again, or wait longer with "
           "WEIR_LOCK_WAIT=10m",
           config.options.state.root);
    }
    if (waited == std::chrono::seconds(1))
      PrintNote(fmt::format("Waiting for another weir to finish with {}", config.options.state.root));
    std::this_thread::sleep_for(kPause);
    lock = service::Workspace::TryLock(config);
  }
  // A configuration with parts left out must not be the one that recovers from a crash.
  workspace_ = std::make_unique<service::Workspace>(config, config.partial ? nullptr : lock);
}

Json Session::Call(std::string_view operation, const Json& arguments, ByteSource* body) {
  const bool writes = service::FindOperation(operation).writes();
  Open(writes, operation == "gate");
  if (remote_) {
    RefusePipes(arguments["paths"]);
    return remote_->Call(operation, arguments, body);
  }
  wrote_ |= writes;
  return service::Run(*workspace_, operation, arguments, {.name = UserName(), .may_run_programs = true},
                      body);
}

Json Session::Reload() {
  Open(false);
  if (!remote_)
    Fail(ErrorCode::kNotFound,
         "no `weir serve` is running on this state folder; other commands read the configuration each time");
  return remote_->Reload();
}

std::string Session::Command(std::string_view command) const {
  std::string full(command);
  if (invocation_.config_given) full += " -c " + ShellQuote(invocation_.config_path);
  if (!local()) full += " --server " + ShellQuote(invocation_.server);
  return full;
}

void PrintResult(const Invocation& invocation, const Json& result, const std::function<void()>& print_text) {
  if (invocation.json()) {
    PrintJson(result);
  } else {
    print_text();
  }
}

std::function<int(const Invocation&)> CallAndPrint(
    std::string operation, std::function<void(const Json&, const Session&)> print_text,
    std::function<int(const Json&)> status) {
  return [operation = std::move(operation), print_text = std::move(print_text),
          status = std::move(status)](const Invocation& invocation) {
    Session session(invocation);
    const Json result = session.Call(operation);
    PrintResult(invocation, result, [&] { print_text(result, session); });
    return status ? status(result) : kExitFine;
  };
}

}  // namespace weir::cli
