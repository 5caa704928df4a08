#pragma once

#include <atomic>

#include "http/message.h"
#include "http/socket.h"
#include "http/stream.h"
#include "time/time.h"

namespace weir::http {

// Answers one client's requests in turn, on the thread that calls Serve.
class Connection {
 public:
  Connection(Accepted accepted, bool local, const TlsContext& tls, Duration timeout);

  void Serve(const Handler& handler, const std::atomic<bool>& stopping);

  // The rest is for other threads.
  // Since when it has had no whole request head to work on; nothing while it has one.
  std::optional<Deadline> idle_since() const;
  bool HangUpIfIdle();
  // Makes an upload that is still going on fail. A reply can still be sent.
  void StopReading() const;

  bool local() const { return local_; }

 private:
  class Exchange;

  bool ServeOne(const Handler& handler, const std::atomic<bool>& stopping);
  bool Send(std::string_view bytes);
  void BecomeIdle();
  bool BecomeBusy();  // False if the connection was hung up on first.

  static constexpr Deadline kBusy = Deadline::max();
  static constexpr Deadline kHungUp = Deadline::min();

  Accepted accepted_;
  bool local_;
  Duration timeout_;
  Stream stream_;
  std::string input_;
  std::atomic<Deadline> state_{Deadline::clock::now()};  // One of the two above, or idle since then.
};

// The bytes of a reply. With `head_only`, those of the reply to a HEAD request.
std::string Serialize(const Response& response, bool keep_alive, bool head_only = false);

}  // namespace weir::http
