#include "record/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "record/archives.h"
#include "record/input.h"
#include "record/workbook.h"

namespace weir::record {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr int kBareDeflateWindow = -MAX_WBITS;
constexpr int kZstdMaxWindowLog = 27;  // 128 MiB, what `zstd --long` writes.
constexpr size_t kZlibStepBytes = 1 << 30;

class ZlibSource final : public ByteSource {
 public:
  ZlibSource(std::unique_ptr<ByteSource> bytes, int window)
      : input_(std::move(bytes)), gzip_(window == kGzipWindow) {
    WEIR_CHECK(inflateInit2(&stream_, window) == Z_OK);
  }
  ~ZlibSource() override { inflateEnd(&stream_); }

  size_t Read(char* buffer, size_t size) override {
    size = std::min(size, kZlibStepBytes);
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = size;
    while (stream_.avail_out == size) {
      if (!problem_.empty())
        throw BadData(fmt::format("the {} data {}", gzip_ ? "gzip" : "deflate", problem_));
      if (member_ended_ && !StartMember()) break;
      Step();
    }
    return size - stream_.avail_out;
  }

 private:
  // Tape tools pad a gzip file with zeros.
  bool StartMember() {
    if (!gzip_) return false;
    while (input_.Want(1).starts_with('\0')) input_.Consume(1);
    if (input_.view().empty()) return false;
    inflateReset(&stream_);
    member_ended_ = false;
    return true;
  }

  void Step() {
    const std::string_view bytes = input_.Want(1);
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    input_.Consume(bytes.size() - stream_.avail_in);
    if (status == Z_STREAM_END) {
      member_ended_ = true;
    } else if (status == Z_BUF_ERROR) {
      problem_ = "is cut short; whatever followed is missing";
    } else if (status != Z_OK) {
      problem_ =
          fmt::format("is damaged ({}); the rest cannot be read", stream_.msg ? stream_.msg : "no detail");
    }
  }

  Input input_;
  bool gzip_;
  z_stream stream_{};
  bool member_ended_ = false;
  std::string problem_;
};

class ZstdSource final : public ByteSource {
 public:
  explicit ZstdSource(std::unique_ptr<ByteSource> bytes)
      : input_(std::move(bytes)), stream_(ZSTD_createDCtx()) {
    WEIR_CHECK(stream_ != nullptr);
    ZSTD_DCtx_setParameter(stream_, ZSTD_d_windowLogMax, kZstdMaxWindowLog);
  }
  ~ZstdSource() override { ZSTD_freeDCtx(stream_); }

  size_t Read(char* buffer, size_t size) override {
    ZSTD_outBuffer out{buffer, size, 0};
    while (out.pos == 0) {
      const std::string_view bytes = input_.Want(1);
      if (bytes.empty() && frame_ended_) break;
      ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
      const size_t status = ZSTD_decompressStream(stream_, &out, &in);
      if (ZSTD_isError(status)) {
        throw BadData(
            fmt::format("the zstd data is damaged ({}); the rest cannot be read", ZSTD_getErrorName(status)));
      }
      input_.Consume(in.pos);
      frame_ended_ = status == 0;
      if (bytes.empty() && out.pos == 0 && !frame_ended_) {
        throw BadData("the zstd data is cut short; whatever followed is missing");
      }
    }
    return out.pos;
  }

 private:
  Input input_;
  ZSTD_DCtx* stream_;
  bool frame_ended_ = false;
};

class ZlibSink final : public FinishingSink {
 public:
  ZlibSink(ByteSink& out, int window) : out_(out) {
    WEIR_CHECK(deflateInit2(&stream_, /*level=*/3, Z_DEFLATED, window, /*memLevel=*/8, Z_DEFAULT_STRATEGY) ==
               Z_OK);
  }
  ~ZlibSink() override { deflateEnd(&stream_); }

  void Write(std::string_view bytes) override {
    for (size_t at = 0; at < bytes.size(); at += kZlibStepBytes)
      Pump(bytes.substr(at, kZlibStepBytes), Z_NO_FLUSH);
  }
  void Finish() override { Pump({}, Z_FINISH); }

