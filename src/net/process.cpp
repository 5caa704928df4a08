#include "net/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "base/error.h"

namespace weir::net {
namespace {

constexpr Duration kLongestPoll{100};

void OpenPipe(Descriptor& read_end, Descriptor& write_end) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    Fail(ErrorCode::kUnavailable, "cannot open a pipe: {}", std::generic_category().message(errno));
  }
  read_end.Reset(ends[0]);
  write_end.Reset(ends[1]);
}

std::vector<std::string> EnvironmentFor(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const bool basic = name == "PATH" || name == "HOME" || name == "LANG" || name.starts_with("LC_");
    if ((options.inherit_environment || basic) && !options.environment.contains(name)) {
      entries.emplace_back(text);
    }
  }
  for (const auto& [name, value] : options.environment) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

pid_t Spawn(const ProcessOptions& options, const std::array<Descriptor, 3>& streams) {
  std::vector<std::string> arguments = options.arguments;
  std::vector<std::string> environment = EnvironmentFor(options);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].number(), i);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);  // Or it would keep the state folder's lock.
  if (!options.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t id = 0;
  const int error = posix_spawnp(&id, arguments[0].c_str(), &actions, &attributes,
                                 NullTerminated(arguments).data(), NullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    Fail(ErrorCode::kUnavailable, "cannot start '{}': {}", arguments[0],
         std::generic_category().message(error));
  }
  return id;
}

// Whatever the process as a whole does about SIGPIPE, a closed pipe is only an error here.
ssize_t WriteWithoutSignal(int descriptor, std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t written = write(descriptor, bytes.data(), bytes.size());
  const int error = errno;
  const timespec no_wait{};
  sigtimedwait(&broken_pipe, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return written;
}

// Closes the descriptor at its end. Returns whether there was anything to read.
bool ReadAvailable(Descriptor& from, std::string& into) {
  if (!from.is_open()) return false;
  std::array<char, 65536> buffer;
  const ssize_t size = read(from.number(), buffer.data(), buffer.size());
  if (size > 0) {
    into.append(buffer.data(), size);
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    from.Reset();
  }
  return size > 0;
}

}  // namespace

void Descriptor::Reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

Process::Process(const ProcessOptions& options) : cancel_(options.cancel) {
  if (options.arguments.empty()) Fail(ErrorCode::kInvalid, "a command needs the name of a program");
  std::array<Descriptor, 3> theirs;
  OpenPipe(theirs[0], input_);
  OpenPipe(output_, theirs[1]);
  OpenPipe(error_output_, theirs[2]);
  for (const Descriptor* ours : {&input_, &output_, &error_output_})
    fcntl(ours->number(), F_SETFL, O_NONBLOCK);
  id_ = Spawn(options, theirs);
}

void Process::Pump(std::string_view& input, std::string& output, Deadline deadline) {
  std::array<pollfd, 3> streams = {{{input.empty() ? -1 : input_.number(), POLLOUT, 0},
                                    {output_.number(), POLLIN, 0},
                                    {error_output_.number(), POLLIN, 0}}};
  const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
  poll(streams.data(), streams.size(), static_cast<int>(std::clamp(left, Duration(0), kLongestPoll).count()));

  if (streams[0].revents != 0) {
    const ssize_t written = WriteWithoutSignal(input_.number(), input);
    if (written >= 0) {
      input.remove_prefix(written);
    } else if (errno != EAGAIN && errno != EINTR) {
      input_.Reset();
    }
  }
  if (!input_.is_open()) input = {};
  if (streams[1].revents != 0) ReadAvailable(output_, output);
  if (streams[2].revents != 0) CollectErrors();
}

bool Process::CollectErrors() {
  const bool more = ReadAvailable(error_output_, errors_);
  if (errors_.size() > kErrorBytesKept) errors_.erase(0, errors_.size() - kErrorBytesKept);
  return more;
}

bool Process::Expired(Deadline deadline) const {
  return std::chrono::steady_clock::now() >= deadline || (cancel_ != nullptr && cancel_->load());
}

bool Process::WaitForExit(Deadline deadline) {
  for (Duration pause{1}; !Reap(WNOHANG); pause = std::min(pause * 2, kLongestPoll)) {
    if (Expired(deadline)) return false;
    std::string_view no_input;
    std::string discarded;
    Pump(no_input, discarded, After(pause));
  }
  // Bounded, because a program that it left behind may go on writing.
  for (int reads = 0; reads < 16 && CollectErrors();) ++reads;
  return true;
}

bool Process::Reap(int flags) {
  while (!exit_code_) {
    int status = 0;
    const pid_t done = waitpid(id_, &status, flags);
    if (done == 0) return false;
    if (done == id_) {
      exit_code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (errno != EINTR) {
      exit_code_ = -1;
    }
  }
  return true;
}

void Process::Terminate() {
  if (!exit_code_) kill(-id_, SIGTERM);
}

void Process::Kill() {
  if (exit_code_) return;  // Once it is reaped, its id may be another's.
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);  // It may have left its group.
  Reap(0);
}

}  // namespace weir::net
