#include "profile/archive.h"

#include <bit>
#include <cstring>

#include "base/error.h"

namespace weir::profile {
namespace {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

[[noreturn]] void FailCutShort() {
  Fail(ErrorCode::kCorrupt, "the stored baseline is damaged: it ends early");
}

}  // namespace

void Archive::Raw(void* data, size_t size) {
  if (!reading_) {
    output_.append(static_cast<const char*>(data), size);
    return;
  }
  if (input_.size() < size) FailCutShort();
  std::memcpy(data, input_.data(), size);
  input_.remove_prefix(size);
}

void Archive::Varint(uint64_t& value) {
  if (!reading_) {
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7) output_.push_back(static_cast<char>(rest | 0x80));
    output_.push_back(static_cast<char>(rest));
    return;
  }
  value = 0;
  for (int shift = 0;; shift += 7) {
    if (input_.empty() || shift > 63) FailCutShort();
    const auto byte = static_cast<uint8_t>(input_.front());
    input_.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return;
  }
}

size_t Archive::Length(size_t length) {
  uint64_t wide = length;
  Varint(wide);
  if (reading_ && wide > input_.size()) FailCutShort();
  return wide;
}

void Archive::Move(std::string& text) {
  text.resize(Length(text.size()));
  Raw(text.data(), text.size());
}

void Archive::Move(FieldPath& path) {
  std::string text = path.str();
  Move(text);
  if (reading_) path = text.empty() ? FieldPath() : FieldPath::Parse(text);
}

void Archive::Move(Time& time) {
  int64_t millis = ToMillis(time);
  Move(millis);
  time = FromMillis(millis);
}

}  // namespace weir::profile