 private:
  void Pump(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    std::array<char, 32 << 10> buffer;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream_.avail_out = buffer.size();
      WEIR_CHECK(deflate(&stream_, flush) != Z_STREAM_ERROR);
      out_.Write({buffer.data(), buffer.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  ByteSink& out_;
  z_stream stream_{};
};

class ZstdSink final : public FinishingSink {
 public:
  explicit ZstdSink(ByteSink& out) : out_(out), stream_(ZSTD_createCCtx()) {
    WEIR_CHECK(stream_ != nullptr);
    ZSTD_CCtx_setParameter(stream_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdSink() override { ZSTD_freeCCtx(stream_); }

  void Write(std::string_view bytes) override { Pump(bytes, ZSTD_e_continue); }
  void Finish() override { Pump({}, ZSTD_e_end); }

 private:
  void Pump(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    std::array<char, 32 << 10> buffer;
    size_t unflushed = 0;
    do {
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      unflushed = ZSTD_compressStream2(stream_, &out, &in, directive);
      WEIR_CHECK(!ZSTD_isError(unflushed));
      out_.Write({buffer.data(), out.pos});
    } while (in.pos < in.size || (directive == ZSTD_e_end && unflushed != 0));
  }

  ByteSink& out_;
  ZSTD_CCtx* stream_;
};

class PlainSink final : public FinishingSink {
 public:
  explicit PlainSink(ByteSink& out) : out_(out) {}
  void Write(std::string_view bytes) override { out_.Write(bytes); }
  void Finish() override {}

 private:
  ByteSink& out_;
};

}  // namespace

Compression CompressionOf(std::string_view first_bytes) {
  using std::string_view_literals::operator""sv;
  const std::string_view start = first_bytes.substr(0, 4);
  if (start == "PK\x03\x04" || start == "PK\x05\x06") return Compression::kZip;
  if (first_bytes.starts_with("\xFD\x37zXZ\0"sv)) return Compression::kXz;
  const std::string_view block = first_bytes.substr(start.size(), 6);
  if (start.starts_with("BZh") && (block == "1AY&SY" || block == "\x17rE8P\x90")) return Compression::kBzip2;
  if (start.starts_with("\x1f\x8b")) return Compression::kGzip;
  const bool skippable_frame =
      start.size() == 4 && (start[0] & 0xF0) == 0x50 && start.ends_with("\x2a\x4d\x18");
  return start == "\x28\xb5\x2f\xfd" || skippable_frame ? Compression::kZstd : Compression::kNone;
}

std::string_view Ending(Compression compression) {
  constexpr std::array kEndings = {"", ".gz", ".zst", ".bz2", ".xz", ".zip", ".xlsx"};
  return kEndings.at(static_cast<size_t>(compression));
}

std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> bytes, Compression compression) {
  if (compression == Compression::kGzip) return std::make_unique<ZlibSource>(std::move(bytes), kGzipWindow);
  if (compression == Compression::kZstd) return std::make_unique<ZstdSource>(std::move(bytes));
  if (compression == Compression::kNone) return bytes;
  return OpenArchive(std::move(bytes), compression, "", nullptr);
}

std::unique_ptr<ByteSource> Inflate(std::unique_ptr<ByteSource> bytes) {
  return std::make_unique<ZlibSource>(std::move(bytes), kBareDeflateWindow);
}

std::unique_ptr<FinishingSink> Compress(ByteSink& out, Compression compression) {
  if (compression == Compression::kGzip) return std::make_unique<ZlibSink>(out, kGzipWindow);
  if (compression == Compression::kZstd) return std::make_unique<ZstdSink>(out);
  return std::make_unique<PlainSink>(out);
}

std::unique_ptr<FinishingSink> Compress(ByteSink& out, const Layout& layout) {
  if (layout.compression == Compression::kWorkbook) return WriteWorkbook(out, layout);
  if (layout.compression >= Compression::kBzip2) return WriteArchive(out, layout.compression, layout.member);
  return Compress(out, layout.compression);
}

std::unique_ptr<FinishingSink> Deflate(ByteSink& out) {
  return std::make_unique<ZlibSink>(out, kBareDeflateWindow);
}

}  // namespace weir::record
