#include "record/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>

#include <algorithm>
#include <clocale>
#include <exception>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "record/file_names.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

using ArchivePointer = std::unique_ptr<archive, decltype(&archive_free)>;

std::string_view CauseIn(archive* state) {
  const char* cause = archive_error_string(state);
  return cause != nullptr ? cause : "no detail";
}

// libarchive converts names to the locale's encoding, and has none for a name that this cannot spell.
class Utf8Names {
 public:
  Utf8Names() : before_(uselocale(Locale())) {}
  ~Utf8Names() { uselocale(before_); }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;

 private:
  static locale_t Locale() {
    static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t before_;
};

class ArchiveSource final : public ByteSource {
 public:
  ArchiveSource(std::unique_ptr<ByteSource> bytes, Compression compression, std::string wanted,
                std::string* member, bool is_part = false)
      : bytes_(std::move(bytes)), compression_(compression), wanted_(std::move(wanted)), is_part_(is_part) {
    archive* state = archive_.get();
    if (compression == Compression::kBzip2) archive_read_support_filter_bzip2(state);
    if (compression == Compression::kXz) archive_read_support_filter_xz(state);
    if (compression == Compression::kZip) archive_read_support_format_zip_streamable(state);
    if (compression != Compression::kZip) archive_read_support_format_raw(state);
    archive_read_support_format_empty(state);
    try {
      Check(archive_read_open(state, this, nullptr, Supply, nullptr));
      ended_ = !NextMember(member_);
      if (ended_ && compression == Compression::kZip && !is_part) {
        throw BadData(wanted_.empty() ? "the ZIP archive holds no data file"
                                      : fmt::format("no file in the ZIP archive matches `{}`", wanted_));
      }
    } catch (const BadData& bad) {
      problem_ = bad.what();
    }
    if (compression == Compression::kZip && member != nullptr) *member = member_;
  }

  size_t Read(char* buffer, size_t size) override {
    if (!problem_.empty()) throw BadData(problem_);
    if (ended_) return 0;
    const size_t count = Unpack(buffer, size);
    ended_ = count == 0;
    if (std::string other; ended_ && !is_part_ && NextMember(other)) {
      throw BadData(
          fmt::format("the ZIP archive holds {} and {}, and a batch is one file; pick it with `read: "
                      "{{member: PATTERN}}`",
                      Printable(member_), Printable(other)));
    }
    return count;
  }

 private:
  static la_ssize_t Supply(archive* /*state*/, void* self, const void** bytes) {
    auto& source = *static_cast<ArchiveSource*>(self);
    try {
      *bytes = source.buffer_.data();
      const size_t count = source.bytes_->Read(source.buffer_.data(), source.buffer_.size());
      source.packed_ += count;
      return static_cast<la_ssize_t>(count);
    } catch (...) {
      source.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void Check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return;
    throw BadData(fmt::format("the {} data is cut short or damaged ({}); the rest cannot be read",
                              Ending(compression_).substr(1), Printable(Trim(CauseIn(archive_.get())))));
  }

  size_t Unpack(char* buffer, size_t size) {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer, size);
    Check(count);
    unpacked_ += count;
    if (unpacked_ > (kFreeUnpackedMiB << 20) + kMaxArchiveRatio * packed_) {
      throw BadData(
          fmt::format("the batch unpacks to more than {} times its size, the limit; the rest is not read",
                      kMaxArchiveRatio));
    }
    return count;
  }

  bool IsWanted(const std::string& name) const {
    if (compression_ != Compression::kZip) return true;
    if (is_part_) return name == wanted_;
    if (name.ends_with('/') || std::ranges::any_of(Split(name, '/'), IsHiddenOrTemporary)) return false;
    return wanted_.empty() || fnmatch(wanted_.c_str(), name.c_str(), 0) == 0 ||
           fnmatch(wanted_.c_str(), BaseName(name).c_str(), 0) == 0;
  }

  bool NextMember(std::string& name) {
    const Utf8Names utf8;
    std::string skipped(64 << 10, '\0');
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF && !failure_) return false;
      Check(status);
      if (archive_entry_is_encrypted(entry) != 0)
        throw BadData("the ZIP archive is encrypted; send it without a password");
      const char* path = archive_entry_pathname(entry);
      name = path != nullptr ? path : "";
      if (IsWanted(name)) return true;
      while (Unpack(skipped.data(), skipped.size()) > 0) {
      }
    }
  }

  std::unique_ptr<ByteSource> bytes_;
  Compression compression_;
  std::string wanted_;
  bool is_part_;
  std::string buffer_ = std::string(64 << 10, '\0');
  ArchivePointer archive_{archive_read_new(), archive_free};
  std::string member_;
  std::string problem_;
  std::exception_ptr failure_;  // Of `bytes_`.
  uint64_t packed_ = 0;
  uint64_t unpacked_ = 0;
  bool ended_ = false;
};

class ArchiveSink final : public ZipSink {
 public:
  ArchiveSink(ByteSink& out, Compression compression, const std::string& member) : out_(out) {
    const Utf8Names utf8;
    archive* state = archive_.get();
    if (compression == Compression::kBzip2) Check(archive_write_add_filter_bzip2(state));
    if (compression == Compression::kXz) Check(archive_write_add_filter_xz(state));
    if (compression == Compression::kXz) Check(archive_write_set_options(state, "xz:compression-level=2"));
    Check(compression == Compression::kZip ? archive_write_set_format_zip(state)
                                           : archive_write_set_format_raw(state));
    Check(archive_write_set_bytes_per_block(state, 0));
    Check(archive_write_open(state, &pending_, nullptr, Collect, nullptr));
    NextFile(member);
  }

  void NextFile(const std::string& member) override {
    const Utf8Names utf8;
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), member.empty() ? "data" : member.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    Check(archive_write_header(archive_.get(), entry.get()));
  }

  void Write(std::string_view bytes) override {
    if (!bytes.empty()) Check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
    out_.Write(pending_);
    pending_.clear();
  }

  void Finish() override {
    Check(archive_write_close(archive_.get()));
    Write({});
  }

 private:
  static la_ssize_t Collect(archive* /*state*/, void* pending, const void* bytes, size_t size) {
    static_cast<std::string*>(pending)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  }

  void Check(la_ssize_t status) const {
    if (status < ARCHIVE_WARN)
      Fail(ErrorCode::kIo, "the batch cannot be packed: {}", CauseIn(archive_.get()));
  }

  ByteSink& out_;
  std::string pending_;  // So that no exception of `out_` passes through libarchive.
  ArchivePointer archive_{archive_write_new(), archive_free};
};

}  // namespace

std::unique_ptr<ByteSource> OpenArchive(std::unique_ptr<ByteSource> bytes, Compression compression,
                                        const std::string& wanted, std::string* member) {
  return std::make_unique<ArchiveSource>(std::move(bytes), compression, wanted, member);
}

std::unique_ptr<ByteSource> OpenZipPart(std::unique_ptr<ByteSource> bytes, const std::string& name) {
  return std::make_unique<ArchiveSource>(std::move(bytes), Compression::kZip, name, nullptr,
                                         /*is_part=*/true);
}

std::unique_ptr<ZipSink> WriteArchive(ByteSink& out, Compression compression, const std::string& member) {
  return std::make_unique<ArchiveSink>(out, compression, member);
}

}  // namespace weir::record
