#pragma once

#include <memory>

#include "http/message.h"

namespace weir::http {

// Parses one HTTP/1.x request as its bytes arrive. A malformed one throws a Refusal.
class RequestParser {
 public:
  static constexpr size_t kMaxHeadBytes = 16 << 10;

  // Fills in the head of `request`, and appends the body's bytes to `body`.
  RequestParser(Request& request, std::string& body);
  ~RequestParser();

  // Removes what it used from `input`, and stops after the head. False if it needs more input.
  bool Consume(std::string& input);

  bool head_done() const;
  bool done() const;
  bool keep_alive() const;

 private:
  class Beast;
  std::unique_ptr<Beast> beast_;
  size_t head_bytes_ = 0;
};

}  // namespace weir::http
