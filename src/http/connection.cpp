#include "http/connection.h"

#include <sys/socket.h>

#include <algorithm>

#include "base/text.h"
#include "http/request_parser.h"

namespace weir::http {
namespace {

constexpr Duration kKeepAlive = std::chrono::seconds(75);
constexpr uint64_t kSlowestBytesPerSecond = 8 << 10;

// A transfer may pause for `timeout`, and fall that far behind the slowest rate.
class Pace {
 public:
  explicit Pace(Duration timeout) : timeout_(timeout), deadline_(Deadline::clock::now() + timeout) {}

  Deadline deadline() const { return deadline_; }
  void Moved(size_t bytes) {
    const std::chrono::microseconds earned(bytes * 1000000 / kSlowestBytesPerSecond);
    deadline_ = std::min(deadline_ + earned, Deadline::clock::now() + timeout_);
  }

 private:
  Duration timeout_;
  Deadline deadline_;
};

}  // namespace

// One request, whose body is read as the handler asks for it.
class Connection::Exchange final : public ByteSource {
 public:
  explicit Exchange(Connection& connection)
      : request{.body = this, .local = connection.local_, .peer = connection.accepted_.peer},
        connection_(connection),
        parser_(request, body_) {}

  // False if the client went away.
  bool ReadHead() {
    const Deadline deadline = Deadline::clock::now() + connection_.timeout_;
    while (!parser_.head_done()) {
      if (parser_.Consume(connection_.input_)) continue;
      const Stream::Outcome outcome = connection_.stream_.ReadSome(connection_.input_, deadline);
      if (outcome == Stream::Outcome::kClosed) return false;
      if (outcome == Stream::Outcome::kTimedOut) {
        throw Refusal(408, fmt::format("The request's headers took more than {} to arrive.",
                                       FormatDuration(connection_.timeout_)));
      }
    }
    if (!request.target.starts_with('/')) throw Refusal(400, "The request's path must start with /.");
    return true;
  }

  size_t Read(char* buffer, size_t size) override {
    while (consumed_ == body_.size() && !parser_.done()) {
      body_.clear();
      consumed_ = 0;
      if (!parser_.Consume(connection_.input_)) ReceiveBody();
    }
    const size_t copied = body_.copy(buffer, size, consumed_);
    consumed_ += copied;
    return copied;
  }

  bool reusable() const { return parser_.done() && parser_.keep_alive(); }

  Request request;

 private:
  void ReceiveBody() {
    if (!pace_) {
      if (ToLower(request.Header("expect").value_or("")) == "100-continue") {
        connection_.Send("HTTP/1.1 100 Continue\r\n\r\n");
      }
      pace_.emplace(connection_.timeout_);
    }
    std::string& input = connection_.input_;
    const size_t before = input.size();
    const Stream::Outcome outcome = connection_.stream_.ReadSome(input, pace_->deadline());
    if (outcome == Stream::Outcome::kClosed) {
      throw Refusal(400, "The request's body ended early. Nothing of it was kept; send it again.");
    }
    if (outcome == Stream::Outcome::kTimedOut) {
      throw Refusal(408, "The request's body arrived too slowly. Nothing of it was kept; send it again.");
    }
    pace_->Moved(input.size() - before);
  }

  Connection& connection_;
  std::string body_;
  size_t consumed_ = 0;
  RequestParser parser_;
  std::optional<Pace> pace_;
};

Connection::Connection(Accepted accepted, bool local, const TlsContext& tls, Duration timeout)
    : accepted_(std::move(accepted)),
      local_(local),
      timeout_(timeout),
      stream_(accepted_.socket.get(), tls) {}

void Connection::Serve(const Handler& handler, const std::atomic<bool>& stopping) {
  for (Duration patience = timeout_;; patience = kKeepAlive) {
    if (input_.empty() &&
        stream_.ReadSome(input_, Deadline::clock::now() + patience) != Stream::Outcome::kDone)
      break;
    const bool again = ServeOne(handler, stopping);
    BecomeIdle();
    if (again) continue;
    stream_.Drain(Deadline::clock::now() + timeout_);
    break;
  }
  shutdown(accepted_.socket.get(), SHUT_RDWR);
}

bool Connection::ServeOne(const Handler& handler, const std::atomic<bool>& stopping) {
  Exchange exchange(*this);
  Response response;
  bool understood = false;
  try {
    if (!exchange.ReadHead() || !BecomeBusy()) return false;
    understood = true;
    response = handler(exchange.request);
  } catch (const std::exception& error) {
    response = ErrorResponse(error);
  }
  const bool keep_alive = understood && exchange.reusable() && !stopping;
  return Send(Serialize(response, keep_alive, exchange.request.method == "HEAD")) && keep_alive;
}

bool Connection::Send(std::string_view bytes) {
  Pace pace(timeout_);
  while (!bytes.empty()) {
    const size_t before = bytes.size();
    if (stream_.WriteSome(bytes, pace.deadline()) != Stream::Outcome::kDone) return false;
    pace.Moved(before - bytes.size());
  }
  return true;
}

void Connection::BecomeIdle() {
  if (state_.load() == kBusy) state_ = Deadline::clock::now();
}

bool Connection::BecomeBusy() {
  Deadline seen = state_;
  return seen != kHungUp && state_.compare_exchange_strong(seen, kBusy);
}

std::optional<Deadline> Connection::idle_since() const {
  const Deadline seen = state_;
  return seen == kBusy || seen == kHungUp ? std::nullopt : std::optional(seen);
}

bool Connection::HangUpIfIdle() {
  auto seen = idle_since();
  if (!seen || !state_.compare_exchange_strong(*seen, kHungUp)) return false;
  shutdown(accepted_.socket.get(), SHUT_RDWR);
  return true;
}

void Connection::StopReading() const { shutdown(accepted_.socket.get(), SHUT_RD); }

std::string Serialize(const Response& response, bool keep_alive, bool head_only) {
  std::string out = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Length: {}\r\nConnection: {}\r\nX-Content-Type-Options: nosniff\r\n"
      "X-Frame-Options: DENY\r\nCross-Origin-Resource-Policy: same-origin\r\n",
      response.status, StatusText(response.status), response.body.size(),
      keep_alive ? "keep-alive" : "close");
  if (!response.content_type.empty()) out += fmt::format("Content-Type: {}\r\n", response.content_type);
  bool cache_rule = false;
  for (const auto& [name, value] : response.headers) {
    if (net::IsValidHeader(name, value)) out += fmt::format("{}: {}\r\n", name, value);
    cache_rule = cache_rule || name == "Cache-Control";
  }
  out += cache_rule ? "\r\n" : "Cache-Control: no-store\r\n\r\n";
  if (!head_only) out += response.body;
  return out;
}

}  // namespace weir::http
