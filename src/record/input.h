#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace weir::record {

// Bad data, with its cause in words for the user. Readers turn it into an unreadable record, so it
// never leaves this folder.
class BadData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A window on a byte source. The window is followed by a NUL and by kPadding readable bytes. As a
// source itself it gives whatever has not been consumed, so a look at the first bytes costs nothing.
class Input final : public ByteSource {
 public:
  static constexpr size_t kPadding = 64;

  explicit Input(std::unique_ptr<ByteSource> source);
  explicit Input(std::string bytes);

  std::string_view view() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void Consume(size_t bytes) { begin_ += bytes; }

  // Consumes `bytes` and returns them, with room for kPadding more. The window may move.
  std::string Cut(size_t bytes);

  // Extends the window, which may move. False at the end.
  bool More();
  // Extends it to at least `bytes`, if there are as many.
  std::string_view Want(size_t bytes);
  // Drops all up to and including the next `byte`, however far that is.
  void SkipPast(char byte);

  bool ended() const { return ended_; }
  // Why the source ended early, if it threw BadData.
  const std::string& damage() const { return damage_; }
  std::string TakeDamage();

  size_t Read(char* buffer, size_t size) override;

 private:
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t total_ = 0;
  bool ended_ = false;
  std::string damage_;
};

}  // namespace weir::record
