#include "profile/serializer.h"

#include <bit>
#include <cstring>

#include "base/error.h"

namespace weir::profile {
namespace {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

constexpr size_t kLongestVarint = 10;
constexpr unsigned kWireBits = 2;

[[noreturn]] void FailDamaged(std::string_view how) {
  Fail(ErrorCode::kCorrupt, "the stored statistics are damaged: {}", how);
}

size_t EncodeVarint(uint64_t value, char* to) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) to[size++] = static_cast<char>(value | 0x80);
  to[size++] = static_cast<char>(value);
  return size;
}

}  // namespace

inline char* Serializer::Room(size_t size) {
  if (output_.size() - written_ < size) [[unlikely]]
    output_.resize(2 * (written_ + size) + 4096);
  return output_.data() + written_;
}

inline void Serializer::Put(uint64_t value) {
  const size_t size = EncodeVarint(value, Room(kLongestVarint));
  written_ += size;
}

inline uint64_t Serializer::Get() {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    if (input_.empty() || shift > 63) FailDamaged("a number does not end");
    const auto byte = static_cast<uint8_t>(input_.front());
    input_.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
}

inline std::string_view Serializer::Get(uint64_t size) {
  if (input_.size() < size) FailDamaged("they end early");
  const std::string_view bytes = input_.substr(0, size);
  input_.remove_prefix(size);
  return bytes;
}

bool Serializer::Enter(uint32_t tag, Wire wire) {
  const uint64_t wanted = uint64_t{tag} << kWireBits | wire;
  if (!reading_) {
    WEIR_CHECK(tag > last_tag_);
    last_tag_ = tag;
    Put(wanted);
    return true;
  }
  while (!input_.empty()) {
    const std::string_view before = input_;
    const uint64_t key = Get();
    if (key == wanted) return true;
    if (key >> kWireBits == tag) FailDamaged("a member has another type");
    if (key > wanted) {
      input_ = before;
      return false;
    }
    const uint64_t unknown = key % (1U << kWireBits);
    if (unknown == kVarint) {
      Get();
    } else {
      Get(unknown == kSized ? Get() : unknown == kFourBytes ? 4 : 8);
    }
  }
  return false;
}

void Serializer::Open(Outer& outer) {
  if (reading_) {
    const std::string_view inner = Get(Get());
    outer.rest = input_;
    input_ = inner;
    return;
  }
  Put(0);  // Most sizes fit one byte. Close makes room for the others.
  outer.start = written_;
  outer.tag = last_tag_;
  last_tag_ = 0;
}

void Serializer::Close(const Outer& outer) {
  if (reading_) {
    input_ = outer.rest;
    return;
  }
  last_tag_ = outer.tag;
  const size_t size = written_ - outer.start;
  if (size >= 0x80) {
    const size_t more = (std::bit_width(size) - 1) / 7;
    Room(more);
    std::memmove(&output_[outer.start + more], &output_[outer.start], size);
    written_ += more;
  }
  EncodeVarint(size, &output_[outer.start - 1]);
}

void Serializer::Varint(uint64_t& value) {
  if (reading_) {
    value = Get();
  } else {
    Put(value);
  }
}

size_t Serializer::Count(size_t count) {
  uint64_t wide = count;
  Varint(wide);
  if (reading_ && wide > input_.size()) FailDamaged("they end early");
  return wide;
}

template <size_t Size>
void Serializer::Fixed(void* data) {
  if (reading_) {
    std::memcpy(data, Get(Size).data(), Size);
  } else {
    std::memcpy(Room(Size), data, Size);
    written_ += Size;
  }
}
template void Serializer::Fixed<4>(void* data);
template void Serializer::Fixed<8>(void* data);

void Serializer::Move(int64_t& value) {
  uint64_t zigzag = static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  Varint(zigzag);
  if (reading_) value = static_cast<int64_t>(zigzag >> 1 ^ (0 - zigzag % 2));
}

void Serializer::Move(std::string& text) {
  if (reading_) {
    text = Get(Get());
    return;
  }
  Put(text.size());
  text.copy(Room(text.size()), text.size());
  written_ += text.size();
}

void Serializer::Move(FieldPath& path) {
  std::string text = path.str();
  Move(text);
  if (reading_) path = text.empty() ? FieldPath() : FieldPath::Parse(text);
}

void Serializer::Move(Json& json) {
  std::string text = json.Dump();
  Move(text);
  if (reading_) json = Json::Parse(text);
}

void Serializer::Move(Time& time) {
  int64_t millis = ToMillis(time);
  Move(millis);
  if (reading_) time = FromMillis(millis);
}

}  // namespace weir::profile
