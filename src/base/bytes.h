#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir {

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void Write(std::string_view bytes) = 0;
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills up to `size` bytes and returns how many. Zero only at the end.
  virtual size_t Read(char* buffer, size_t size) = 0;
  // Gives the rest to `sink` and returns its length. A source with a buffer of its own can save a copy.
  virtual uint64_t Drain(ByteSink& sink);
};

class StringSink final : public ByteSink {
 public:
  void Write(std::string_view bytes) override { text.append(bytes); }
  std::string text;
};

std::unique_ptr<ByteSource> StringSource(std::string bytes);
// Reads bytes that others keep too, without a copy of its own. Null reads as empty.
std::unique_ptr<ByteSource> SharedSource(std::shared_ptr<const std::string> bytes);
std::unique_ptr<ByteSource> StandardInput();

std::string ReadAll(ByteSource& source);
size_t ReadFully(ByteSource& source, char* buffer, size_t size);  // Short only at the end.
uint64_t Copy(ByteSource& source, ByteSink& sink);

}  // namespace weir
