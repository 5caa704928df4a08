#pragma once

#include <cstdint>

#include <cstring>
#include <string>
#include <string_view>

#include "record/input.h"

namespace weir::record {

// Reads the numbers that Avro and Protobuf share. Throws BadData rather than pass the end.
class BinaryCursor {
 public:
  explicit BinaryCursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  std::string_view Take(uint64_t count);
  uint64_t Varint();
  int64_t ZigZag() { return FromZigZag(Varint()); }
  // Little-endian, as every machine is that Weir builds on.
  template <typename T>
  T Fixed() {
    T value;
    std::memcpy(&value, Take(sizeof value).begin(), sizeof value);
    return value;
  }
  uint32_t BigEndian32() { return __builtin_bswap32(Fixed<uint32_t>()); }

  static int64_t FromZigZag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1))); }

 private:
  std::string_view rest_;
};

void AppendVarint(uint64_t value, std::string& out);
void AppendZigZag(int64_t value, std::string& out);
template <typename T>
void AppendFixed(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace weir::record
