#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

struct evp_md_ctx_st;

namespace weir {

class Sha256 final : public ByteSink {
 public:
  Sha256();
  Sha256(const Sha256&) = delete;
  Sha256& operator=(const Sha256&) = delete;
  ~Sha256() override;

  void Write(std::string_view bytes) override;
  std::string Finish();  // Lower-case hex, as sha256sum prints. Call once.

 private:
  evp_md_ctx_st* context_;
};

std::string Sha256Hex(std::string_view bytes);
std::string Sha256Hex(ByteSource& source);
std::string HmacSha256(std::string_view key, std::string_view bytes);  // Raw bytes.

// XXH3. The same on every machine and release, so it may be stored.
uint64_t Hash64(std::string_view bytes, uint64_t seed = 0);

std::string RandomBytes(size_t count);  // Fit for secrets.
std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view text);
std::string ToBase64(std::string_view bytes);
std::string FromBase64(std::string_view text);  // Throws Error(kInvalid).

}  // namespace weir
