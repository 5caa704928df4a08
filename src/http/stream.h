#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace weir::http {

using Deadline = std::chrono::steady_clock::time_point;
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// TLS 1.2 or later, from PEM files. Throws Error(kInvalid).
TlsContext LoadTls(const std::string& certificate_path, const std::string& key_path);

// The server's end of a connection, plain or encrypted, on a non-blocking socket that it does not
// own. The first read does the TLS handshake.
class Stream {
 public:
  enum class Outcome { kDone, kClosed, kTimedOut };

  Stream(int socket, const TlsContext& tls);

  Outcome ReadSome(std::string& append_to, Deadline deadline);
  Outcome WriteSome(std::string_view& bytes, Deadline deadline);  // Removes what it wrote.
  // Ends our side, and discards what the client still sends. Closing at once would reset the
  // connection, and the client would never see why it was refused.
  void Drain(Deadline deadline);

 private:
  bool Wait(short events, Deadline deadline) const;
  // What to wait for after a call that moved no bytes; 0 if the connection is over.
  short Blocked(long result, short plain_events) const;

  int socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace weir::http
