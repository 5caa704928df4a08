#include "http/serve.h"

#include <sys/resource.h>

#include <csignal>

#include "http/api.h"
#include "http/remote.h"
#include "http/server.h"
#include "service/serve/event_log.h"

namespace weir::http {
namespace {

using service::LogEvent;
using service::LogLevel;

constexpr time_t kShutdownGraceSeconds = 20;  // Kubernetes waits 30.
constexpr Duration kStateLockPatience = std::chrono::seconds(60);

sigset_t SignalSet(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

void RaiseFileLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::shared_ptr<FileLock> WaitForStateLock(const service::Config& config) {
  constexpr Duration kPause(50);
  for (Duration waited(0); waited < kStateLockPatience; waited += kPause) {
    if (auto lock = service::Workspace::TryLock(config)) return lock;
    if (Answers(SocketPath(config.options.state.root)))
      Fail(ErrorCode::kBusy, "another `weir serve` owns {} already", config.options.state.root);
    std::this_thread::sleep_for(kPause);
  }
  Fail(ErrorCode::kBusy, "another weir is writing to {}; start the server when it has ended",
       config.options.state.root);
}

TlsContext TlsOf(const service::ServerOptions& options) {
  return options.tls_certificate.empty() ? nullptr : LoadTls(options.tls_certificate, options.tls_key);
}

// Everything that runs. Members stop in reverse order: requests first, then the workers.
class RunningService {
 public:
  RunningService(const service::Config& config, const std::string& listen)
      : host_(config, WaitForStateLock(config)) {
    const service::ServerOptions options = host_.Borrow().options();
    const std::string address = listen.empty() ? options.listen : listen;
    const bool loopback = IsLoopback(address);
    if (!loopback && !host_.Borrow().workspace().tables().tokens.AnyCreated()) {
      Fail(ErrorCode::kInvalid,
           "{} can be reached from other machines, and there are no tokens. First: weir token create NAME "
           "--role ROLE",
           address);
    }
    const TlsContext tls = TlsOf(options);
    encrypted_ = tls != nullptr;
    std::vector<Listener> listeners;
    listeners.push_back(BindTcp(address));
    listeners.push_back(BindUnix(SocketPath(config.options.state.root)));
    url_ = (encrypted_ ? "https://" : "http://") + listeners.front().address;
    if (!loopback && !encrypted_) {
      LogEvent(LogLevel::kWarning, "no_tls",
               "Tokens and records cross the network unencrypted. Set server.tls, unless a proxy in front "
               "does TLS");
    }
    api_.emplace(host_, loopback, [this] { Reload(); });
    const std::scoped_lock lock(reloading_);
    host_.Start(url_);
    server_.emplace(std::move(listeners), tls, options.limits,
                    [this](const Request& request) { return api_->Answer(request); });
  }

  const std::string& url() const { return url_; }

  void Reload() {
    const std::scoped_lock lock(reloading_);
    try {
      TlsContext tls;
      host_.Reload([&](const service::ServerOptions& options) {
        tls = TlsOf(options);
        if (encrypted_ != (tls != nullptr))
          Fail(ErrorCode::kInvalid, "turning TLS on or off takes a restart");
      });
      server_->Reconfigure(tls, host_.Borrow().options().limits);
    } catch (const Error& error) {
      const std::string message = fmt::format("the old configuration stays in force: {}", error.what());
      LogEvent(LogLevel::kError, "reload_failed", message);
      throw Error(error.code(), message);
    }
    LogEvent(LogLevel::kInfo, "reloaded", "The configuration was read again");
  }

 private:
  service::Host host_;
  std::string url_;
  bool encrypted_ = false;
  std::mutex reloading_;
  std::optional<Api> api_;
  std::optional<Server> server_;
};

// All state is safe against a kill, so a sink that hangs need not keep the process.
void ExitIfStoppingDrags() {
  std::thread([] {
    const sigset_t again = SignalSet({SIGTERM, SIGINT});
    const timespec grace{.tv_sec = kShutdownGraceSeconds};
    sigtimedwait(&again, nullptr, &grace);
    LogEvent(LogLevel::kWarning, "stopped",
             "Stopped without waiting for the work under way; the next start takes it up");
    std::_Exit(0);
  }).detach();
}

}  // namespace

void Serve(const std::string& config_path, const std::string& listen,
           const std::function<void(const std::string&)>& ready) {
  const service::Config config = service::LoadConfig(SystemFiles(), config_path);
  const sigset_t signals = SignalSet({SIGTERM, SIGINT, SIGHUP});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  RaiseFileLimit();
  {
    RunningService service(config, listen);
    LogEvent(LogLevel::kInfo, "listening", "Listening on " + service.url(),
             Json::Object({{"url", service.url()}, {"state", config.options.state.root}}));
    ready(service.url());
    for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
      try {
        service.Reload();
      } catch (const Error&) {
        continue;  // It is logged, and nobody else is waiting for the answer.
      }
    }
    LogEvent(LogLevel::kInfo, "stopping", "Finishing the work under way");
    ExitIfStoppingDrags();
    SystemFiles().Remove(SocketPath(config.options.state.root));
  }
  LogEvent(LogLevel::kInfo, "stopped", "Stopped");
}

}  // namespace weir::http
