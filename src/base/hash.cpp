#include "base/hash.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <xxhash.h>

#include "base/error.h"

namespace weir {
namespace {

constexpr size_t kSha256Bytes = 32;

const unsigned char* AsUnsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* AsWritable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new()) {
  WEIR_CHECK(context_ != nullptr && EVP_DigestInit_ex(context_, EVP_sha256(), nullptr) == 1);
}

Sha256::~Sha256() { EVP_MD_CTX_free(context_); }

void Sha256::Write(std::string_view bytes) {
  WEIR_CHECK(EVP_DigestUpdate(context_, bytes.data(), bytes.size()) == 1);
}

std::string Sha256::Finish() {
  std::string digest(kSha256Bytes, '\0');
  WEIR_CHECK(EVP_DigestFinal_ex(context_, AsWritable(digest), nullptr) == 1);
  return ToHex(digest);
}

std::string Sha256Hex(std::string_view bytes) {
  Sha256 hash;
  hash.Write(bytes);
  return hash.Finish();
}

std::string Sha256Hex(ByteSource& source) {
  Sha256 hash;
  Copy(source, hash);
  return hash.Finish();
}

std::string HmacSha256(std::string_view key, std::string_view bytes) {
  std::string digest(kSha256Bytes, '\0');
  WEIR_CHECK(HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()),
                  AsUnsigned(bytes), bytes.size(), AsWritable(digest), nullptr) != nullptr);
  return digest;
}

uint64_t Hash64(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  WEIR_CHECK(RAND_bytes(AsWritable(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

std::string ToHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

std::optional<std::string> FromHex(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  const int done = OPENSSL_hexstr2buf_ex(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(),
                                         nullptr, std::string(text).c_str(), '\0');
  return done == 1 ? std::optional(bytes) : std::nullopt;
}

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(AsWritable(text), AsUnsigned(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string FromBase64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int count = EVP_DecodeBlock(AsWritable(bytes), AsUnsigned(text), static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : (text.ends_with('=') ? 1 : 0);
  if (count < padding) Fail(ErrorCode::kInvalid, "not valid base64");
  bytes.resize(count - padding);
  return bytes;
}

}  // namespace weir
