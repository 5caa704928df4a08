#include "http/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/error.h"

namespace weir::http {
namespace {

constexpr size_t kTransferBytes = 64 << 10;

[[noreturn]] void BadTlsFile(std::string_view what, const std::string& path) {
  const unsigned long code = ERR_get_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  Fail(ErrorCode::kInvalid, "Cannot use {} as the TLS {}: {}.", path, what,
       reason != nullptr ? reason : std::generic_category().message(ERR_GET_REASON(code)));
}

}  // namespace

TlsContext LoadTls(const std::string& certificate_path, const std::string& key_path) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  WEIR_CHECK(context != nullptr);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  // A key with a pass phrase must fail, not prompt.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_path.c_str()) != 1) {
    BadTlsFile("certificate", certificate_path);
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    BadTlsFile("key", key_path);
  }
  return context;
}

Stream::Stream(int socket, const TlsContext& tls) : socket_(socket), tls_(nullptr, SSL_free) {
  if (!tls) return;
  tls_.reset(SSL_new(tls.get()));
  WEIR_CHECK(tls_ != nullptr);
  SSL_set_fd(tls_.get(), socket);
  SSL_set_accept_state(tls_.get());
}

bool Stream::Wait(short events, Deadline deadline) const {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) return false;
    pollfd watched{.fd = socket_, .events = events};
    if (poll(&watched, 1, static_cast<int>(std::min<int64_t>(left.count(), 60000))) > 0) return true;
  }
}

short Stream::Blocked(long result, short plain_events) const {
  if (!tls_) return result < 0 && (errno == EAGAIN || errno == EINTR) ? plain_events : short{0};
  const int cause = SSL_get_error(tls_.get(), static_cast<int>(result));
  ERR_clear_error();
  if (cause == SSL_ERROR_WANT_READ) return POLLIN;
  return cause == SSL_ERROR_WANT_WRITE ? POLLOUT : 0;
}

Stream::Outcome Stream::ReadSome(std::string& append_to, Deadline deadline) {
  std::array<char, kTransferBytes> buffer;
  for (;;) {
    const long got = tls_ ? SSL_read(tls_.get(), buffer.data(), buffer.size())
                          : recv(socket_, buffer.data(), buffer.size(), 0);
    if (got > 0) {
      append_to.append(buffer.data(), got);
      return Outcome::kDone;
    }
    const short events = Blocked(got, POLLIN);
    if (events == 0) return Outcome::kClosed;
    if (!Wait(events, deadline)) return Outcome::kTimedOut;
  }
}

Stream::Outcome Stream::WriteSome(std::string_view& bytes, Deadline deadline) {
  const size_t size = std::min(bytes.size(), kTransferBytes);
  for (;;) {
    const long sent = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(size))
                           : send(socket_, bytes.data(), size, MSG_NOSIGNAL);
    if (sent > 0) {
      bytes.remove_prefix(sent);
      return Outcome::kDone;
    }
    const short events = Blocked(sent, POLLOUT);
    if (events == 0) return Outcome::kClosed;
    if (!Wait(events, deadline)) return Outcome::kTimedOut;
  }
}

void Stream::Drain(Deadline deadline) {
  if (tls_) SSL_shutdown(tls_.get());
  ERR_clear_error();
  tls_.reset();
  shutdown(socket_, SHUT_WR);
  std::string discarded;
  while (Deadline::clock::now() < deadline && ReadSome(discarded, deadline) == Outcome::kDone)
    discarded.clear();
}

}  // namespace weir::http
