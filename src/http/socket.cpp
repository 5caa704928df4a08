#include "http/socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::http {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Resolved ResolveListenAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : ParseInt(address.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535 || HostOf(address).empty()) {
    Fail(ErrorCode::kInvalid, "Cannot listen on `{}`: write HOST:PORT, like 127.0.0.1:8470.", address);
  }
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  // Every client tries 127.0.0.1 for this name; not every one tries ::1.
  const std::string host = HostOf(address) == "localhost" ? "127.0.0.1" : HostOf(address);
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(*port).c_str(), &hints, &found); code != 0) {
    Fail(ErrorCode::kInvalid, "Cannot listen on {}: {}.", address, gai_strerror(code));
  }
  return {found, freeaddrinfo};
}

std::string FormatSocketAddress(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  if (address->sa_family == AF_INET6) return fmt::format("[{}]:{}", host.data(), port.data());
  return fmt::format("{}:{}", host.data(), port.data());
}

bool IsLoopbackAddress(const addrinfo& address) {
  const std::string text = FormatSocketAddress(address.ai_addr, address.ai_addrlen);
  return text.starts_with("127.") || text.starts_with("[::1]");
}

[[noreturn]] void CannotListen(const std::string& address) {
  const int cause = errno;
  Fail(cause == EADDRINUSE ? ErrorCode::kBusy : ErrorCode::kInvalid, "Cannot listen on {}: {}.", address,
       std::generic_category().message(cause));
}

void TurnOn(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

sockaddr_un UnixAddress(const ShortSocketPath& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.str().copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool IsLoopback(const std::string& address) { return IsLoopbackAddress(*ResolveListenAddress(address)); }

Listener BindTcp(const std::string& address) {
  const Resolved resolved = ResolveListenAddress(address);
  Listener listener{.socket = Descriptor(socket(resolved->ai_family, SOCK_STREAM | kSocketFlags, 0)),
                    .loopback = IsLoopbackAddress(*resolved)};
  if (!listener.socket) CannotListen(address);
  TurnOn(listener.socket.get(), SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener.socket.get(), resolved->ai_addr, resolved->ai_addrlen) != 0) CannotListen(address);
  getsockname(listener.socket.get(), resolved->ai_addr, &resolved->ai_addrlen);
  listener.address = FormatSocketAddress(resolved->ai_addr, resolved->ai_addrlen);
  return listener;
}

ShortSocketPath::ShortSocketPath(const std::string& path) : path_(path) {
  if (path.size() < sizeof(sockaddr_un::sun_path)) return;
  folder_ = Descriptor(open(DirectoryName(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  path_ = fmt::format("/proc/self/fd/{}/{}", folder_.get(), BaseName(path));
}

Listener BindUnix(const std::string& path) {
  Listener listener{
      .socket = Descriptor(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0)), .address = path, .local = true};
  const ShortSocketPath short_path(path);
  const sockaddr_un address = UnixAddress(short_path);
  unlink(path.c_str());
  struct stat folder{};
  if (!listener.socket || stat(DirectoryName(path).c_str(), &folder) != 0 ||
      bind(listener.socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    CannotListen(path);
  }
  // Connecting takes write permission on the socket. Nobody can connect yet, so there is no race.
  const bool same_group = chown(path.c_str(), static_cast<uid_t>(-1), folder.st_gid) == 0;
  if (chmod(path.c_str(), S_IRUSR | S_IWUSR | (same_group ? folder.st_mode & S_IWGRP : 0)) != 0)
    CannotListen(path);
  return listener;
}

bool Answers(const std::string& path) {
  const ShortSocketPath short_path(path);
  const sockaddr_un address = UnixAddress(short_path);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Accepted Accept(const Listener& listener) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  auto* address = reinterpret_cast<sockaddr*>(&peer);
  Accepted accepted{.socket = Descriptor(accept4(listener.socket.get(), address, &size, kSocketFlags)),
                    .peer = "local"};
  if (accepted.socket && !listener.local) {
    TurnOn(accepted.socket.get(), IPPROTO_TCP, TCP_NODELAY);
    accepted.peer = FormatSocketAddress(address, size);
  }
  return accepted;
}

std::string HostOf(std::string_view authority) {
  if (authority.starts_with('[')) return ToLower(authority.substr(1, authority.find(']') - 1));
  return ToLower(authority.substr(0, authority.find(':')));
}

bool IsIpAddress(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

}  // namespace weir::http
