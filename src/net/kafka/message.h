#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace weir::net {

struct KafkaHeader {
  std::string_view name;
  std::optional<std::string_view> value;
};

// It owns none of its text. Null and empty stay distinct.
struct KafkaMessage {
  int32_t partition = -1;  // To send: -1 places it by its key, as Java's client does.
  int64_t offset = -1;
  int64_t timestamp = -1;  // Milliseconds since 1970. To send: -1 is now.
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  // Null in a tombstone.
  std::vector<KafkaHeader> headers;
};

}  // namespace weir::net
