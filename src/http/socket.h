#pragma once

#include <optional>
#include <string>
#include <utility>

namespace weir::http {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

struct Listener {
  Descriptor socket;
  std::string address;  // HOST:PORT with the port that was given out, or a path.
  bool local = false;   // A unix socket.
  bool loopback = false;
};

// `address` is HOST:PORT or [IPV6]:PORT; port 0 picks a free one. Clients are turned away until a
// Server takes the listener. Throws Error(kInvalid) or Error(kBusy).
Listener BindTcp(const std::string& address);
bool IsLoopback(const std::string& address);

// Replaces any file at `path`. Whoever may write to its folder may connect.
Listener BindUnix(const std::string& path);

// A name for a unix socket that fits the kernel's 108 bytes however deep its folder lies. It holds
// for this process while the object lives.
class ShortSocketPath {
 public:
  explicit ShortSocketPath(const std::string& path);
  const std::string& str() const { return path_; }

 private:
  Descriptor folder_;
  std::string path_;
};

// Whether a process is listening at `path`.
bool Answers(const std::string& path);

struct Accepted {
  Descriptor socket;  // Non-blocking. Empty if nobody could be accepted.
  std::string peer;
};

Accepted Accept(const Listener& listener);

// The HOST of HOST, HOST:PORT or [HOST]:PORT, in lower case.
std::string HostOf(std::string_view authority);
bool IsIpAddress(const std::string& host);

}  // namespace weir::http
