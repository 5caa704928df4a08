#include "http/body.h"

#include <gtest/gtest.h>

#include "support/random_data.h"

namespace weir::http {
namespace {

bool IsRefused(const std::string& text) {
  std::atomic<uint64_t> buffered = 0;
  const std::unique_ptr<ByteSource> bytes = StringSource(text);
  const Request request{.body = bytes.get()};
  Body body(buffered, {.bytes = 1 << 20, .buffered = 1 << 20});
  body.Receive(request);
  try {
    body.CheckRecords(request);
  } catch (const Refusal&) {
    return true;
  }
  return false;
}

// The first line is always followed byte by byte, and later ones only if they have many brackets.
TEST(Body, ALineIsTooDeepWhereverItStands) {
  int refused = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    record::RandomData random(seed);
    std::string line = "{";
    for (size_t parts = 80 + random.Below(80); parts > 0; --parts)
      line += random.Pick({"{", "[", "[", "{\"a\":", "[[", "{", "]", "\"[\\\"{\""});
    const bool alone = IsRefused(line);
    refused += alone ? 1 : 0;
    ASSERT_EQ(IsRefused("{\"open\":[\"\n\n{}\n" + line + random.Pick({"", "\n", "\n{}\n"})), alone) << seed;
  }
  EXPECT_GT(refused, 200);
  EXPECT_LT(refused, 1800);
}

}  // namespace
}  // namespace weir::http
