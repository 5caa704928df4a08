#pragma once

#include <atomic>

#include "http/message.h"

namespace weir::http {

// A request's body in memory. It counts against the server's budget for as long as it lives.
class Body {
 public:
  struct Limits {
    uint64_t bytes;     // Beyond it, as sent or decompressed: 413.
    uint64_t buffered;  // For all bodies together. Beyond it: 429.
  };

  Body(std::atomic<uint64_t>& buffered, const Limits& limits) : buffered_(buffered), limits_(limits) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() { buffered_ -= reserved_; }

  void Receive(const Request& request);  // Undoes any Content-Encoding.
  // Refuses records that nest too deeply, and a compressed file that would unpack past the limit.
  void CheckRecords(const Request& request) const;

  const std::string& bytes() const { return bytes_; }
  std::unique_ptr<ByteSource> Open() const;

 private:
  void Fill(ByteSource& source, std::string_view state);

  std::atomic<uint64_t>& buffered_;
  Limits limits_;
  uint64_t reserved_ = 0;
  std::string bytes_;
};

}  // namespace weir::http
