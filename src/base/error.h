#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace weir {

enum class ErrorCode {
  kInvalid,      // A bad argument, file or setting. The message says where, and what to write instead.
  kNotFound,     // No such feed, product, incident or file.
  kRefused,      // Understood, and the answer is no. Nothing changed.
  kBusy,         // Another process holds what is needed.
  kUnavailable,  // An outside system failed. Trying again may work.
  kIo,           // The disk failed or is full.
  kCorrupt,      // Stored data is damaged, or newer than this program.
};

// The one exception that Weir throws. Its message is shown to the user as it is.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

template <typename... Args>
[[noreturn]] void Fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::vformat(format, fmt::make_format_args(args...)));
}

[[noreturn]] void InvariantFailed(const char* condition, const char* file, int line);

}  // namespace weir

// For Weir's own invariants, in every build. Bad input gets an Error instead.
#define WEIR_CHECK(condition) \
  ((condition) ? void(0) : ::weir::InvariantFailed(#condition, __FILE__, __LINE__))
