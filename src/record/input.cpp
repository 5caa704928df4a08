#include "record/input.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weir::record {
namespace {

// Reads start small, for the many small batches, and grow to what a core's cache holds well.
constexpr size_t kFirstReadBytes = 8 << 10;
constexpr size_t kSteadyReadBytes = 256 << 10;

}  // namespace

Input::Input(std::unique_ptr<ByteSource> source) : source_(std::move(source)), buffer_(kPadding, '\0') {}

Input::Input(std::string bytes) : buffer_(std::move(bytes)), end_(buffer_.size()), ended_(true) {
  buffer_.append(kPadding, '\0');
}

std::string Input::Cut(size_t bytes) {
  std::string other;
  if (begin_ != 0 || bytes < end_ / 2) {
    other.reserve(bytes + kPadding);
    other.assign(view().substr(0, bytes));
    Consume(bytes);
    return other;
  }
  // It is cheaper to give the buffer away, and to copy what stays.
  other.reserve(buffer_.capacity());
  other.assign(view().substr(bytes)).append(kPadding, '\0');
  end_ -= bytes;
  buffer_.resize(bytes);
  return std::exchange(buffer_, std::move(other));
}

bool Input::More() {
  if (ended_) return false;
  const size_t kept = end_ - begin_;
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  begin_ = 0;
  end_ = kept;

  // Callers search the window again from its start, so a large one has to grow by a share of itself.
  const size_t least = kept > kFirstReadBytes ? kept / 4 : 1;
  const size_t room = std::max(least, std::clamp<size_t>(total_ * 2, kFirstReadBytes, kSteadyReadBytes));
  if (buffer_.size() < kept + room + kPadding) buffer_.resize(kept + room + kPadding);
  try {
    while (!ended_ && end_ - kept < least) {
      const size_t got = source_->Read(buffer_.data() + end_, kept + room - end_);
      ended_ = got == 0;
      end_ += got;
    }
  } catch (const BadData& bad) {
    damage_ = bad.what();
    ended_ = true;
  }
  buffer_[end_] = '\0';
  total_ += end_ - kept;
  return end_ > kept;
}

std::string_view Input::Want(size_t bytes) {
  while (end_ - begin_ < bytes && More()) {
  }
  return view();
}

void Input::SkipPast(char byte) {
  do {
    const size_t at = view().find(byte);
    if (at != std::string_view::npos) return Consume(at + 1);
    begin_ = end_;
  } while (More());
}

std::string Input::TakeDamage() { return std::exchange(damage_, {}); }

size_t Input::Read(char* buffer, size_t size) {
  if (begin_ < end_) {
    const size_t count = view().copy(buffer, size);
    Consume(count);
    return count;
  }
  if (!damage_.empty()) throw BadData(damage_);
  return ended_ ? 0 : source_->Read(buffer, size);
}

}  // namespace weir::record
