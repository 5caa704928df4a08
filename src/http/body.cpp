#include "http/body.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "record/compression.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::http {
namespace {

constexpr size_t kBodyChunkBytes = 64 << 10;

class ViewSource final : public ByteSource {
 public:
  explicit ViewSource(std::string_view bytes) : bytes_(bytes) {}
  size_t Read(char* buffer, size_t size) override {
    const size_t copied = bytes_.copy(buffer, size);
    bytes_.remove_prefix(copied);
    return copied;
  }

 private:
  std::string_view bytes_;
};

[[noreturn]] void RefuseAsTooLarge(uint64_t limit, std::string_view state) {
  throw Refusal(
      413, fmt::format("The body is larger than {}{}. Send it in smaller parts, or raise server.limits.body.",
                       Count(static_cast<int64_t>(limit), "byte"), state));
}

// Follows the brackets of JSON without parsing it. Text that does not start like JSON is left alone.
class DepthGauge {
 public:
  explicit DepthGauge(bool document) : document_(document) {}

  void Measure(std::string_view bytes) {
    for (size_t at = 0; at < bytes.size(); ++at) {
      const char byte = bytes[at];
      if (!started_ && byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') {
        started_ = true;
        is_json_ = byte == '{' || byte == '[';
      }
      if (!is_json_) return;
      Step(byte);
      if (byte == '\n' && !document_) at += ShallowLine(bytes.substr(at + 1));
    }
  }

 private:
  // A document's wrapper and its array of records are no part of a record.
  static constexpr int kDeepest = record::kMaxDepth + 8;

  // The length of the first line, if it ends within `bytes` and has too few brackets to matter. Else zero.
  static size_t ShallowLine(std::string_view bytes) {
    const size_t end = bytes.find('\n');
    if (end == std::string_view::npos) return 0;
    const std::string_view line = bytes.substr(0, end);
    int opened = 0;
    for (const char bracket : {'{', '['}) {
      for (size_t at = line.find(bracket); at != std::string_view::npos; at = line.find(bracket, at + 1)) {
        if (++opened > kDeepest) return 0;
      }
    }
    return end;
  }

  void Step(char byte) {
    if (byte == '\n') {  // One broken line says nothing about the next.
      in_text_ = escaped_ = false;
      if (!document_) depth_ = 0;
    } else if (in_text_) {
      in_text_ = escaped_ || byte != '"';
      escaped_ = !escaped_ && byte == '\\';
    } else if (byte == '"') {
      in_text_ = true;
    } else if (byte == '}' || byte == ']') {
      depth_ = std::max(depth_ - 1, 0);
    } else if ((byte == '{' || byte == '[') && ++depth_ > kDeepest) {
      throw Refusal(400, fmt::format("The body nests more than {} levels deep. Nothing of it was kept.",
                                     record::kMaxDepth));
    }
  }

  bool document_;
  bool started_ = false;
  bool is_json_ = true;
  bool in_text_ = false;
  bool escaped_ = false;
  int depth_ = 0;
};

}  // namespace

void Body::Fill(ByteSource& source, std::string_view state) {
  std::array<char, kBodyChunkBytes> chunk;
  for (size_t size = 0; (size = source.Read(chunk.data(), chunk.size())) > 0;) {
    if (bytes_.size() + size > limits_.bytes) RefuseAsTooLarge(limits_.bytes, state);
    bytes_.append(chunk.data(), size);
    if (bytes_.size() <= reserved_) continue;
    const uint64_t more = bytes_.size() - std::exchange(reserved_, bytes_.size());
    if (buffered_.fetch_add(more) + more > limits_.buffered) {
      throw Refusal(429,
                    "Weir is receiving as much as it can hold. Nothing of this request was kept; send it "
                    "again shortly.");
    }
  }
}

void Body::Receive(const Request& request) {
  const std::string encoding = ToLower(request.Header("content-encoding").value_or("identity"));
  if (encoding != "identity" && encoding != "gzip" && encoding != "x-gzip" && encoding != "zstd") {
    throw Refusal(415, "Content-Encoding may be gzip or zstd.");
  }
  if (request.content_length.value_or(0) > limits_.bytes) RefuseAsTooLarge(limits_.bytes, "");
  Fill(*request.body, "");
  if (encoding == "identity") return;

  const std::string packed = std::exchange(bytes_, {});
  const auto compression = encoding == "zstd" ? record::Compression::kZstd : record::Compression::kGzip;
  try {
    Fill(*record::Decompress(std::make_unique<ViewSource>(packed), compression), " once decompressed");
  } catch (const record::BadData& error) {
    throw Refusal(
        400, fmt::format("The body is not valid {}: {}. Nothing of it was kept.", encoding, error.what()));
  }
}

void Body::CheckRecords(const Request& request) const {
  DepthGauge gauge(ToLower(request.Header("content-type").value_or("")).starts_with("application/json"));
  const record::Compression compression = record::CompressionOf(bytes_);
  if (compression == record::Compression::kNone) return gauge.Measure(bytes_);
  try {
    const std::unique_ptr<ByteSource> unpacked = record::Decompress(Open(), compression);
    std::array<char, kBodyChunkBytes> chunk;
    for (uint64_t total = 0, size = 0; (size = unpacked->Read(chunk.data(), chunk.size())) > 0;) {
      total += size;
      if (total > limits_.bytes) RefuseAsTooLarge(limits_.bytes, " once decompressed");
      gauge.Measure({chunk.data(), size});
    }
  } catch (const record::BadData&) {
    return;  // A damaged file lands like any other, and inspection reports it.
  }
}

std::unique_ptr<ByteSource> Body::Open() const { return std::make_unique<ViewSource>(bytes_); }

}  // namespace weir::http
